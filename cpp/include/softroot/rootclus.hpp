// ROOTCLUS: clusters common to all subjects (the roots), which each subject completes to a
// partition of their own. Subject h's fitted similarity of two objects is
//
//   constants[h] + subject_weights[h][j] if both are in h's cluster j
//                + root_weights[j]       if both are in root j.
#pragma once

#include "softroot/proximities.hpp"

namespace softroot {

enum class RootClusSearch { anneal, als };
constexpr std::array<const char*, 2> names(RootClusSearch) { return {"anneal", "als"}; }

// `mean` grows the first roots from the subjects' mean matrix; `random` draws every label.
enum class RootClusInit { mean, random };
constexpr std::array<const char*, 2> names(RootClusInit) { return {"mean", "random"}; }

struct RootClusOptions : ThreeWayOptions {
  // The price of each non-empty root, in units of the loss.
  double penalty = 0;
  // The price of leaving every object out of the roots, in units of VAF. Sortings need it.
  double individual_penalty = 0;
  // Plain ALS stops at the first local optimum; keep `anneal` unless you are studying that.
  RootClusSearch search = RootClusSearch::anneal;
  // Left empty: `mean` for annealing and `random` for plain ALS.
  std::optional<RootClusInit> init;
  // A start of your own, shaped as in the model. Either may be given alone.
  std::vector<Index> init_root_labels;
  std::vector<Index> init_labels;
};

struct RootClusModel {
  Proximity proximity = Proximity::similarity;
  bool diagonal = false;
  double offset = 0;                 // Dissimilarities d are fitted as the similarities offset - d.
  std::vector<Index> root_labels;    // n_objects; -1 outside the roots.
  std::vector<double> root_weights;  // n_clusters.
  // n_subjects x n_objects; -1 for an object outside the roots that the subject never judged.
  std::vector<Index> labels;
  std::vector<double> subject_weights;  // n_subjects x n_clusters.
  std::vector<double> constants;        // n_subjects.
};

struct RootClusResult {
  RootClusModel model;
  ThreeWayReport report;
};

// Throws std::invalid_argument for bad data or options.
RootClusResult fit(ProximityView data, const RootClusOptions& options);

// The model of other subjects who judged the same objects: the same roots and root weights, with
// their own labels, weights and constants. `model.labels` may be empty; it only serves to number
// the clusters without a root. Nothing is random: `run.seed` is not used.
RootClusModel predict(const RootClusModel& model, ProximityView data, const RunOptions& run = {});

}  // namespace softroot
