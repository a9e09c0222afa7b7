// Restarts: compared on a sample, and the best carried on over all the rows.
#pragma once

#include <optional>

#include "fuzzy/solve/driver.hpp"
#include "runtime/random.hpp"
#include "softroot/fuzzy.hpp"

namespace softroot::fuzzy {

inline Stopping stopping_for(const FuzzyOptions& options) {
  return {options.max_iter, options.tol, options.accelerate};
}

// Shaped clusters have no shape to start with, so they are seeded on the same points in a plain
// geometry.
struct Nursery {
  const TiledData* data;
  double noise_cost = 0;
};

struct Search {
  const PassSource& rows;
  const TiledData& sample;                // The same object as `rows` when the data is small.
  const std::vector<Nursery>& nurseries;  // Standardised and whitened; or none, for other clusters.
  const FuzzyOptions& options;
  std::uint64_t seed;

  int n_starts() const;

  // If `adaptive`, the rule's m or temperature is lowered until no clusters merge.
  Descent run(Rule& rule, bool adaptive) const;

 private:
  struct Attempt {
    State start;
    Descent descent;
    double objective = 0;  // Where the descent ended.
  };

  State draw_start(const Rule& rule, Index restart) const;
  State draw_shaped_start(Index restart, Random& random) const;
  Stopping rough() const;
  Attempt attempt_from(State start, const Rule& rule) const;
  void improve_by_swaps(std::vector<Attempt>& attempts, const Rule& rule) const;
  std::vector<Attempt> explore(const Rule& rule) const;
  Descent polish(const Rule& rule, const std::vector<Attempt>& attempts) const;
  void part_if_possible(Descent& descent, const Rule& rule) const;
  bool has_merged(const Descent& descent, const Rule& rule) const;
};

}  // namespace softroot::fuzzy
