// The membership step: each object in turn joins a root, or is placed by each subject.
#pragma once

#include "threeway/rootclus/state.hpp"

namespace softroot::threeway {

// Takes the best choice for each object, and says whether any moved. Never raises the objective.
bool sweep(State& state, Weights weights);

// Draws each choice with odds exp(gain / temperature).
void hot_sweep(State& state, double temperature, Random& random);

// Sweeps and fits the weights until no object moves.
void descend(State& state);

}  // namespace softroot::threeway
