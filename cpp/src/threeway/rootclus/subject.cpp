#include "threeway/rootclus/subject.hpp"

#include <limits>
#include <numeric>

namespace softroot::threeway {

Subject::Subject(const Matrix& matrix, Index n_clusters)
    : matrix_(&matrix),
      groups_(matrix, n_clusters),
      labels_(matrix.n_objects, kNone),
      clusters_(n_clusters) {}

void Subject::refresh(Index j) {
  clusters_[j].excess = sum_above_root(j) - constant_ * groups_.pairs(j);
  clusters_[j].worth = worth(clusters_[j].excess, groups_.pairs(j));
}

void Subject::place(Index i, Index j) {
  const Index old = labels_[i];
  if (old == j) return;
  labels_[i] = j;
  if (old != kNone) {
    groups_.remove(old, i);
    refresh(old);
  }
  if (j != kNone) {
    groups_.add(j, i);
    refresh(j);
  }
}

void Subject::set_root(Index j, const Groups& roots, double root_weight) {
  clusters_[j].lift = root_weight * roots.pairs(j);
  clusters_[j].root_worth = root_weight * (2 * roots.sum(j) - clusters_[j].lift);
  refresh(j);
}

void Subject::fit_cluster_weights() {
  for (Index j = 0; j < n_clusters(); ++j) {
    refresh(j);
    const double pairs = groups_.pairs(j), excess = clusters_[j].excess;
    clusters_[j].weight = pairs > 0 && excess > 1e-11 * pairs ? excess / pairs : 0;
  }
}

void Subject::fit_constant() {
  double sum = matrix_->sum;
  for (Index j = 0; j < n_clusters(); ++j) {
    sum -= clusters_[j].lift + clusters_[j].weight * groups_.pairs(j);
  }
  constant_ = matrix_->pairs > 0 ? sum / matrix_->pairs : 0;
  for (Index j = 0; j < n_clusters(); ++j) refresh(j);
}

// The constant is the mean of the pairs across clusters, pooled with every cluster whose own mean
// is no higher. From the overall mean it only falls, and clusters only leave the pool.
void Subject::fit_weights() {
  double total = matrix_->sum;
  for (const Cluster& cluster : clusters_) total -= cluster.lift;
  double pooled = matrix_->pairs;
  constant_ = pooled > 0 ? total / pooled : 0;
  while (true) {
    double sum = total, pairs = matrix_->pairs;
    for (Index j = 0; j < n_clusters(); ++j) {
      const double above = sum_above_root(j) > constant_ * groups_.pairs(j);
      sum -= above * sum_above_root(j);
      pairs -= above * groups_.pairs(j);
    }
    if (pairs >= pooled || pairs <= 0) break;
    pooled = pairs;
    constant_ = sum / pairs;
  }
  fit_cluster_weights();
}

double Subject::error() const {
  double error = matrix_->squares - constant_ * (2 * matrix_->sum - constant_ * matrix_->pairs);
  for (Index j = 0; j < n_clusters(); ++j) {
    const Cluster& cluster = clusters_[j];
    error -= cluster.root_worth - 2 * constant_ * cluster.lift;
    error -= cluster.weight * (2 * cluster.excess - cluster.weight * groups_.pairs(j));
  }
  return error;
}

Index Subject::best_cluster(Index i, double tolerance, Index barred) const {
  const Index own = labels_[i];
  Index best = own;
  double most = own == kNone || own == barred ? -std::numeric_limits<double>::infinity()
                                              : gain<Weights::refitted>(i, own) + tolerance;
  for (Index j = 0; j < n_clusters(); ++j) {
    const double pairs = groups_.link_pairs(j, i, false);
    const double excess = clusters_[j].excess + groups_.link(j, i) - constant_ * pairs;
    const double gain = worth(excess, groups_.pairs(j) + pairs) - clusters_[j].worth;
    // One test without short circuits: it is rarely true, while `j != own` is unpredictable.
    if ((gain > most) & (j != own) & (j != barred)) {
      most = gain;
      best = j;
    }
  }
  return best;
}

void Subject::descend(const std::vector<Index>& objects, double tolerance) {
  fit_weights();
  // Data that are symmetric only up to rounding could cycle, hence the limit.
  for (Index sweep = 0, calm = 0; sweep < 100; ++sweep) {
    bool moved = false;
    for (const Index i : objects) {
      const Index j = best_cluster(i, tolerance);
      if (j != labels_[i]) {
        place(i, j);
        moved = true;
        calm = 0;
      } else if (++calm >= static_cast<Index>(objects.size())) {
        break;
      }
    }
    if (!moved) break;
    fit_weights();
  }
}

void adopt(Subject& subject, const Labels& labels, const Labels& roots) {
  const Index size = subject.n_clusters(), n_objects = subject.matrix().n_objects;
  std::vector<double> overlaps(size * size);
  for (Index i = 0; i < n_objects; ++i) {
    if (labels[i] == kNone) continue;
    if (roots[i] != kNone) overlaps[labels[i] * size + roots[i]] += 1;
    // Other things being equal, the fewest moves.
    const Index present = subject.labels()[i];
    if (present != kNone) overlaps[labels[i] * size + present] += 0.5 / n_objects;
  }
  const Labels match = match_by_overlap(overlaps, size);
  for (Index i = 0; i < n_objects; ++i) {
    subject.place(i, roots[i] != kNone ? roots[i] : labels[i] == kNone ? kNone : match[labels[i]]);
  }
}

}  // namespace softroot::threeway
