#include "fuzzy/data/frame.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/checks.hpp"

namespace softroot::fuzzy {
namespace {

double scale_for(double reach) {
  return reach > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(reach), -1000, 1000)) : 1;
}

}  // namespace

// The weights of a large m fall to k^-m.
bool float_holds_weights(const FuzzyModel& model, Index n_clusters) {
  return (model.m - 1) * std::log2(n_clusters) < 60;
}

Frame choose_frame(const ColumnStats& stats, const FuzzyModel& model, const Traits& traits,
                   Index n_clusters, const Matrix& starts) {
  const auto d = static_cast<Index>(stats.least.size());
  const Matrix& anchors = model.landmarks.empty() ? model.centers : model.landmarks;
  Frame frame;
  frame.float_data = stats.single_precision;
  frame.has_empty_rows = stats.has_empty_rows;
  frame.has_partial_rows = stats.has_partial_rows;
  frame.weight_scale = scale_for(stats.largest_weight);
  frame.origin.assign(d, 0);
  if (traits.centred && !stats.sparse) {
    frame.origin = anchors.empty() ? stats.typical : column_medians(anchors);
  }

  // Half of each column's greatest distance from the origin, which cannot overflow.
  std::vector<double> reach(d);
  for (Index f = 0; f < d; ++f) {
    double least = stats.least[f], greatest = stats.greatest[f];
    for (const Matrix* centers : {&anchors, &starts}) {
      for (Index j = 0; j < centers->rows; ++j) {
        least = std::min(least, (*centers)(j, f));
        greatest = std::max(greatest, (*centers)(j, f));
      }
    }
    reach[f] = std::max({greatest / 2 - frame.origin[f] / 2, frame.origin[f] / 2 - least / 2, 0.0});
    if (traits.domain == Domain::positive && least > 0) {
      frame.orders_of_magnitude =
          std::max(frame.orders_of_magnitude, std::log2(greatest) - std::log2(least));
    }
  }
  const double widest = *std::max_element(reach.begin(), reach.end());
  // Beside such a value, the squared differences of all the others would round to zero.
  const double usual = std::max(as_eigen(frame.origin).cwiseAbs().maxCoeff(), 1.0);
  if (traits.centred && !stats.sparse && widest > 1e160 * usual) {
    const auto f = std::max_element(reach.begin(), reach.end()) - reach.begin();
    refuse("Column ", f, " of X runs from ", stats.least[f], " to ", stats.greatest[f],
           ", though its usual values are near ", frame.origin[f],
           ". If the extreme marks missing "
           "data, replace it by NaN.");
  }
  bool moderate = frame.orders_of_magnitude < 40;
  for (Index f = 0; f < d; ++f) {
    const double own = traits.scaling == Scaling::each_feature ? reach[f] : widest;
    frame.scale.push_back(traits.scaling == Scaling::none ? 1 : scale_for(own));
    moderate &= own == 0 || (own > 0x1p-60 && own < 0x1p40);
  }

  // Float's range does not hold the squares of wild values.
  frame.single_precision = stats.single_precision && moderate && !traits.cancels && !stats.sparse &&
                           float_holds_weights(model, n_clusters);
  if (frame.single_precision) {
    for (double& value : frame.origin) value = static_cast<float>(value);
  }
  return frame;
}

// The frame reaches to about 1. With several sampled rows in each cluster, the usual gap between
// neighbours along one direction is below the clusters' own size.
double usual_gap(const Points& points, const Frame& frame, Index n_clusters) {
  Random random(0);
  std::vector<double> direction(points.cols()), places, gaps;
  for (Index f = 0; f < points.cols(); ++f)
    direction[f] = (2 * random.uniform() - 1) * frame.scale[f];
  for (const Index row : sample_rows(points, 4 * n_clusters + 32)) {
    double& place = places.emplace_back();
    for_each_cell(points, row, [&](Index f, double value) {
      if (!std::isnan(value)) place += (value - frame.origin[f]) * direction[f];
    });
    if (!std::isfinite(place)) return 0;
  }
  std::sort(places.begin(), places.end());
  for (std::size_t i = 1; i < places.size(); ++i) {
    if (places[i] > places[i - 1]) gaps.push_back(places[i] - places[i - 1]);
  }
  std::sort(gaps.begin(), gaps.end());
  return gaps.empty() ? 0 : gaps[gaps.size() / 2];
}

void refuse_range() {
  refuse(
      "X spans too many orders of magnitude for this model's costs to be represented. Rescale "
      "it, and replace any huge no-data value by NaN.");
}

}  // namespace softroot::fuzzy
