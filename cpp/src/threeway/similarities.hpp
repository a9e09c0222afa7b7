// The caller's proximities, checked, and read as standardised similarities without a copy.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "runtime/executor.hpp"
#include "softroot/proximities.hpp"

namespace softroot::threeway {

// One subject's similarities, centred. All sums run over unordered pairs, so a diagonal cell in
// use counts as half a pair.
struct Matrix {
  const double* values = nullptr;
  Index n_objects = 0;
  bool diagonal = false;
  bool complete = true;
  double centre = 0;
  double scale = 1;  // Negative for dissimilarities.
  double pairs = 0;
  double sum = 0;
  double squares = 0;
  std::vector<char> judged;  // Whether any cell of the object is in use.

  // NaN for a missing cell.
  double at(Index i, Index l) const { return (values[i * n_objects + l] - centre) * scale; }

  // Calls visit(i, l, raw value, share of a pair) for each cell in use with l <= i.
  template <class Visit>
  void for_each_cell(const Visit& visit) const {
    for (Index i = 0; i < n_objects; ++i) {
      const double* row = values + i * n_objects;
      for (Index l = 0; l < i; ++l) {
        if (!std::isnan(row[l])) visit(i, l, row[l], 1.0);
      }
      if (diagonal && !std::isnan(row[i])) visit(i, i, row[i], 0.5);
    }
  }
};

// Subjects share one scale, which gives the cells unit variance: the search's tolerances and
// temperatures then mean the same for any data.
struct Similarities {
  Similarities(ProximityView view, Proximity proximity, bool diagonal, Executor& executor);

  // Whether one pass over the cells is long enough to share out.
  bool worth_threads() const;

  // A weight, or subject h's constant, back in the caller's units.
  double raw_weight(double weight) const { return weight * unit; }
  double raw_constant(Index h, double constant) const;

  // Fills in the loss and VAF, given the fitted similarity of (subject, i, l) in standard units.
  void measure(const std::function<double(Index, Index, Index)>& fitted, ThreeWayReport& report,
               Executor& executor) const;

  Index n_subjects;
  Index n_objects;
  std::vector<Matrix> subjects;
  double offset = 0;
  double unit = 1;
  double pairs = 0;
  Index n_observed = 0;
  double variation = 0;  // Sum of squares about each subject's mean: the denominator of VAF.
  double squares = 0;    // Sum of squares about zero: the denominator of the loss.
  double tolerance = 0;  // Smaller differences of squared error are rounding.
};

// The data of a fit, once the options that all three-way models share have been checked.
Similarities checked_data(ProximityView view, const ThreeWayOptions& options, Executor& executor);

}  // namespace softroot::threeway
