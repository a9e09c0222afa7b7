// Choosing the coordinates and the precision to compute in, from a survey.
#include <algorithm>
#include <cmath>

#include "fuzzy/survey.hpp"
#include "runtime/checks.hpp"

namespace softroot::fuzzy {
namespace {

double scale_for(double reach) {
  return reach > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(reach), -1000, 1000)) : 1;
}

}  // namespace

Frame choose_frame(const Survey& survey, const FuzzyModel& model, Index n_clusters,
                   const Matrix& starts) {
  const Needs needs = needs_of(model);
  const auto d = static_cast<Index>(survey.least.size());
  const Matrix& anchors = model.landmarks.empty() ? model.centers : model.landmarks;
  Frame frame;
  frame.float_data = survey.single_precision;
  frame.has_empty_rows = survey.has_empty_rows;
  frame.has_partial_rows = survey.has_partial_rows;
  frame.weight_scale = scale_for(survey.largest_weight);
  frame.origin.assign(d, 0);
  if (needs.centred && !survey.sparse) {
    frame.origin = anchors.empty() ? survey.typical : column_medians(anchors);
  }

  // Half of each column's greatest distance from the origin, which cannot overflow.
  std::vector<double> reach(d);
  for (Index f = 0; f < d; ++f) {
    double least = survey.least[f], greatest = survey.greatest[f];
    for (const Matrix* centers : {&anchors, &starts}) {
      for (Index j = 0; j < centers->rows; ++j) {
        least = std::min(least, (*centers)(j, f));
        greatest = std::max(greatest, (*centers)(j, f));
      }
    }
    reach[f] = std::max({greatest / 2 - frame.origin[f] / 2, frame.origin[f] / 2 - least / 2, 0.0});
    if (needs.domain == Needs::Domain::positive && least > 0) {
      frame.orders_of_magnitude =
          std::max(frame.orders_of_magnitude, std::log2(greatest) - std::log2(least));
    }
  }
  const double widest = *std::max_element(reach.begin(), reach.end());
  // Beside such a value, the squared differences of all the others would round to zero.
  const double usual = std::max(as_eigen(frame.origin).cwiseAbs().maxCoeff(), 1.0);
  if (needs.centred && !survey.sparse && widest > 1e160 * usual) {
    const auto f = std::max_element(reach.begin(), reach.end()) - reach.begin();
    refuse("Column ", f, " of X runs from ", survey.least[f], " to ", survey.greatest[f],
           ", though its usual values are near ", frame.origin[f],
           ". If the extreme marks missing "
           "data, replace it by NaN.");
  }
  bool moderate = frame.orders_of_magnitude < 40;
  for (Index f = 0; f < d; ++f) {
    const double own = needs.scaling == Needs::Scaling::each_feature ? reach[f] : widest;
    frame.scale.push_back(needs.scaling == Needs::Scaling::none ? 1 : scale_for(own));
    moderate &= own == 0 || (own > 0x1p-60 && own < 0x1p40);
  }

  // Float's range does not hold the squares of wild values, nor the weights k^-m of a large m.
  frame.single_precision = survey.single_precision && moderate && !needs.cancels &&
                           !survey.sparse && (model.m - 1) * std::log2(n_clusters) < 60;
  if (frame.single_precision) {
    for (double& value : frame.origin) value = static_cast<float>(value);
  }
  return frame;
}

void refuse_range() {
  refuse(
      "X spans too many orders of magnitude for this model's costs to be represented. Rescale "
      "it, and replace any huge no-data value by NaN.");
}

}  // namespace softroot::fuzzy
