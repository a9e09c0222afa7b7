// ROOTCLUS: clusters common to all subjects (the roots), which each subject completes to a
// partition of their own. Subject h's fitted similarity of two objects is
//
//   constants[h] + subject_weights[h][j] if both are in h's cluster j
//                + root_weights[j]       if both are in root j.
#pragma once

#include "softroot/proximities.hpp"

namespace softroot {

// `brief` is `anneal` with little patience, for when many fits are needed.
enum class RootClusSearch { anneal, als, brief };
constexpr std::array<const char*, 3> names(RootClusSearch) { return {"anneal", "als", "brief"}; }

// `mean` grows the first roots from the subjects' mean matrix; `random` draws every label.
enum class RootClusInit { mean, random };
constexpr std::array<const char*, 2> names(RootClusInit) { return {"mean", "random"}; }

struct RootClusOptions : ThreeWayOptions {
  // The price of each non-empty root, in units of the loss.
  double penalty = 0;
  // The price of leaving every object out of the roots, in units of VAF; 0 is plain least squares.
  // Left empty, the roots are the sets that most subjects have together, beyond chance.
  std::optional<double> individual_penalty;
  // Roots of your own, shaped as `root_labels`: numbered from 0, with two or more objects in each.
  // Only the subjects' partitions and the weights are then fitted.
  std::vector<Index> roots;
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

// How far the data bear the roots out. A subject has a pair together when it is more similar than
// that subject's average pair: in a sorting, when it shares a pile. Shares are of the judgements
// that were made, and NaN where there is none.
struct RootAgreement {
  std::vector<double> cooccurrence;  // n_objects x n_objects: the share that has the pair together.
  std::vector<double> root_support;  // n_clusters: that share over a root's pairs.
  // n_objects: its own root, or else the one that it is most often with; -1 if it is with none.
  std::vector<Index> leans_to;
  std::vector<double> object_agreement;    // n_objects: the share over its pairs with that root.
  std::vector<double> subject_support;     // n_subjects x n_clusters: each subject's own support.
  std::vector<double> subject_agreement;   // n_subjects: pairs within roots that are together.
  std::vector<double> subject_separation;  // n_subjects: pairs across roots that are apart.
};

struct RootClusReport : ThreeWayReport {
  // The one given or, if none was, the one under which least squares proposed roots. That is 0 for
  // sortings, whose roots come from agreement alone, and is no part of the objective.
  double individual_penalty = 0;
  // Share of the variance within subjects that the roots' mean similarities account for.
  double root_vaf = 0;
  RootAgreement agreement;
};

struct RootClusResult {
  RootClusModel model;
  RootClusReport report;
};

// Throws std::invalid_argument for bad data or options.
RootClusResult fit(ProximityView data, const RootClusOptions& options);

// The model of other subjects who judged the same objects: the same roots and root weights, with
// their own labels, weights and constants. `model.labels` may be empty; it only serves to number
// the clusters without a root. Nothing is random: `run.seed` is not used.
RootClusModel predict(const RootClusModel& model, ProximityView data, const RunOptions& run = {});

}  // namespace softroot
