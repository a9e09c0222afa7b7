// Where roots are looked for: the subjects' mean matrix.
#pragma once

#include "threeway/rootclus/state.hpp"

namespace softroot::threeway {

class RootSeeder {
 public:
  explicit RootSeeder(const Problem& problem);

  double similarity(Index i, Index l) const { return mean_[i * n_objects_ + l]; }
  Index nearest(Index i) const;

  // Grows root j from a close pair of objects that are in no root. The pair is the closest of
  // `n_tries` drawn at random, and `strictness` in (0, 1) is how near to the root's mean
  // similarity a newcomer must come.
  void open(Labels& roots, Index j, Index n_tries, double strictness, Random& random) const;

  // Roots for the start of a run.
  Labels first_roots(Random& random) const;

 private:
  const Problem& problem_;
  Index n_objects_;
  std::vector<float> mean_;
};

}  // namespace softroot::threeway
