#include "fuzzy/pass/geometry.hpp"

#include <cmath>

#include "runtime/dtypes.hpp"

namespace softroot::fuzzy {

Geometry::Geometry(const GeometryContext& context)
    : kernels(kernels_for(context.frame.single_precision ? Dtype::f32 : Dtype::f64)),
      loaded_rows(static_cast<Index>(context.frame.origin.size())),
      encoded_rows(loaded_rows),
      work_per_cost(static_cast<double>(loaded_rows)),
      model(context.model),
      traits(context.traits),
      frame(context.frame),
      points(context.points) {}

Buffer Geometry::narrow(const RowMajor& values) const {
  Buffer buffer(values.size() * kernels.real_size);
  if (kernels.dtype == Dtype::f32) {
    std::copy_n(values.data(), values.size(), buffer.data<float>());
  } else {
    std::copy_n(values.data(), values.size(), buffer.data<double>());
  }
  return buffer;
}

Prototypes Geometry::prepare(State state) const {
  Buffer coefficients = narrow(state);
  return {std::move(state), std::move(coefficients), {}};
}

void Geometry::add_moments(const Tile& tile, const Prototypes& prototypes, const TileRow* g,
                           double* moments, ScratchArea) const {
  const Index k = prototypes.size();
  kernels.add_moments(tile.x, n_moments(k) / k, g, k, tile.count, moments);
}

State Geometry::update(const Sums& sums, const State& previous) const {
  return sums.moments(previous.cols()).array().colwise() / sums.masses().array();
}

Eigen::RowVectorXd Geometry::point(Index row) const {
  Eigen::RowVectorXd values = as_eigen(frame.origin);
  if (const SparseView& sparse = points.sparse) {
    for (Index at = sparse.row_starts[row]; at < sparse.row_starts[row + 1]; ++at) {
      values[sparse.columns[at]] = cell(sparse.values, at);
    }
    return values;
  }
  for (Index f = 0; f < values.size(); ++f) {
    if (const double value = cell(points.dense, row, f); !std::isnan(value)) values[f] = value;
  }
  return values;
}

State Geometry::seed(Index row) const { return from_centers(point(row)); }

// Halving keeps the difference of two huge numbers finite.
State Geometry::from_centers(const RowMajor& centers) const {
  return ((centers / 2).rowwise() - as_eigen(frame.origin) / 2).array().rowwise() *
         (2 * as_eigen(frame.scale).array());
}

RowMajor Geometry::to_centers(const State& state) const {
  const auto d = static_cast<Index>(frame.origin.size());
  const RowMajor halves = state.leftCols(d).array().rowwise() / (2 * as_eigen(frame.scale).array());
  return 2 * (halves.rowwise() + as_eigen(frame.origin) / 2);
}

void Geometry::to_model(const State& state, FuzzyModel& fitted) const {
  fitted.centers = to_matrix(to_centers(state));
}

}  // namespace softroot::fuzzy
