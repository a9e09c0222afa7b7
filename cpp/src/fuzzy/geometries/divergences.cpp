// Costs for positive data.
#include <algorithm>
#include <cmath>

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/pass/geometry.hpp"

namespace softroot::fuzzy {
namespace {

class Positive : public Geometry {
 public:
  explicit Positive(const GeometryContext& context) : Geometry(context) { filler = 1; }

  bool feasible(const State& state) const override { return (state.array() > 0).all(); }

 protected:
  // Rounding can take a cost that should be 0 below it.
  void clamp_at_zero(TileRow* costs, Index k, int count) const {
    for (Index j = 0; j < k; ++j) kernels.clamp(costs[j], 0, HUGE_VAL, count, costs[j]);
  }

  // The centres, followed by a function of them.
  Prototypes with_second_part(State state, const State& second) const {
    RowMajor both(2 * state.rows(), state.cols());
    both << state, second;
    return {std::move(state), narrow(both), {}};
  }
};

// KL and Itakura-Saito are a term of the point, a term of the centre and one product, so their
// inner loop has no logarithm. The point's term is a last row of the tile.
class Bregman final : public Positive {
 public:
  Bregman(const GeometryContext& context, bool kl) : Positive(context), kl_(kl) {
    ++encoded_rows;
    if (kl_) cost_unit = 1 / frame.scale[0];
  }

  void encode(const Tile& tile, TileRow* x, ScratchArea scratch) const override {
    TileRow& term = x[loaded_rows];
    kernels.fill(0, tile.count, term);
    for (Index f = 0; f < loaded_rows; ++f) {
      kernels.log(x[f], tile.count, scratch[0]);
      kernels.affine(scratch[0], kl_ ? 1 : -1, -1, tile.count, scratch[0]);
      if (kl_) kernels.multiply(scratch[0], x[f], tile.count, scratch[0]);
      kernels.add_scaled(term, 1, scratch[0], tile.count, term);
    }
  }

  Prototypes prepare(State state) const override {
    // A KL centre may hold zeros. They then cost nothing at x = 0 and a great deal elsewhere.
    const Eigen::ArrayXXd v = state.array().max(1e-300);
    RowMajor slopes = RowMajor::Ones(v.rows(), loaded_rows + 1);
    slopes.leftCols(loaded_rows) = kl_ ? Eigen::ArrayXXd(-v.log()) : v.inverse();
    Buffer constants = narrow((kl_ ? v : v.log().eval()).rowwise().sum());
    return {std::move(state), narrow(slopes), std::move(constants)};
  }

  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea) const override {
    kernels.products(tile.x, encoded_rows, prototypes.coefficients.data(),
                     prototypes.constants.data(), prototypes.size(), tile.count, out);
    clamp_at_zero(out, prototypes.size(), tile.count);
  }

  Index n_moments(Index k) const override { return k * loaded_rows; }

  bool feasible(const State& state) const override {
    return kl_ ? (state.array() >= 0).all() : Positive::feasible(state);
  }

  // A seed that kept a point's zeros would be infinitely far from most other points.
  State seed(Index row) const override {
    const State own = Geometry::seed(row);
    if ((own.array() > 0).all()) return own;
    constexpr Index kBackgroundRows = 32;
    State background = State::Zero(1, loaded_rows);
    for (Index i = 0; i < kBackgroundRows; ++i)
      background += Geometry::seed(points.rows() * i / kBackgroundRows);
    background = 0.1 * (background.array() + 0.01 * background.mean()) / kBackgroundRows;
    return (own.array() > 0).select(own, background);
  }

 private:
  bool kl_;
};

class Jeffreys final : public Positive {
 public:
  explicit Jeffreys(const GeometryContext& context) : Positive(context) {
    encoded_rows *= 2;
    work_per_cost *= 2;
    cost_unit = 1 / frame.scale[0];
  }

  void encode(const Tile& tile, TileRow* x, ScratchArea) const override {
    for (Index f = 0; f < loaded_rows; ++f) kernels.log(x[f], tile.count, x[loaded_rows + f]);
  }

  Prototypes prepare(State state) const override {
    const State logs = state.array().log();
    return with_second_part(std::move(state), logs);
  }

  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea) const override {
    kernels.jeffreys(tile.x, loaded_rows, prototypes.coefficients.data(), nullptr,
                     prototypes.size(), tile.count, out);
    clamp_at_zero(out, prototypes.size(), tile.count);
  }

  // With A and G the arithmetic and geometric means, v = A / y where y + ln y = 1 + ln(A / G).
  State update(const Sums& sums, const State&) const override {
    const Eigen::ArrayXXd means =
        sums.moments(encoded_rows).array().colwise() / sums.masses().array();
    const auto arithmetic = means.leftCols(loaded_rows);
    const Eigen::ArrayXXd target = 1 + (arithmetic.log() - means.rightCols(loaded_rows)).max(0.0);
    Eigen::ArrayXXd y = target - target.log();
    for (int newton = 0; newton < 5; ++newton) y *= (1 + target - y.log()) / (1 + y);
    return arithmetic / y;
  }
};

class SDistance final : public Positive {
 public:
  explicit SDistance(const GeometryContext& context) : Positive(context) {
    encoded_rows *= 2;
    work_per_cost *= 6;
    // Features share one logarithm for as long as the product of their terms cannot overflow.
    const double room = frame.single_precision ? 100 : 900;
    group_ = std::max<Index>(1, static_cast<Index>(room / (frame.orders_of_magnitude + 1)));
  }

  void encode(const Tile& tile, TileRow* x, ScratchArea) const override {
    for (Index f = 0; f < loaded_rows; ++f)
      kernels.reciprocal(x[f], tile.count, x[loaded_rows + f]);
  }

  Prototypes prepare(State state) const override {
    const State quarters = 0.25 * state.cwiseInverse();
    return with_second_part(std::move(state), quarters);
  }

  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea) const override {
    kernels.s_distances(tile.x, loaded_rows, prototypes.coefficients.data(), prototypes.size(),
                        group_, tile.count, out);
  }

  void add_moments(const Tile& tile, const Prototypes& prototypes, const TileRow* g,
                   double* moments, ScratchArea) const override {
    kernels.add_s_moments(tile.x, loaded_rows, prototypes.coefficients.data(), g, prototypes.size(),
                          tile.count, moments);
  }

  // One majorise-minimise step, which never raises the cost. The weighted mean would.
  State update(const Sums& sums, const State&) const override {
    return sums.moments(loaded_rows).cwiseQuotient(sums.moments(loaded_rows, loaded_rows));
  }

 private:
  Index group_;
};

}  // namespace

GeometryPointer make_kl(const GeometryContext& context) { return make<Bregman>(context, true); }
GeometryPointer make_itakura_saito(const GeometryContext& context) {
  return make<Bregman>(context, false);
}
GeometryPointer make_jeffreys(const GeometryContext& context) { return make<Jeffreys>(context); }
GeometryPointer make_s_distance(const GeometryContext& context) { return make<SDistance>(context); }

}  // namespace softroot::fuzzy
