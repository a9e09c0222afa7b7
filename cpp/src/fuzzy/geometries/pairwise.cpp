// Fitting to a square matrix R of kernel values or dissimilarities, which is read in place.
//
// Each update is one product of R with the weights. A state keeps that product, so the costs of a
// pass are only looked up. The matrix must be row-major, in the kernels' precision.
#include <algorithm>
#include <cmath>

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/pass/geometry.hpp"
#include "runtime/checks.hpp"
#include "runtime/dtypes.hpp"

namespace softroot::fuzzy {
namespace {

class Pairwise : public Geometry {
 public:
  explicit Pairwise(const GeometryContext& context)
      : Geometry(context), n_(loaded_rows), executor_(context.executor) {
    loaded_rows = encoded_rows = 0;
    work_per_cost = 1;
    work_per_update += 0.5 * n_ * n_;
    cost_unit = 1 / frame.scale[0];
    summable = false;
  }

  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea) const override {
    const TileRow* data = prototypes.coefficients.data<TileRow>() + tile.first / kernels.tile_size;
    for (Index j = 0; j < prototypes.size(); ++j) out[j] = data[j * n_tiles()];
  }

  void add_moments(const Tile&, const Prototypes&, const TileRow*, double*,
                   ScratchArea) const override {}

  // Starting "centres" are row numbers here.
  State from_centers(const RowMajor& rows) const override {
    State state(rows.rows(), seed(0).cols());
    for (Index j = 0; j < rows.rows(); ++j) state.row(j) = seed(static_cast<Index>(rows(j, 0)));
    return state;
  }

 protected:
  Index n_tiles() const { return (n_ + kernels.tile_size - 1) / kernels.tile_size; }

  Prototypes with_costs(State state, const RowMajor& costs) const {
    RowMajor padded = RowMajor::Zero(costs.rows(), n_tiles() * kernels.tile_size);
    padded.leftCols(n_) = costs.cwiseMax(0);
    return {std::move(state), narrow(padded), {}};
  }

  Eigen::RowVectorXd matrix_row(Index row) const { return point(row) * frame.scale[0]; }

  // The mean of R's rows under each cluster's weights.
  State mean_rows(const Sums& sums) const {
    constexpr Index kRows = 4, kRowsInTask = 64;
    const MatrixView weights = sums.weights_of(0, kernels);
    State means(sums.k, n_);
    const auto multiply = [&](Index task, int) {
      const Index end = std::min(n_, (task + 1) * kRowsInTask);
      RowMajor dots;
      for (Index row = task * kRowsInTask; row < end; row += kRows) {
        const MatrixView rows = rows_of(points.dense, row, std::min(kRows, end - row));
        dots.setZero(sums.k, rows.rows);
        kernels.add_dots(weights.data, weights.rows, sums.k, rows.data, rows.row_stride, rows.rows,
                         n_, dots.data());
        means.middleCols(row, rows.rows) = dots;
      }
    };
    executor_.for_each((n_ + kRowsInTask - 1) / kRowsInTask, multiply, n_ * n_ * sums.k > 400'000);
    return (means.array().colwise() / sums.masses().array()) * frame.scale[0];
  }

  Index n_;

 private:
  Executor& executor_;
};

// A prototype is a convex combination a of the points. A state's row is a, R a and the spread.
class Combination final : public Pairwise {
 public:
  explicit Combination(const GeometryContext& context)
      : Pairwise(context), is_kernel_(traits.has_kernel), diagonal_(n_) {
    for (Index i = 0; i < n_; ++i) diagonal_[i] = cell(points.dense, i, i) * frame.scale[0];
  }

  Prototypes prepare(State state) const override {
    RowMajor costs = unspread_costs(state);
    if (const double spread = spread_of(state); spread > 0) costs += spread * gaps(state);
    return with_costs(std::move(state), costs);
  }

