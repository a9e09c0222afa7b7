#pragma once

#include "threeway/rootclus/seeding.hpp"

namespace softroot::threeway {

// The four-step alternating least squares: memberships, root weights, subjects' weights and
// constants. Needs every object placed, and leaves the weights exactly fitted.
Descent alternate(State& state, const RootSeeder& seeder, const ThreeWayOptions& options,
                  Random& random);

}  // namespace softroot::threeway
