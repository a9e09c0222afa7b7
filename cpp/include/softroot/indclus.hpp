// INDCLUS: overlapping clusters common to all subjects, who weight them differently. ADCLUS is the
// case of one subject. Subject h's fitted similarity of two objects is
//
//   constants[h] + the sum of subject_weights[h][k] over the clusters k that hold both.
#pragma once

#include <cstdint>

#include "softroot/proximities.hpp"

namespace softroot {

struct IndClusOptions : ThreeWayOptions {
  // A start of your own, shaped as in the model. The fit is never worse than it.
  std::vector<std::uint8_t> init_memberships;
};

struct IndClusModel {
  Proximity proximity = Proximity::similarity;
  bool diagonal = false;
  double offset = 0;  // Dissimilarities d are fitted as the similarities offset - d.
  Index n_clusters = 0;
  // n_objects x n_clusters, 0 or 1. Clusters come in order of their mean weight.
  std::vector<std::uint8_t> memberships;
  std::vector<double> subject_weights;  // n_subjects x n_clusters.
  std::vector<double> constants;        // n_subjects.
};

struct IndClusResult {
  IndClusModel model;
  ThreeWayReport report;
};

// Throws std::invalid_argument for bad data or options.
IndClusResult fit(ProximityView data, const IndClusOptions& options);

// The model of other subjects who judged the same objects: the same clusters, with their own
// weights and constants.
IndClusModel predict(const IndClusModel& model, ProximityView data, const RunOptions& run = {});

}  // namespace softroot
