#pragma once

#include <string>

#include "fuzzy/models/fit.hpp"

namespace softroot::fuzzy {

FitSpec spec_for(const Data& data, const FuzzyCMeansOptions& options);
FitSpec spec_for(const GustafsonKesselOptions& options);
FitSpec spec_for(const GathGevaOptions& options);

// Refuses a source, for a model that has `reason` to need all of its rows at once.
void require_array(const Data& data, const std::string& model, const char* reason);

}  // namespace softroot::fuzzy
