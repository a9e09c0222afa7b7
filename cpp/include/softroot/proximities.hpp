// What the three-way models share: their data, their common options and their report.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "softroot/common.hpp"

namespace softroot {

// One symmetric matrix for each subject: n_subjects x n_objects x n_objects, row-major. NaN marks
// a missing cell. The values are borrowed for the call, and never copied or changed.
struct ProximityView {
  const double* values = nullptr;
  Index n_subjects = 0;
  Index n_objects = 0;
};

enum class Proximity { similarity, dissimilarity };
constexpr std::array<const char*, 2> names(Proximity) { return {"similarity", "dissimilarity"}; }

struct ProximityCell {
  Index subject = 0;
  Index row = 0;
  Index column = 0;
};

// A cell that differs from its mirror image by more than rounding, or is missing on one side only.
std::optional<ProximityCell> find_asymmetry(ProximityView data, const RunOptions& run = {});

struct ThreeWayOptions {
  Index n_clusters = 2;
  // Must be set: the wrong guess would give a plausible, wrong answer.
  std::optional<Proximity> proximity;
  // Whether each object's proximity to itself is fitted. It is usually a placeholder.
  bool diagonal = false;
  // Independent runs. Left empty, runs are added until several agree on the best fit.
  std::optional<Index> n_init;
  // Limits of the alternating least squares that ends a run: it stops once an iteration gains no
  // more than `tol` of the variance. With max_iter = 0 a given start only has its weights fitted.
  Index max_iter = 300;
  double tol = 1e-9;
  RunOptions run;
};

struct ThreeWayReport {
  double loss = 0;       // Squared error over the similarities' sum of squares.
  double objective = 0;  // The loss plus any penalties.
  double vaf = 0;        // Share of the variance within subjects that is accounted for.
  // That variance's share of the sum of squares: loss = variance_share * (1 - vaf).
  double variance_share = 0;
  std::vector<double> subject_vaf;        // NaN for a subject whose values do not vary.
  std::vector<double> objective_history;  // The best run's, from its start and by iteration.
  Index n_observed = 0;                   // Distinct cells in use.
  Index n_runs = 0;
  Index n_best_runs = 0;  // Runs that ended at the best objective.
  Index n_iter = 0;
  bool converged = false;
};

}  // namespace softroot
