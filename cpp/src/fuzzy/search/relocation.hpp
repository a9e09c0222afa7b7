// A descent cannot move a cluster across the data, so it may leave two in one group and one across
// two others. A relocation takes clusters from where they are least missed to where they gain most.
#pragma once

#include <algorithm>
#include <vector>

#include "fuzzy/pass/tiled_data.hpp"
#include "runtime/random.hpp"

namespace softroot::fuzzy {

// Proposes relocations for one state. Later proposals tend to avoid what earlier ones tried.
class Relocator {
 public:
  Relocator(const TiledData& data, const Rule& rule, State state, Random& random);

  // Moves `n_moves` clusters, or more if more would gain at once.
  State propose(Index n_moves);
  // What the objective would lose with the cluster that is missed least.
  double least_loss() const { return *std::min_element(losses_.begin(), losses_.end()); }

 private:
  struct Place {
    Index candidate;
    Index row;
    double gain;  // Of a further cluster on this row.
  };

  void measure_losses();
  void measure_gains(Random& random);
  std::vector<Index> worst_served(const std::vector<double>& objectives) const;
  Index heir_of(Index cluster) const;

  const TiledData& data_;
  Rule rule_;
  State state_, candidates_;
  // For each point: its two nearest clusters, and its share of the objective.
  std::vector<std::int32_t> nearest_, second_;
  std::vector<TileRow> objectives_;
  std::vector<double> losses_;  // How far the objective would rise without each cluster.
  std::vector<Place> places_;
  bool proposed_ = false;
};

}  // namespace softroot::fuzzy
