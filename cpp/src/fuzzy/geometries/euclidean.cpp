#include "fuzzy/geometries/euclidean.hpp"

#include <algorithm>

#include "fuzzy/geometries/catalog.hpp"

namespace softroot::fuzzy {

Euclidean::Euclidean(const GeometryContext& context) : Geometry(context) {
  cost_unit = 1 / frame.scale[0] / frame.scale[0];
  if (frame.has_partial_rows) encoded_rows *= 2;
  if (!frame.has_partial_rows) space = Space::flat;
}

void Euclidean::costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
                      ScratchArea) const {
  const auto kernel =
      frame.has_partial_rows ? kernels.partial_distances : kernels.squared_distances;
  kernel(tile.x, prototypes.state.cols(), prototypes.coefficients.data(), nullptr,
         prototypes.size(), tile.count, out);
}

State Euclidean::update(const Sums& sums, const State& previous) const {
  if (!frame.has_partial_rows) return Geometry::update(sums, previous);
  const auto observed = sums.moments(loaded_rows, loaded_rows).array();
  return (observed > 0).select(sums.moments(loaded_rows).array() / observed, previous);
}

Whitened::Whitened(const GeometryContext& context)
    : Euclidean(context),
      whitening_(as_eigen(model.whitening).array().rowwise() / as_eigen(frame.scale).array()),
      coefficients_(narrow(whitening_)) {
  cost_unit = 1;
  encoded_rows = scratch_rows = whitening_.rows();
}

void Whitened::encode(const Tile& tile, TileRow* x, ScratchArea scratch) const {
  kernels.products(x, loaded_rows, coefficients_.data(), nullptr, encoded_rows, tile.count,
                   scratch.take(encoded_rows));
  std::copy_n(scratch.take(encoded_rows), encoded_rows, x);
}

State Whitened::from_centers(const RowMajor& centers) const {
  return product(Geometry::from_centers(centers), whitening_.transpose());
}

RowMajor Whitened::to_centers(const State& state) const {
  return product(state.leftCols(encoded_rows), as_eigen(model.coloring).transpose()).rowwise() +
         as_eigen(frame.origin);
}

namespace {

class Standardized final : public Euclidean {
 public:
  explicit Standardized(const GeometryContext& context)
      : Euclidean(context),
        factors_(as_eigen(model.feature_factors).array() / as_eigen(frame.scale).array()) {
    cost_unit = 1;
  }

  void encode(const Tile& tile, TileRow* x, ScratchArea) const override {
    for (Index f = 0; f < loaded_rows; ++f) kernels.affine(x[f], factors_[f], 0, tile.count, x[f]);
  }

  State from_centers(const RowMajor& centers) const override {
    return Geometry::from_centers(centers) * factors_.asDiagonal();
  }

  RowMajor to_centers(const State& state) const override {
    const Eigen::VectorXd inverse = (factors_.array() > 0).select(factors_.cwiseInverse(), 0);
    return Geometry::to_centers(state * inverse.asDiagonal());
  }

 private:
  Eigen::VectorXd factors_;
};

}  // namespace

GeometryPointer make_euclidean(const GeometryContext& context) {
  return context.points.sparse ? make_sparse_euclidean(context) : make<Euclidean>(context);
}
GeometryPointer make_standardized(const GeometryContext& context) {
  return make<Standardized>(context);
}
GeometryPointer make_mahalanobis(const GeometryContext& context) { return make<Whitened>(context); }

}  // namespace softroot::fuzzy