  State update(const Sums& sums, const State& previous) const override {
    State next(sums.k, 2 * n_ + 1);
    for (Index j = 0; j < sums.k; ++j) {
      visit(sums.weights_of(j, kernels), [&](auto* g) {
        for (Index i = 0; i < n_; ++i) next(j, i) = g[i] / sums.masses()[j];
      });
    }
    next.middleCols(n_, n_) = mean_rows(sums);
    next.col(2 * n_).setConstant(spread_of(previous));

    // Only a matrix that no Euclidean points could have produced gives negative costs.
    const RowMajor costs = unspread_costs(next);
    const double rounding = std::sqrt(kernels.epsilon);
    if (!(costs.array() < -rounding).any()) return next;
    if (is_kernel_) {
      if (!(costs.array() < -1e-3 * diagonal_.maxCoeff()).any()) return next;
      refuse("kernel must be positive semi-definite, but it gives a squared distance of ",
             (costs.array() < 0).select(costs, 0).minCoeff() * cost_unit,
             ". For similarities of any kind, use RelationalFuzzyCMeans on dissimilarities.");
    }
    // Spreading all points apart, no more than is needed, mends it (Hathaway and Bezdek 1994).
    const double needed =
        (costs.array() < -rounding).select(-costs.array() / gaps(next).array(), 0).maxCoeff();
    next.col(2 * n_).setConstant(std::max(needed, spread_of(previous)));
    return next;
  }

  State seed(Index row) const override {
    State state = State::Zero(1, 2 * n_ + 1);
    state(0, row) = 1;
    state.middleCols(n_, n_) = matrix_row(row);
    return state;
  }

  void to_model(const State& state, FuzzyModel& fitted) const override {
    const auto a = state.leftCols(n_);
    const double spread = spread_of(state);
    fitted.coefficients = to_matrix(slope() * a);
    fitted.spread = spread * cost_unit;
    const Eigen::VectorXd between = spread * (1 - a.rowwise().squaredNorm().array());
    fitted.constants = to_vector(-(self_products(state) + between) * slope() / 2 * cost_unit);
    fitted.medoids.resize(is_kernel_ ? 0 : state.rows());
    for (std::size_t j = 0; j < fitted.medoids.size(); ++j) {
      state.row(j).segment(n_, n_).minCoeff(&fitted.medoids[j]);
    }
  }

 private:
  // K_ii - 2 (K a)_i + a'K a for a kernel; (R a)_i - a'R a / 2 for dissimilarities.
  double slope() const { return is_kernel_ ? -2 : 1; }
  double spread_of(const State& state) const { return state.col(2 * n_).maxCoeff(); }

  Eigen::VectorXd self_products(const State& state) const {
    return state.leftCols(n_).cwiseProduct(state.middleCols(n_, n_)).rowwise().sum();
  }

  RowMajor unspread_costs(const State& state) const {
    return (slope() * (state.middleCols(n_, n_).colwise() - self_products(state) / 2)).rowwise() +
           diagonal_;
  }

  // |a - e_i|^2 / 2: what a spread of 1 adds to each cost.
  RowMajor gaps(const State& state) const {
    const auto a = state.leftCols(n_);
    return (-a).colwise() + ((a.rowwise().squaredNorm().array() + 1) / 2).matrix();
  }

  bool is_kernel_;
  Eigen::RowVectorXd diagonal_;
};

// A state's row is the medoid's row of R, and its number.
class Medoids final : public Pairwise {
 public:
  explicit Medoids(const GeometryContext& context) : Pairwise(context) { smooth = false; }

  Prototypes prepare(State state) const override {
    const RowMajor costs = state.leftCols(n_);
    return with_costs(std::move(state), costs);
  }

  // The incumbent wins ties and no medoid lands on another, so the objective never rises.
  State update(const Sums& sums, const State& previous) const override {
    const State means = mean_rows(sums);
    State next = previous;
    for (Index j = 0; j < sums.k; ++j) {
      auto best = static_cast<Index>(previous(j, n_));
      for (Index i = 0; i < n_; ++i) {
        const bool better = means(j, i) < means(j, best) * (1 - 16 * kernels.epsilon);
        const bool counts = better && (!points.weights || cell(points.weights, i) > 0);
        if (counts && (next.col(i).array() > 0).all()) best = i;
      }
      next.row(j) = seed(best);
    }
    return next;
  }

  State seed(Index row) const override {
    State state(1, n_ + 1);
    state << matrix_row(row), static_cast<double>(row);
    return state;
  }

  void to_model(const State& state, FuzzyModel& fitted) const override {
    fitted.coefficients = Matrix(state.rows(), n_);
    fitted.constants.assign(state.rows(), 0);
    for (Index j = 0; j < state.rows(); ++j) {
      fitted.medoids.push_back(static_cast<Index>(state(j, n_)));
      fitted.coefficients(j, fitted.medoids[j]) = 1;
    }
  }
};

}  // namespace

GeometryPointer make_pairwise(const GeometryContext& context) {
  return context.traits.has_medoids ? make<Medoids>(context) : make<Combination>(context);
}

}  // namespace softroot::fuzzy
