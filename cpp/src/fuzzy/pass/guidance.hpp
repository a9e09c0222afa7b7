// What is known of the points beforehand: their labels, and their priors for each cluster.
#pragma once

#include "fuzzy/pass/tiled_data.hpp"

namespace softroot::fuzzy {

inline bool is_guided(const Points& points) { return points.known_labels || points.priors; }

// Refuses shapes and values that make no sense.
void check_guidance(const Points& points, Index k);
// For a model that takes neither.
void refuse_guidance(const Points& points, const std::string& model);

// The guidance of one tile.
class TileGuide {
 public:
  TileGuide(const TiledData& data, const Tile& tile, Index k);

  // k rows each, or null: 1 for a labelled point's own cluster, and priors whose largest is 1.
  TileRow* members = nullptr;
  TileRow* priors = nullptr;

  // Raises the costs so that, under the rule, each membership is multiplied by its prior.
  void apply_priors(const Rule& rule, TileRow* costs) const;
  // Afterwards: the weights g of the raised costs become those of the geometry's own.
  void scale_weights(TileRow* g) const;
  // Leaves labelled points no cluster but their own.
  void pin(TileRow* costs) const;
  // 0 for a labelled point, and otherwise 1. Only with `members`.
  const TileRow& unlabelled() const { return *unlabelled_; }

 private:
  void load_labels(const MatrixView& labels, Index first);
  void load_priors(const MatrixView& view, Index first);
  void mark_zeros(const TileRow& row, TileRow& out) const;

  const Kernels& kernels_;
  Index k_;
  int count_;
  Scratch memory_;
  TileRow *factors_, *unlabelled_, *spare_;
};

// Passes in which priors scale the memberships, and labelled points keep their clusters.
class GuidedData final : public PassSource {
 public:
  GuidedData(const TiledData& data, Index k) : boosts(k, 1), is_held(k), data_(data) {}

  // For each cluster: how many times its labelled points count, and whether only they move it.
  std::vector<double> boosts;
  std::vector<bool> is_held;

  const Geometry& geometry() const override { return data_.geometry(); }
  Sums sums(const Prototypes& prototypes, const Rule& rule, bool = false) const override;
  double change(const Prototypes& before, const Prototypes& after, const Rule& rule, double enough,
                Index& witness) const override;

 private:
  const TiledData& data_;
};

}  // namespace softroot::fuzzy
