#pragma once

#include <cstdint>
#include <vector>

#include "threeway/groups.hpp"
#include "threeway/nnls.hpp"

namespace softroot::threeway {

using Memberships = std::vector<std::uint8_t>;  // n_objects x n_clusters.

// An INDCLUS fit in progress: overlapping clusters, and each subject's weights for them.
class Cover {
 public:
  // Every cluster starts empty.
  Cover(const Similarities& data, Index n_clusters, Executor& executor);

  const Similarities& data() const { return *data_; }
  Index n_clusters() const { return size_; }
  const Memberships& memberships() const { return memberships_; }
  bool holds(Index i, Index k) const { return memberships_[i * size_ + k]; }
  double weight(Index h, Index k) const { return weights_[h * size_ + k]; }
  double constant(Index h) const { return constants_[h]; }
  double fitted(Index h, Index i, Index l) const;

  // As of the last fit_weights().
  double error() const { return error_; }

  void set(Index i, Index k, bool member);
  void assign(const Memberships& memberships);

  // Each subject's weights and constant by exact non-negative least squares.
  void fit_weights();

  // At the present weights, changes one or two of object i's memberships at a time while that
  // lowers the error. Says whether any changed.
  bool improve_object(Index i);

 private:
  // For each two clusters, the pairs that object i would have in both, for subject h.
  void count_partners(Index h, Index i, double* partners) const;
  void write_object_costs(Index i);
  // Subjects without missing cells all count pairs alike, and share one table.
  Index table_of(Index h) const { return tables_[h]; }

  const Similarities* data_;
  Executor* executor_;
  Index size_;
  Memberships memberships_;
  std::vector<Groups> groups_;
  std::vector<Index> tables_;
  std::vector<Index> table_subjects_;    // One subject for each table.
  std::vector<double> shared_objects_;   // size x size: the objects in both clusters.
  std::vector<double> shared_pairs_;     // tables x size x size: the pairs in use in both.
  std::vector<double> weight_products_;  // tables x size x size, summed over the table's subjects.
  std::vector<double> weights_;
  std::vector<double> constants_;
  double error_;

  // Workspace. An object's error is p'(quadratic)p - 2 linear'p in its memberships p.
  NonNegativeSolver solver_;
  std::vector<double> partners_, quadratic_, linear_, flip_costs_;
};

}  // namespace softroot::threeway
