#include <algorithm>
#include <cmath>

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/geometries/cosine.hpp"
#include "runtime/dtypes.hpp"

namespace softroot::fuzzy {
namespace {

// Euclidean or cosine costs from products with the stored entries, always in double. A tile holds
// just two rows: the factor that takes each point into the frame, and its squared length there.
class Sparse final : public Geometry {
 public:
  Sparse(const GeometryContext& context, bool cosine)
      : Geometry(context), d_(loaded_rows), cosine_(cosine) {
    loaded_rows = 0;
    encoded_rows = 2;
    scratch_rows = 2 * kernels.vector_size;
    // Each entry costs a random access, unlike a dense multiplication.
    work_per_cost = 8.0 * points.sparse.values.rows / std::max<Index>(points.rows(), 1);
    if (!cosine_) cost_unit = 1 / frame.scale[0] / frame.scale[0];
  }

  void encode(const Tile& tile, TileRow* x, ScratchArea) const override {
    const SparseView& sparse = points.sparse;
    const double scale = frame.scale[0];
    Matrix rows(tile.count, 2);
    visit(sparse.values, [&](auto* values) {
      for (Index i = 0; i < tile.count; ++i) {
        double length = 0;
        const std::int64_t* span = sparse.row_starts + tile.first + i;
        for (Index at = span[0]; at < span[1]; ++at) length += std::pow(values[at] * scale, 2);
        rows(i, 0) = cosine_ && length > 0 ? scale / std::sqrt(length) : scale;
        rows(i, 1) = cosine_ ? 1 : length;
      }
    });
    kernels.load(rows, 0, tile.count, nullptr, nullptr, x);
  }

  Prototypes prepare(State state) const override {
    if (cosine_) state = with_unit_rows(std::move(state));
    const Index k = state.rows(), width = width_for(k);
    Buffer by_feature(width * d_ * sizeof(double));
    auto padded = State::Map(by_feature.data<double>(), width, d_);
    padded.topRows(k) = -2 * state;
    padded.bottomRows(width - k).setZero();
    Buffer lengths = narrow(squared_lengths(state).matrix());
    return {std::move(state), std::move(by_feature), std::move(lengths)};
  }

  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea scratch) const override {
    const Index k = prototypes.size(), width = width_for(k);
    auto* by_point = reinterpret_cast<double*>(scratch.take(width));
    kernels.sparse_products(points.sparse, tile.first, tile.count, prototypes.coefficients.data(),
                            width, by_point);
    kernels.load(MatrixView(by_point, tile.count, k, width, 1), 0, tile.count, nullptr, nullptr,
                 out);
    const double half = cosine_ ? 0.5 : 1;
    for (Index j = 0; j < k; ++j) {
      kernels.multiply(out[j], tile.x[0], tile.count, out[j]);
      kernels.add_scaled(out[j], 1, tile.x[1], tile.count, out[j]);
      kernels.affine(out[j], half, half * prototypes.constants.data<double>()[j], tile.count,
                     out[j]);
      kernels.clamp(out[j], 0, HUGE_VAL, tile.count, out[j]);
    }
  }

  Index n_moments(Index k) const override { return width_for(k) * d_; }

  void add_moments(const Tile& tile, const Prototypes& prototypes, const TileRow* g,
                   double* moments, ScratchArea scratch) const override {
    const Index k = prototypes.size(), width = width_for(k);
    for (Index j = 0; j < k; ++j) kernels.multiply(g[j], tile.x[0], tile.count, scratch[j]);
    for (Index j = k; j < width; ++j) kernels.fill(0, tile.count, scratch[j]);
    TileRow* by_point = scratch.take(2 * width) + width;
    kernels.store(scratch.take(width), width, 0, tile.count, Dtype::f64, by_point);
    kernels.add_sparse_moments(points.sparse, tile.first, tile.count, by_point, width, moments);
  }

  State update(const Sums& sums, const State& previous) const override {
    const auto totals = State::Map(sums.moments(0).data(), width_for(sums.k), d_).topRows(sums.k);
    if (cosine_) return with_unit_rows(totals, &previous);
    return totals.array().colwise() / sums.masses().array();
  }

  State from_centers(const RowMajor& centers) const override {
    return cosine_ ? with_unit_rows(centers) : Geometry::from_centers(centers);
  }
  RowMajor to_centers(const State& state) const override {
    return cosine_ ? RowMajor(state) : Geometry::to_centers(state);
  }

 private:
  Index width_for(Index k) const {
    return (k + kernels.vector_size - 1) / kernels.vector_size * kernels.vector_size;
  }

  Index d_;
  bool cosine_;
};

}  // namespace

GeometryPointer make_sparse_euclidean(const GeometryContext& context) {
  return make<Sparse>(context, false);
}
GeometryPointer make_sparse_cosine(const GeometryContext& context) {
  return make<Sparse>(context, true);
}

}  // namespace softroot::fuzzy
