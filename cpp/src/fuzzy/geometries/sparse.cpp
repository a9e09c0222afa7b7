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
    space = cosine ? Space::sphere : Space::flat;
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
        rows(i, 0) = cosine_ && length > 0 ? scale * radius() / std::sqrt(length) : scale;
        rows(i, 1) = cosine_ ? 0.5 : length;
      }
    });
    kernels.load(rows, 0, tile.count, nullptr, nullptr, x);
  }

  Buffer directions(const State& basis) const override {
    const Index k = basis.rows(), width = width_for(k);
    Buffer by_feature(width * d_ * sizeof(double));
    auto padded = State::Map(by_feature.data<double>(), width, d_);
    padded.topRows(k) = basis;
    padded.bottomRows(width - k).setZero();
    return by_feature;
  }

  void project(const Tile& tile, const Buffer& directions, Index n, TileRow* out, TileRow& lengths,
               ScratchArea scratch) const override {
    const Index width = width_for(n);
    auto* by_point = reinterpret_cast<double*>(scratch.take(width));
    kernels.sparse_products(points.sparse, tile.first, tile.count, directions.data(), width,
                            by_point);
    kernels.load(MatrixView(by_point, tile.count, n, width, 1), 0, tile.count, nullptr, nullptr,
                 out);
    for (Index j = 0; j < n; ++j) kernels.multiply(out[j], tile.x[0], tile.count, out[j]);
    lengths = tile.x[1];
  }

  Prototypes prepare(State state) const override {
    if (cosine_) state = with_unit_rows(std::move(state));
    Buffer by_feature = directions(state);
    Buffer lengths = narrow(cosine_ ? Eigen::VectorXd::Constant(state.rows(), 0.5).eval()
                                    : squared_lengths(state).matrix().eval());
    return {std::move(state), std::move(by_feature), std::move(lengths)};
  }

  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea scratch) const override {
    TileRow lengths;
    project(tile, prototypes.coefficients, prototypes.size(), out, lengths, scratch);
    for (Index j = 0; j < prototypes.size(); ++j) {
      kernels.add_scaled(lengths, -2 * radius(), out[j], tile.count, out[j]);
      kernels.affine(out[j], 1, prototypes.constants.data<double>()[j], tile.count, out[j]);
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

  State totals(const Sums& sums) const override {
    return State::Map(sums.moments(0).data(), width_for(sums.k), d_).topRows(sums.k);
  }

  Eigen::VectorXd stiffness(const Sums& sums) const override {
    if (!cosine_) return sums.masses();
    return squared_lengths(
               State::Map(sums.moments(0).data(), width_for(sums.k), d_).topRows(sums.k))
        .sqrt();
  }

  State update(const Sums& sums, const State& previous) const override {
    State next = totals(sums);
    if (cosine_) return with_unit_rows(std::move(next), &previous);
    next.array().colwise() *= sums.masses().array().inverse().eval();
    return next;
  }

  State from_centers(const RowMajor& centers) const override {
    return cosine_ ? with_unit_rows(centers) : Geometry::from_centers(centers);
  }
  RowMajor to_centers(const State& state) const override {
    return cosine_ ? RowMajor(state) : Geometry::to_centers(state);
  }

 private:
  double radius() const { return cosine_ ? kSphereRadius : 1; }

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
