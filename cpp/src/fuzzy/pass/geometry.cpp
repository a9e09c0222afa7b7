#include "fuzzy/pass/geometry.hpp"

#include <cmath>

#include "fuzzy/data/sampling.hpp"

namespace softroot::fuzzy {

Geometry::Geometry(const GeometryContext& context)
    : kernels(kernels_for(context.frame.single_precision ? Dtype::f32 : Dtype::f64)),
      loaded_rows(static_cast<Index>(context.frame.origin.size())),
      encoded_rows(loaded_rows),
      work_per_cost(static_cast<double>(loaded_rows)),
      work_per_update(kWorkPerNumber * loaded_rows),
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
  for_each_cell(points, row, [&](Index f, double value) {
    if (!std::isnan(value)) values[f] = value;
  });
  return values;
}

State Geometry::seed(Index row) const { return from_centers(point(row)); }

State Geometry::seeds(const std::vector<Index>& rows) const {
  RowMajor state;
  for (std::size_t j = 0; j < rows.size(); ++j) {
    const State own = seed(rows[j]);
    state.resize(rows.size(), own.cols());
    state.row(j) = own;
  }
  return state;
}

// A last row of zeros serves to measure lengths.
Buffer Geometry::directions(const State& basis) const {
  RowMajor rows = RowMajor::Zero(basis.rows() + 1, encoded_rows);
  if (basis.size()) rows.topRows(basis.rows()) = basis;
  return narrow(rows);
}

void Geometry::project(const Tile& tile, const Buffer& directions, Index n, TileRow* out,
                       TileRow& lengths, ScratchArea) const {
  kernels.products(tile.x, encoded_rows, directions.data(), nullptr, n, tile.count, out);
  kernels.squared_distances(tile.x, encoded_rows, skip(directions, n * encoded_rows), nullptr, 1,
                            tile.count, &lengths);
}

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
