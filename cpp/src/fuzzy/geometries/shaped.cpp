// Gustafson-Kessel and Gath-Geva: each cluster has a covariance. Both are unchanged by an affine
// map of the data, so they run in whitened coordinates, where redundant columns are gone.
//
// A state's row is the centre, the covariance and the cluster's share of the weight.

#include <algorithm>
#include <cmath>

#include "fuzzy/data/frame.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/geometries/euclidean.hpp"

namespace softroot::fuzzy {
namespace {

using Square = Eigen::MatrixXd;
constexpr double kLogTwoPi = 1.8378770664093453;
// Triangular matrices are handled in bands of this many rows, each only as wide as it needs to be.
constexpr Index kBand = 4;

// From its lower half.
Square symmetric(Square matrix) {
  for (Index j = 0; j < matrix.cols(); ++j) {
    for (Index i = 0; i < j; ++i) matrix(i, j) = matrix(j, i);
  }
  return matrix;
}

// A covariance after the given map of the points.
Square sandwich(const RowMajor& map, const Square& covariance) {
  return symmetric(product(product(map, covariance), map.transpose()));
}

class Shaped final : public Whitened {
 public:
  explicit Shaped(const GeometryContext& context)
      : Whitened(context),
        executor_(context.executor),
        r_(encoded_rows),
        gaussian_(traits.likelihood),
        max_condition_(std::min(model.max_condition, 1e14)),
        zeros_(narrow(RowMajor::Zero(1, r_))) {
    for (Index first = 0; first < r_; first += kBand) {
      const Index end = std::min(first + kBand, r_);
      bands_.push_back({first, end, triangle_size_});
      triangle_size_ += (end - first) * end;
    }
    scratch_rows = 2 * r_;
    work_per_cost = static_cast<double>(triangle_size_ + 3 * r_);
    work_per_update = r_ * r_ * (kWorkPerNumber + 10.0 * r_);
    space = Space::other;
    descends = model.shrinkage == 0;
    if (!gaussian_) cost_unit = std::exp(model.log_volume);
  }

  // The coefficients of a cluster are the bands of a matrix M with cost |M (x - v)|^2, then -M v.
  Prototypes prepare(State state) const override {
    const Index k = state.rows();
    RowMajor coefficients(k, triangle_size_ + r_), constants = RowMajor::Zero(k, 1);
    const double total_share = state.rightCols(1).sum();
    for (Index j = 0; j < k; ++j) {
      executor_.checkpoint();
      auto factor = cholesky(covariance(state, j));
      if (!factor) factor = cholesky(conditioned(covariance(state, j)));
      if (!factor) refuse_range();
      const double half_log_det = factor->diagonal().array().log().sum();
      RowMajor m = inverse_of_lower(*factor);
      m *= gaussian_ ? std::sqrt(0.5) : std::exp(half_log_det / r_);
      for (const auto& [first, end, offset] : bands_) {
        RowMajor::Map(&coefficients(j, offset), end - first, end) =
            m.block(first, 0, end - first, end);
      }
      coefficients.row(j).tail(r_) = -product(m, state.row(j).head(r_).transpose()).transpose();
      if (!gaussian_) continue;
      const double prior_weight = model.rule == RuleKind::gath_geva ? 1 : model.temperature;
      constants(j, 0) = half_log_det + r_ * (kLogTwoPi + model.log_volume) / 2 -
                        prior_weight * std::log(state(j, state.cols() - 1) / total_share);
    }
    return {std::move(state), narrow(coefficients), narrow(constants)};
  }

  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea scratch) const override {
    TileRow* mapped = scratch.take(r_);
    for (Index j = 0; j < prototypes.size(); ++j) {
      const Index own = j * (triangle_size_ + r_);
      for (const auto& [first, end, offset] : bands_) {
        kernels.products(tile.x, end, skip(prototypes.coefficients, own + offset),
                         skip(prototypes.coefficients, own + triangle_size_ + first), end - first,
                         tile.count, mapped + first);
      }
      kernels.squared_distances(mapped, r_, zeros_.data(), skip(prototypes.constants, j), 1,
                                tile.count, out + j);
    }
  }

