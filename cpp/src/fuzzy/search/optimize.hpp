// From nothing to an optimum of all the rows: search the coarse level, then refine.
#pragma once

#include "fuzzy/search/fit_data.hpp"
#include "fuzzy/search/starts.hpp"

namespace softroot::fuzzy {

inline Stopping stopping_for(const FuzzyOptions& options) {
  return {options.max_iter, options.tol, options.accelerate};
}

struct Optimum {
  Descent descent;
  bool distinct = false;  // Whether it is already known that no clusters merge.
};

// If `adaptive`, the rule is sharpened until no clusters merge. The report is told what was tried.
Optimum optimize(const FitData& data, const Starts& starts, const FuzzyOptions& options, Rule& rule,
                 bool adaptive, FitReport& report);

}  // namespace softroot::fuzzy
