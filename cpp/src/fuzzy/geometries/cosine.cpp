#include "fuzzy/geometries/cosine.hpp"

#include <cmath>

#include "fuzzy/geometries/catalog.hpp"

namespace softroot::fuzzy {

// Column by column, which is the order in memory: text has many thousands of them.
Eigen::ArrayXd squared_lengths(const Eigen::Ref<const State>& state) {
  Eigen::ArrayXd lengths = Eigen::ArrayXd::Zero(state.rows());
  for (Index f = 0; f < state.cols(); ++f) lengths += state.col(f).array().square();
  return lengths;
}

State with_unit_rows(State state, const State* fallback) {
  Eigen::ArrayXd lengths = squared_lengths(state).sqrt();
  for (Index j = 0; j < state.rows(); ++j) {
    if (lengths[j] > 1e-140 && lengths[j] < 1e140) continue;
    const double largest = state.row(j).cwiseAbs().maxCoeff();
    if (largest > 0) state.row(j) = (state.row(j) / largest).normalized();
    if (largest == 0 && fallback) state.row(j) = fallback->row(j);
    lengths[j] = 1;
  }
  if (((lengths - 1).abs() > 1e-14).any()) state.array().colwise() *= lengths.inverse().eval();
  return state;
}

Cosine::Cosine(const GeometryContext& context)
    : Geometry(context), zeros_(narrow(RowMajor::Zero(1, loaded_rows))) {
  filler = 1;
  space = Space::sphere;
}

void Cosine::encode(const Tile& tile, TileRow* x, ScratchArea scratch) const {
  const auto divide_by_scratch = [&] {
    kernels.reciprocal(scratch[0], tile.count, scratch[0]);
    for (Index f = 0; f < loaded_rows; ++f) kernels.multiply(x[f], scratch[0], tile.count, x[f]);
  };
  // First by the sum of magnitudes, so that a faint row's squares do not underflow.
  kernels.absolute_distances(x, loaded_rows, zeros_.data(), nullptr, 1, tile.count,
                             scratch.take(1));
  divide_by_scratch();
  kernels.squared_distances(x, loaded_rows, zeros_.data(), nullptr, 1, tile.count, scratch.take(1));
  kernels.affine(scratch[0], 2, 0, tile.count, scratch[0]);
  kernels.square_root(scratch[0], tile.count, scratch[0]);
  divide_by_scratch();
}

Prototypes Cosine::prepare(State state) const {
  state = with_unit_rows(std::move(state));
  Buffer coefficients = narrow(state * kSphereRadius);
  return {std::move(state), std::move(coefficients), {}};
}

void Cosine::costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
                   ScratchArea) const {
  kernels.squared_distances(tile.x, loaded_rows, prototypes.coefficients.data(), nullptr,
                            prototypes.size(), tile.count, out);
}

Eigen::VectorXd Cosine::stiffness(const Sums& sums) const {
  return squared_lengths(sums.moments(loaded_rows)).sqrt();
}

State Cosine::update(const Sums& sums, const State& previous) const {
  return with_unit_rows(sums.moments(loaded_rows), &previous);
}

namespace {

// For a summary, whose points have been on the sphere and now lie inside it.
class ProjectedCosine final : public Cosine {
 public:
  using Cosine::Cosine;
  void encode(const Tile&, TileRow*, ScratchArea) const override {}
};

}  // namespace

GeometryPointer make_projected_cosine(const GeometryContext& context) {
  return make<ProjectedCosine>(context);
}

GeometryPointer make_cosine(const GeometryContext& context) {
  return context.points.sparse ? make_sparse_cosine(context) : make<Cosine>(context);
}
}  // namespace softroot::fuzzy
