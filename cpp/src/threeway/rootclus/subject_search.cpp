#include "threeway/rootclus/subject_search.hpp"

#include <limits>

namespace softroot::threeway {

SubjectSearch::SubjectSearch(const State& state, Random& random)
    : executor_(state.problem().executor),
      random_(random),
      roots_(state.roots()),
      objects_(state.individual_objects()),
      tolerance_(state.problem().data.tolerance / state.problem().data.n_subjects),
      trial_(state.subjects[0]) {
  random.shuffle(objects_);
}

bool SubjectSearch::keep_if_better(Subject& subject) {
  executor_.checkpoint();
  descend(trial_);
  if (trial_.error() >= subject.error() - tolerance_) return false;
  std::swap(subject, trial_);
  return true;
}

void SubjectSearch::empty(Index j) {
  for (const Index i : objects_) {
    if (trial_.labels()[i] == j) trial_.place(i, trial_.best_cluster(i, tolerance_, j));
  }
}

// Two members of a cluster pull it apart, and one takes its side to cluster j.
void SubjectSearch::split_into(Index j) {
  const Index leaving = any_object(), source = trial_.labels()[leaving];
  const Matrix& matrix = trial_.matrix();
  Index staying = random_.below(matrix.n_objects);
  while (trial_.labels()[staying] != source) staying = random_.below(matrix.n_objects);
  for (const Index i : objects_) {
    if (trial_.labels()[i] != source || i == staying || i == leaving) continue;
    if (matrix.at(leaving, i) > matrix.at(staying, i)) trial_.place(i, j);
  }
  trial_.place(leaving, j);
}

// An object and its nearest neighbour start cluster j afresh.
void SubjectSearch::seed_pair_in(Index j) {
  const Index seed = any_object();
  Index nearest = seed;
  double closest = -std::numeric_limits<double>::infinity();
  for (const Index i : objects_) {
    if (i == seed || !(trial_.matrix().at(seed, i) > closest)) continue;
    closest = trial_.matrix().at(seed, i);
    nearest = i;
  }
  trial_.place(seed, j);
  trial_.place(nearest, j);
}

void SubjectSearch::disturb() {
  const Index size = trial_.n_clusters();
  const Index j = random_.below(size), k = (j + 1 + random_.below(size - 1)) % size;
  const auto redirect = [&](const auto& target_of) {
    for (const Index i : objects_) {
      const Index label = trial_.labels()[i];
      if (label == j || label == k) trial_.place(i, target_of(label));
    }
  };
  switch (random_.below(6)) {
    case 0:  // Two roots trade their followers.
      return redirect([&](Index label) { return j + k - label; });
    case 1:  // Two clusters are dealt again.
      return redirect([&](Index) { return random_.below(2) ? j : k; });
    case 2:  // Two clusters merge and a third splits.
      redirect([&](Index) { return k; });
      return split_into(j);
    case 3:
      empty(j);
      return split_into(j);
    case 4:
      empty(j);
      return seed_pair_in(j);
    default:
      return split_into(j);
  }
}

void SubjectSearch::shake(Subject& subject, Index patience) {
  if (objects_.empty() || subject.n_clusters() == 1) return;
  for (Index failures = 0; failures < patience && subject.error() > tolerance_; ++failures) {
    trial_ = subject;
    disturb();
    if (keep_if_better(subject)) failures = -1;
  }
}

void SubjectSearch::try_emptying(Subject& subject, Index j) {
  trial_ = subject;
  empty(j);
  keep_if_better(subject);
}

void SubjectSearch::try_partition(Subject& subject, const Labels& labels) {
  if (labels == subject.labels()) return;
  trial_ = subject;
  adopt(trial_, labels, roots_);
  keep_if_better(subject);
}

}  // namespace softroot::threeway