  Index n_moments(Index k) const override { return k * (triangle_size_ + r_); }

  // About the old centre, so that a tight cluster's scatter does not cancel.
  void add_moments(const Tile& tile, const Prototypes& prototypes, const TileRow* g,
                   double* moments, ScratchArea scratch) const override {
    TileRow *gaps = scratch.take(2 * r_), *pulls = gaps + r_;
    for (Index j = 0; j < prototypes.size(); ++j, moments += triangle_size_ + r_) {
      for (Index f = 0; f < r_; ++f) {
        kernels.affine(tile.x[f], 1, -prototypes.state(j, f), tile.count, gaps[f]);
        kernels.multiply(gaps[f], g[j], tile.count, pulls[f]);
      }
      for (const auto& [first, end, offset] : bands_) {
        kernels.add_moments(gaps, end, pulls + first, end - first, tile.count, moments + offset);
      }
      kernels.add_totals(pulls, r_, tile.count, moments + triangle_size_);
    }
  }

  State update(const Sums& sums, const State& previous) const override {
    State next = previous;
    const Square rounding = rounding_covariance();
    const auto shares = model.rule == RuleKind::gath_geva ? sums.shares() : sums.masses();
    for (Index j = 0; j < sums.k; ++j) {
      const double mass = sums.masses()[j];
      if (!(mass > kLeastMass)) continue;
      const double* moments = sums.moments(0).data() + j * (triangle_size_ + r_);
      const Eigen::VectorXd shift = Eigen::VectorXd::Map(moments + triangle_size_, r_) / mass;
      Square scatter = Square::Zero(r_, r_);
      for (const auto& [first, end, offset] : bands_) {
        scatter.block(first, 0, end - first, end) = Square::Map(moments + offset, end - first, end);
      }
      scatter = symmetric(scatter) / mass - product(shift, shift.transpose());
      scatter *= 1 - model.shrinkage;
      scatter.diagonal().array() += model.shrinkage + model.ridge;
      next.row(j) << previous.row(j).head(r_) + shift.transpose(),
          no_thinner_than(rounding, conditioned(scatter)).reshaped(1, r_ * r_),
          std::max(shares[j] / shares.sum(), 1e-100);
    }
    return next;
  }

  bool feasible(const State& state) const override {
    for (Index j = 0; j < state.rows(); ++j) {
      if (!(state(j, state.cols() - 1) > 0 && clears_floor(covariance(state, j), 0.5 / r_)))
        return false;
    }
    return true;
  }

  // As if each cluster had seen a few more points, with the clusters' common covariance.
  State regularized(State state) const override {
    constexpr double kPointsForFeature =
        0.25;  // More would also blur clusters that are truly thin.
    const double prior_points = kPointsForFeature * (r_ + 2.0);
    const Eigen::VectorXd shares = state.rightCols(1) / state.rightCols(1).sum();
    auto covariances = state.middleCols(r_, r_ * r_);
    const Eigen::RowVectorXd pooled = product(shares.transpose(), covariances);
    for (Index j = 0; j < state.rows(); ++j) {
      const double pull = prior_points / (prior_points + shares[j] * points.rows());
      covariances.row(j) += pull * (pooled - covariances.row(j));
    }
    return state;
  }

  // Clusters start small and round in standardised coordinates.
  State from_centers(const RowMajor& centers) const override {
    const RowMajor coloring = as_eigen(frame.scale).asDiagonal() * as_eigen(model.coloring);
    const RowMajor standardising = whitening_ * coloring.rowwise().norm().asDiagonal();
    const Square start = conditioned(0.05 * product(standardising, standardising.transpose()));
    State state(centers.rows(), r_ + r_ * r_ + 1);
    state << Whitened::from_centers(centers),
        start.reshaped(1, r_ * r_).replicate(centers.rows(), 1),
        Eigen::VectorXd::Constant(centers.rows(), 1.0 / centers.rows());
    return state;
  }

