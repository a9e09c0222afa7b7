#pragma once

#include <vector>

#include "threeway/restarts.hpp"
#include "threeway/rootclus/subject.hpp"

namespace softroot::threeway {

// What every run of one fit shares. Prices are in units of squared error.
struct Problem {
  const Similarities& data;
  Executor& executor;
  Index n_clusters;
  double root_price;
  double individual_price;
  std::vector<char> judged;  // By anyone. Other objects never enter a root.
  Labels fixed_roots = {};   // If not empty, only the subjects' partitions are searched.

  bool has_fixed_roots() const { return !fixed_roots.empty(); }
};

// The discrete part of a fit, from which a State can be rebuilt.
struct Solution {
  Labels roots;
  std::vector<Labels> labels;
  Descent descent;
};

// A ROOTCLUS fit in progress: the roots, their weights, and every subject.
class State {
 public:
  // Every object starts outside the roots and unplaced.
  explicit State(const Problem& problem);
  State(const Problem& problem, const Solution& solution);
  Solution solution(Descent descent) const;

  const Problem& problem() const { return *problem_; }
  const Labels& roots() const { return roots_; }
  Index root_size(Index j) const { return root_sizes_[j]; }
  double root_weight(Index j) const { return root_weights_[j]; }
  const Groups& root_groups(Index h) const { return root_groups_[h]; }
  std::vector<Index> individual_objects() const;
  // The objects that pay the individual price: those in no root, and those alone in one.
  Index n_unshared() const;

  // Puts object i in root j, and so in everyone's cluster j; kNone frees it where it stands.
  void set_root(Index i, Index j);
  // Changes all roots at once. Each subject's clusters are renumbered to suit them.
  void set_roots(const Labels& roots);
  void set_root_weights(const std::vector<double>& weights);

  // All weights and constants by exact non-negative least squares.
  void fit_weights();

  double error() const;
  double penalties() const;
  double objective() const { return error() + penalties(); }

  std::vector<Subject> subjects;

 private:
  const Problem* problem_;
  Labels roots_;
  std::vector<Index> root_sizes_;
  std::vector<double> root_weights_;
  std::vector<Groups> root_groups_;
};

}  // namespace softroot::threeway
