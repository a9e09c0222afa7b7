#pragma once

#include <algorithm>
#include <vector>

#include "runtime/random.hpp"
#include "threeway/groups.hpp"
#include "threeway/rootclus/labels.hpp"

namespace softroot::threeway {

// Whether a move is judged at the present cluster weights, as in plain ALS, or as if they were
// fitted again after it. The latter costs one division more, and lets a cluster of weight 0 revive.
enum class Weights { held, refitted };

// One subject's partition, with its weights and constant. Given the roots and their weights,
// subjects are independent of each other.
class Subject {
 public:
  // Every object starts unplaced, with the label kNone.
  Subject(const Matrix& matrix, Index n_clusters);

  const Matrix& matrix() const { return *matrix_; }
  const Labels& labels() const { return labels_; }
  const Groups& groups() const { return groups_; }
  Index n_clusters() const { return static_cast<Index>(clusters_.size()); }
  double weight(Index j) const { return clusters_[j].weight; }
  double constant() const { return constant_; }

  void place(Index i, Index j);

  // Tells the subject what root j, with the sums in `roots`, explains at this weight.
  void set_root(Index j, const Groups& roots, double root_weight);

  // The best weights for the present constant, the best constant for the present weights, or both.
  void fit_cluster_weights();
  void fit_constant();
  void fit_weights();

  // The squared error at the present weights.
  double error() const;

  // The fall in squared error when object i, once taken out, enters cluster j. As a member of the
  // root it would bring `lift` of root weight with it, and now brings `present_lift`.
  template <Weights weights>
  double gain(Index i, Index j, double lift = 0, double present_lift = 0) const {
    const Cluster& cluster = clusters_[j];
    const bool inside = labels_[i] == j;
    const double pairs = groups_.link_pairs(j, i, inside);
    const double link = groups_.link(j, i) - constant_ * pairs;
    if constexpr (weights == Weights::held) {
      return cluster.weight * (2 * (link - lift) - cluster.weight * pairs);
    }
    if (!inside)
      return worth(cluster.excess + link - lift, groups_.pairs(j) + pairs) - cluster.worth;
    const double without = cluster.excess - link + present_lift;
    return worth(without + link - lift, groups_.pairs(j)) -
           worth(without, groups_.pairs(j) - pairs);
  }

  // The cluster that suits object i best, other than `barred`. It stays put in a tie.
  Index best_cluster(Index i, double tolerance, Index barred = kNone) const;

  // Moves the given objects, one at a time, until none wants to move. Leaves the weights fitted.
  void descend(const std::vector<Index>& objects, double tolerance);

 private:
  struct Cluster {
    double weight = 0;
    double lift = 0;        // The root's weight times its pairs.
    double root_worth = 0;  // The squared error that the root's weight removes on its own.
    double excess = 0;      // The cluster's sum above the constant and the root.
    double worth = 0;
  };

  // The squared error that the best non-negative weight removes from a cluster.
  static double worth(double excess, double pairs) {
    const double positive = 0.5 * (excess + std::abs(excess));
    return positive * positive / std::max(pairs, 0.5);
  }

  double sum_above_root(Index j) const { return groups_.sum(j) - clusters_[j].lift; }
  void refresh(Index j);

  const Matrix* matrix_;
  Groups groups_;
  Labels labels_;
  std::vector<Cluster> clusters_;
  double constant_ = 0;
};

// Gives the subject this partition, its clusters renumbered to suit the roots and the roots'
// members moved to them.
void adopt(Subject& subject, const Labels& labels, const Labels& roots);

}  // namespace softroot::threeway
