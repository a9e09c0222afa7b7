// How long the three-way searches go on. Every budget is here, and depends on the problem's shape
// alone, never on a clock, so that a seed gives the same fit on any machine.
#pragma once

#include <algorithm>

#include "threeway/restarts.hpp"

namespace softroot::threeway {

// Runs come in waves of four, which fill a small machine. As many runs at one objective end a
// search, and no search has more than six waves.
constexpr Index kWave = 4;
constexpr Index kMostWaves = 6;

// Plain ALS has no way out of a local optimum, so it gets many starts, in waves that are long
// enough to repay the threads.
constexpr RunPlan kPlainAlsRuns{64, 100, {}};

// Sweeps from the hottest temperature to the coldest.
constexpr Index kCoolingSweeps = 20;

// Starts for each new subject in `predict`, where there are no other runs to borrow from.
constexpr Index kPlacingStarts = 2 * kWave;

// How many steps of this much work an allowance pays for, within limits.
inline Index affordable(double allowance, double work, double least, double most) {
  return static_cast<Index>(std::clamp(allowance / work, std::min(least, most), most));
}

// The budget of one annealed ROOTCLUS run.
struct Effort {
  Index subject_patience;  // Failed disturbances in a row before a subject is left alone.
  Index root_patience;     // Failed trials of other roots in a row before the run ends.
  Index most_root_trials;
};

struct RootClusBudget {
  RootClusBudget(const Similarities& data, Index n_clusters) {
    // In proportion to the time of one trial of other roots: judging objects, and moving some.
    const double n_objects = data.n_objects;
    const double work = data.n_subjects * n_objects * (n_clusters + n_objects / 10);
    full = {std::max<Index>(20, 3 * n_clusters),
            std::max(affordable(3e5, work, 40, 80), 5 * n_clusters),
            affordable(3e8, work, 10, 300)};
    // Small problems are cheap and have many rival optima, so their brief runs are nearly full.
    const Index patience = affordable(4e4, work, 4, full.root_patience);
    brief = {full.subject_patience / 2, patience, std::min(4 * patience, full.most_root_trials)};
    runs = {kWave, kWave * affordable(2e5, work, work < 1e6 ? 2 : 1, kMostWaves), kWave};
  }

  Effort full;
  Effort brief;
  RunPlan runs;
};

struct IndClusBudget {
  IndClusBudget(const Similarities& data, Index n_clusters) {
    // In proportion to the time of one trial: regrowing a cluster, and solving for the weights.
    const double n = data.n_objects, k = n_clusters;
    const double work = n * k * k + data.n_subjects * (n * (k + n / 4) + k * k * k / 6);
    n_trials = affordable(3e7, work, 10 * k, 200 * k);
    // Its runs cannot borrow from each other, so three that agree are evidence enough.
    runs = {kWave, kWave * affordable(6e7, work * n_trials, 1, kMostWaves), kWave - 1};
  }

  Index n_trials;
  RunPlan runs;
};

}  // namespace softroot::threeway
