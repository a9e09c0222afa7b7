#include "threeway/rootclus/conventions.hpp"

#include <limits>
#include <map>
#include <numeric>

namespace softroot::threeway {
namespace {

void keep_roots_if_no_worse(State& state, const Labels& roots) {
  State trial = state;
  trial.set_roots(roots);
  trial.fit_weights();
  if (trial.objective() <= state.objective() + state.problem().data.tolerance) {
    state = std::move(trial);
  }
}

// The largest set of objects that every subject keeps together, away from the roots.
std::vector<Index> largest_unanimous_set(const State& state) {
  std::map<Labels, std::vector<Index>> sets;
  std::vector<Index> largest;
  for (const Index i : state.individual_objects()) {
    Labels places;
    for (const Subject& subject : state.subjects) places.push_back(subject.labels()[i]);
    const auto is_rootless = [&](Index j) { return state.root_size(j) == 0; };
    if (!state.problem().judged[i] || !std::all_of(places.begin(), places.end(), is_rootless)) {
      continue;
    }
    std::vector<Index>& set = sets[places];
    set.push_back(i);
    if (set.size() > largest.size()) largest = set;
  }
  return largest;
}

// The cluster in which everyone who judged object i places it, if they agree.
Index unanimous_cluster(const State& state, Index i) {
  Index cluster = kNone;
  for (const Subject& subject : state.subjects) {
    if (!subject.matrix().judged[i]) continue;
    if (cluster != kNone && cluster != subject.labels()[i]) return kNone;
    cluster = subject.labels()[i];
  }
  return cluster;
}

Index count_roots(const Labels& roots) { return *std::max_element(roots.begin(), roots.end()) + 1; }

void renumber(Labels& labels, const Labels& new_numbers) {
  for (Index& label : labels) {
    if (label != kNone) label = new_numbers[label];
  }
}

// New numbers for the clusters from `first` on: by size, then by first object.
Labels numbers_by_size(const Labels& labels, Index first, Index n_clusters) {
  std::vector<std::pair<Index, Index>> keys(n_clusters);
  for (auto i = static_cast<Index>(labels.size()) - 1; i >= 0; --i) {
    if (labels[i] != kNone) keys[labels[i]] = {keys[labels[i]].first - 1, i};
  }
  Labels order(n_clusters), numbers(n_clusters);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin() + first, order.end(),
                   [&](Index a, Index b) { return keys[a] < keys[b]; });
  for (Index j = 0; j < n_clusters; ++j) numbers[order[j]] = j;
  return numbers;
}

// How many subjects put each object in each cluster without a root.
class Profile {
 public:
  Profile(const Labels& roots, Index n_clusters)
      : first_(count_roots(roots)), size_(n_clusters - first_), counts_(roots.size() * size_) {}

  void add(const Labels& labels) {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (labels[i] >= first_) counts_[i * size_ + labels[i] - first_] += 1;
    }
  }

  void align(Labels& labels) const {
    Labels numbers = numbers_by_size(labels, first_, first_ + size_);
    renumber(labels, numbers);  // Ties must not depend on the numbers that the search left.
    std::vector<double> overlaps(size_ * size_);
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (labels[i] < first_) continue;
      for (Index j = 0; j < size_; ++j) {
        overlaps[(labels[i] - first_) * size_ + j] += counts_[i * size_ + j];
      }
    }
    const Labels match = match_by_overlap(overlaps, size_);
    for (Index j = 0; j < size_; ++j) numbers[first_ + j] = first_ + match[j];
    renumber(labels, numbers);
  }

 private:
  Index first_;
  Index size_;
  std::vector<double> counts_;
};

}  // namespace

void settle_root_ties(State& state) {
  const Index n_clusters = state.problem().n_clusters;
  for (Index j = 0; j < n_clusters; ++j) {
    if (state.root_size(j) != 1) continue;
    Labels roots = state.roots();
    std::replace(roots.begin(), roots.end(), j, kNone);
    keep_roots_if_no_worse(state, roots);
  }
  for (Index j = 0; j < n_clusters; ++j) {
    if (state.root_size(j) != 0) continue;
    const std::vector<Index> set = largest_unanimous_set(state);
    if (set.size() < 2) break;
    Labels roots = state.roots();
    for (const Index i : set) roots[i] = j;
    keep_roots_if_no_worse(state, roots);
  }
  for (const Index i : state.individual_objects()) {
    const Index j = unanimous_cluster(state, i);
    if (j == kNone || state.root_size(j) == 0) continue;
    const double before = state.objective();
    state.set_root(i, j);
    state.fit_weights();
    if (state.objective() <= before + state.problem().data.tolerance) continue;
    state.set_root(i, kNone);
    state.fit_weights();
  }
}

void order_roots(Solution& solution, Index n_clusters) {
  const Labels numbers = numbers_by_size(solution.roots, 0, n_clusters);
  renumber(solution.roots, numbers);
  for (Labels& labels : solution.labels) renumber(labels, numbers);
}

void settle_weightless_clusters(Subject& subject, const Labels& roots) {
  std::vector<char> rooted(subject.n_clusters());
  for (const Index j : roots) {
    if (j != kNone) rooted[j] = true;
  }
  std::vector<Index> homes;
  for (Index j = 0; j < subject.n_clusters(); ++j) {
    if (subject.weight(j) == 0 && !rooted[j]) homes.push_back(j);
  }
  for (Index j = 0; j < subject.n_clusters() && homes.empty(); ++j) {
    if (subject.weight(j) == 0) homes.push_back(j);
  }
  std::size_t used = 0;
  for (Index i = 0; i < subject.matrix().n_objects; ++i) {
    if (roots[i] != kNone) continue;
    if (!subject.matrix().judged[i]) {
      subject.place(i, kNone);
    } else if (subject.weight(subject.labels()[i]) == 0) {
      subject.place(i, homes[std::min(used++, homes.size() - 1)]);
    }
  }
}

void align_rootless_clusters(std::vector<Labels>& labels, const Labels& roots, Index n_clusters) {
  Profile profile(roots, n_clusters);
  for (Labels& subject : labels) {
    profile.align(subject);
    profile.add(subject);
  }
  for (Index round = 0; round < 20; ++round) {
    const std::vector<Labels> before = labels;
    align_rootless_clusters(labels, roots, n_clusters, before);
    if (labels == before) break;
  }
}

void align_rootless_clusters(std::vector<Labels>& labels, const Labels& roots, Index n_clusters,
                             const std::vector<Labels>& reference) {
  Profile profile(roots, n_clusters);
  for (const Labels& subject : reference) profile.add(subject);
  for (Labels& subject : labels) profile.align(subject);
}

void give_shared_weight_to_roots(State& state) {
  const Problem& problem = state.problem();
  std::vector<double> weights(problem.n_clusters);
  for (Index j = 0; j < problem.n_clusters; ++j) {
    double shared = std::numeric_limits<double>::infinity();
    for (Index h = 0; h < problem.data.n_subjects; ++h) {
      const Subject& subject = state.subjects[h];
      const double root_pairs = state.root_groups(h).pairs(j);
      if (root_pairs == 0) continue;
      shared = std::min(shared, root_pairs == subject.groups().pairs(j) ? subject.weight(j) : 0);
    }
    weights[j] = state.root_weight(j) + (std::isinf(shared) ? 0 : shared);
    if (weights[j] < 1e-10) weights[j] = 0;
  }
  state.set_root_weights(weights);
  for (Subject& subject : state.subjects) subject.fit_weights();
}

}  // namespace softroot::threeway
