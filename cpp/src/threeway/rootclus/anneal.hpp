// The default search: annealing, then trials of other roots with the subjects searched under each.
#pragma once

#include "threeway/rootclus/seeding.hpp"

namespace softroot::threeway {

// How long the search goes on. It depends on the problem's shape alone, never on a clock.
struct Effort {
  explicit Effort(const Problem& problem);

  // For the first few runs, which settle a clear problem by agreeing.
  Effort brief() const;

  bool scouts;
  Index hot_sweeps;
  Index subject_patience;  // Failed disturbances in a row before a subject is left alone.
  Index root_patience;     // Failed trials of other roots in a row before a run ends.
  Index most_root_trials;
  Index enough_agreeing;  // Runs at the best objective that end the search.
  Index most_runs;
};

// Cools the state from a temperature at which objects move freely. They may start unplaced.
void anneal(State& state, const Effort& effort, Random& random);

// Improves the roots and the subjects' partitions until patience runs out.
void refine(State& state, const RootSeeder& seeder, const Effort& effort, Random& random);

// Gives each subject the best of the partitions that it has in the solutions.
void borrow_partitions(State& state, const std::vector<Solution>& solutions, Random& random);

}  // namespace softroot::threeway
