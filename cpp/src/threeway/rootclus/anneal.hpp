// The default search: annealing, then trials of other roots with the subjects searched under each.
#pragma once

#include "threeway/budgets.hpp"
#include "threeway/rootclus/seeding.hpp"

namespace softroot::threeway {

// Cools the state from a temperature at which objects move freely. They may start unplaced.
void anneal(State& state, Random& random);

// Improves the roots and the subjects' partitions until patience runs out.
void refine(State& state, const RootSeeder& seeder, const Effort& effort, Random& random);

// Gives each subject the best of the partitions that it has in the solutions.
void borrow_partitions(State& state, const std::vector<Solution>& solutions, Random& random);

}  // namespace softroot::threeway
