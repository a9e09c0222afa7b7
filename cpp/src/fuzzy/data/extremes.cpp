#include "fuzzy/data/extremes.hpp"

#include <algorithm>

#include "fuzzy/data/sampling.hpp"

namespace softroot::fuzzy {
namespace {

double quantile_of(std::vector<double>& values, double share) {
  const auto at = values.begin() + static_cast<Index>(share * (values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

}  // namespace

Bulk::Bulk(const Points& points, const Columns& columns, const std::vector<Index>& rows,
           double share)
    : medians(points.cols()), radii(points.cols()) {
  std::vector<double> values;
  values.reserve(rows.size());
  for (Index f = 0; f < points.cols(); ++f) {
    if (!columns.n_categories.empty() && columns.n_categories[f] > 0) continue;
    values.clear();
    for (const Index row : rows) {
      if (const double value = cell(points.dense, row, f); !std::isnan(value)) {
        values.push_back(value);
      }
    }
    if (values.empty()) continue;
    medians[f] = quantile_of(values, 0.5);
    for (double& value : values) value = std::abs(value - medians[f]);
    radii[f] = quantile_of(values, share);
  }
}

Tail::Tail(const Points& points, const Bulk& bulk, Index f, double extreme) {
  const MatrixView& x = points.dense;
  const double median = bulk.medians[f];
  std::vector<double> values;
  visit(x, [&](auto* data) {
    for (Index row = 0; row < x.rows; ++row) {
      const auto value = static_cast<double>(data[row * x.row_stride + f * x.col_stride]);
      if (!bulk.is_far(f, value) || (value > median) != (extreme > median)) continue;
      if (points.weights && cell(points.weights, row) == 0) continue;
      values.push_back(value);
      if (value == extreme && n_extreme++ == 0) first_extreme = row;
    }
  });
  n_rows = static_cast<Index>(values.size());

  constexpr Index kPart = 4, kMostValues = 256;  // One in so many, among that many.
  std::vector<double> some;
  for (const Index i : stratified_sample(n_rows, kMostValues)) some.push_back(values[i]);
  std::sort(some.begin(), some.end());
  const std::size_t span = std::max<std::size_t>(some.size() / kPart, kPart);
  for (std::size_t i = span; i < some.size(); ++i) {
    has_group |= some[i] - some[i - span] < 2 * bulk.radii[f];
  }
}

std::vector<double> weights_without(const Points& points, const std::function<bool(Index)>& drops) {
  std::vector<double> weights(points.rows());
  for (Index row = 0; row < points.rows(); ++row) {
    if (!drops(row)) weights[row] = points.weights ? cell(points.weights, row) : 1;
  }
  return weights;
}

}  // namespace softroot::fuzzy
