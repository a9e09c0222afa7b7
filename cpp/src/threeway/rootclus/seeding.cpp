#include "threeway/rootclus/seeding.hpp"

#include <limits>

namespace softroot::threeway {

RootSeeder::RootSeeder(const Problem& problem)
    : problem_(problem), n_objects_(problem.data.n_objects), mean_(n_objects_ * n_objects_) {
  const auto average_row = [&](Index i, int) {
    std::vector<double> sums(n_objects_), counts(n_objects_);
    for (const Matrix& matrix : problem.data.subjects) {
      for (Index l = 0; l < n_objects_; ++l) {
        const double value = matrix.at(i, l);
        if (std::isnan(value)) continue;
        sums[l] += value;
        counts[l] += 1;
      }
    }
    // The extra count draws pairs that few subjects judged towards the average.
    for (Index l = 0; l < n_objects_; ++l) {
      if (l != i) mean_[i * n_objects_ + l] = static_cast<float>(sums[l] / (counts[l] + 1));
    }
  };
  problem.executor.for_each(n_objects_, average_row, problem.data.worth_threads());
}

Index RootSeeder::nearest(Index i) const {
  Index best = i == 0 ? 1 : 0;
  for (Index l = 0; l < n_objects_; ++l) {
    if (l != i && similarity(i, l) > similarity(i, best)) best = l;
  }
  return best;
}

void RootSeeder::open(Labels& roots, Index j, Index n_tries, double strictness,
                      Random& random) const {
  std::vector<Index> outside;
  for (Index i = 0; i < n_objects_; ++i) {
    if (roots[i] == kNone && problem_.judged[i]) outside.push_back(i);
  }
  if (outside.empty()) return;
  random.shuffle(outside);

  Index next = outside[0];
  double closest = -std::numeric_limits<double>::infinity();
  for (Index t = 0; t < std::min<Index>(n_tries, outside.size()); ++t) {
    for (const Index l : outside) {
      if (l == outside[t] || similarity(outside[t], l) <= closest) continue;
      closest = similarity(outside[t], l);
      next = outside[t];
    }
  }

  std::vector<double> links(n_objects_);
  double sum = 0;
  for (Index size = 1;; ++size) {
    roots[next] = j;
    sum += links[next];
    outside.erase(std::find(outside.begin(), outside.end(), next));
    if (outside.empty()) return;
    for (const Index l : outside) links[l] += similarity(next, l);
    next = *std::max_element(outside.begin(), outside.end(),
                             [&](Index a, Index b) { return links[a] < links[b]; });
    if (size > 1 && links[next] <= strictness * 2 * sum / (size - 1)) return;
  }
}

Labels RootSeeder::first_roots(Random& random) const {
  Labels roots(n_objects_, kNone);
  const double strictness = 0.5 + 0.3 * random.uniform();
  for (Index j = 0; j < problem_.n_clusters; ++j) {
    problem_.executor.checkpoint();
    open(roots, j, n_objects_ / (1 + random.below(3)) + 1, strictness, random);
  }
  return roots;
}

}  // namespace softroot::threeway
