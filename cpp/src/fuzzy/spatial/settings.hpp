// What the options of a spatial model mean, and which of them go together.
#pragma once

#include "fuzzy/models/fit.hpp"
#include "softroot/spatial.hpp"

namespace softroot::fuzzy::spatial {

inline bool is_flicm(const SpatialSettings& settings) {
  return settings.method == SpatialMethod::flicm && settings.alpha != 0.0;
}

FitSpec spatial_spec(const SpatialOptions& options);

void check_settings(const SpatialSettings& settings, const FuzzyModel& model);
void check_channels(const FuzzyModel& model, const Image& image);
void check_job(const SpatialSettings& settings, const Image& image, const SpatialDestination& out,
               Index n_clusters);
// Refuses the settings that need the whole image.
void check_for_chunks(const SpatialSettings& settings);

}  // namespace softroot::fuzzy::spatial
