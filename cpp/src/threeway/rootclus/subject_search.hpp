// The search for one subject's partition while the roots stand still.
#pragma once

#include "threeway/rootclus/state.hpp"

namespace softroot::threeway {

// Each method disturbs a copy of the subject, lets it descend, and keeps it if it fits better.
class SubjectSearch {
 public:
  SubjectSearch(const State& state, Random& random);

  // Tries random disturbances until `patience` in a row have failed.
  void shake(Subject& subject, Index patience);
  // Tries emptying cluster j of everything but its root.
  void try_emptying(Subject& subject, Index j);
  // Tries a partition that this subject had under other roots.
  void try_partition(Subject& subject, const Labels& labels);

  void descend(Subject& subject) const { subject.descend(objects_, tolerance_); }

 private:
  bool keep_if_better(Subject& subject);
  void disturb();
  void empty(Index j);
  void split_into(Index j);
  void seed_pair_in(Index j);
  Index any_object() { return objects_[random_.below(objects_.size())]; }

  Executor& executor_;
  Random& random_;
  Labels roots_;
  std::vector<Index> objects_;  // Those outside the roots.
  double tolerance_;
  Subject trial_;
};

}  // namespace softroot::threeway
