// The ways in which a run tries to leave a local optimum.
#pragma once

#include "threeway/rootclus/seeding.hpp"

namespace softroot::threeway {

enum class Trial { dissolve, reopen, carve, merge, shift, follow, restart, scatter, reheat };

Trial draw_trial(const Problem& problem, Random& random);

// Changes `roots` by any kind of trial but the last two, which disturb the subjects too. Returns
// the root that was grown anew, if one was.
Index propose(Labels& roots, const State& state, const RootSeeder& seeder, Trial kind,
              Random& random);

}  // namespace softroot::threeway