  Prototypes from_model() const override {
    const Index k = model.centers.rows, d = loaded_rows;
    const auto whitening = as_eigen(model.whitening);
    State state = State::Ones(k, r_ + r_ * r_ + 1);
    state.leftCols(r_) = Whitened::from_centers(as_eigen(model.centers));
    for (Index j = 0; j < k; ++j) {
      const Square whitened =
          sandwich(whitening, Square::Map(&model.covariances.values[j * d * d], d, d));
      state.row(j).segment(r_, r_ * r_) = whitened.reshaped(1, r_ * r_);
      if (gaussian_) state(j, state.cols() - 1) = model.priors[j];
    }
    return prepare(std::move(state));
  }

  void to_model(const State& state, FuzzyModel& fitted) const override {
    Geometry::to_model(state, fitted);
    const Index d = loaded_rows;
    const auto coloring = as_eigen(model.coloring);
    fitted.covariances = Matrix(state.rows(), d * d);
    for (Index j = 0; j < state.rows(); ++j) {
      Square::Map(&fitted.covariances(j, 0), d, d) = sandwich(coloring, covariance(state, j));
    }
    if (gaussian_) fitted.priors = to_vector(state.rightCols(1) / state.rightCols(1).sum());
  }

 private:
  struct Band {
    Index first, end, offset;
  };

  Square covariance(const State& state, Index j) const {
    return state.row(j).segment(r_, r_ * r_).reshaped(r_, r_);
  }

  // Whether every eigenvalue is above `factor` times the least that regularisation might leave.
  // The trace stands in for the largest eigenvalue, which would take far longer to find.
  bool clears_floor(const Square& matrix, double factor) const {
    executor_.checkpoint();
    const double floor = factor * std::max({matrix.trace() / max_condition_, model.ridge, 1e-24});
    return cholesky(matrix - floor * Square::Identity(r_, r_)).has_value();
  }

  // Raises the eigenvalues of a flat cluster, whose costs would otherwise all go to zero.
  Square conditioned(const Square& matrix) const {
    if (clears_floor(matrix, 1)) return matrix;
    const auto [values, vectors] = eigensystem(matrix);
    const double floor = std::max(values[r_ - 1] / max_condition_, 1e-24);
    return sandwich(vectors, values.cwiseMax(floor).asDiagonal());
  }

  // A cluster within one level of a rounded column has no variance there, and would beat any true
  // group. At this variance its density on that level comes to a probability of just 1.
  Square rounding_covariance() const {
    if (model.resolution.empty()) return Square::Zero(r_, r_);
    const Square steps = as_eigen(model.whitening) * as_eigen(model.resolution).asDiagonal();
    return product(steps, steps.transpose()) * std::exp(-kLogTwoPi);
  }

  // Takes the wider of the two along each of the axes that they share. Most are left as they are.
  Square no_thinner_than(const Square& floor, const Square& matrix) const {
    if (cholesky(matrix - floor)) return matrix;
    const std::optional<RowMajor> both = cholesky(matrix + floor);
    if (!both) return conditioned(matrix + floor);
    const auto [shares, axes] = eigensystem(sandwich(inverse_of_lower(*both), floor));
    const Eigen::VectorXd wider = shares.array().max(1 - shares.array());
    return sandwich(product(*both, axes), wider.asDiagonal());
  }

  Executor& executor_;
  Index r_;
  bool gaussian_;
  double max_condition_;
  Buffer zeros_;
  std::vector<Band> bands_;
  Index triangle_size_ = 0;
};

}  // namespace

GeometryPointer make_shaped(const GeometryContext& context) { return make<Shaped>(context); }

}  // namespace softroot::fuzzy
