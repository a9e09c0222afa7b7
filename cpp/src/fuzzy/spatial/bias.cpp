// Alternates fuzzy c-means with a least-squares fit of the field, after MICO (Li, Gore and
// Davatzikos 2014).
#include "fuzzy/spatial/bias.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/models/options.hpp"
#include "fuzzy/models/predict.hpp"
#include "fuzzy/spatial/alpha.hpp"
#include "fuzzy/spatial/denoise.hpp"
#include "runtime/checks.hpp"
#include "runtime/random.hpp"

namespace softroot::fuzzy::spatial {
namespace {

constexpr Index kSampleSize = 16'000;
constexpr Index kReachesInAxis = 16;  // How near the pixels of a pair are.
constexpr int kMostRounds = 100;
constexpr double kTolerance = 1e-4;  // On the root mean square change of the field.
constexpr int kRoundsPerFactoring = 8;
// Nothing bounds the darkest and the brightest class on their far side, so they pass their own
// variation off as bias. Once they have helped to find the field, they count this much.
constexpr double kOuterClassWeight = 0.1;

// The normal equations of a weighted fit. The ridge holds terms that the mask cannot tell apart.
Eigen::LDLT<Eigen::MatrixXd> factored(const Eigen::MatrixXd& terms,
                                      const Eigen::VectorXd& weights) {
  const Eigen::MatrixXd scaled = weights.cwiseSqrt().asDiagonal() * terms;
  Eigen::MatrixXd normal =
      Eigen::MatrixXd::Identity(terms.cols(), terms.cols()) * (1e-8 * weights.sum() + kLeastMass);
  normal.selfadjointView<Eigen::Lower>().rankUpdate(scaled.transpose());
  return normal.ldlt();
}

// Reweighted least squares that ignores targets far from the fit, and those that are not finite.
Eigen::VectorXd robust_fit(const Eigen::MatrixXd& terms, const Eigen::ArrayXd& targets) {
  Eigen::VectorXd solution = Eigen::VectorXd::Zero(terms.cols());
  const auto usable = targets.isFinite().eval();
  for (int round = 0; round < 6 && usable.any(); ++round) {
    const Eigen::ArrayXd errors = usable.select(targets - (terms * solution).array(), 1e10);
    Eigen::ArrayXd sizes = errors.abs();
    const Index middle = usable.count() / 2;
    std::nth_element(sizes.begin(), sizes.begin() + middle, sizes.end());
    const Eigen::ArrayXd weights =
        (1 + (errors / (2 * sizes[middle] + 1e-6)).square()).square().inverse();
    solution += factored(terms, weights).solve(terms.transpose() * (weights * errors).matrix());
  }
  return solution;
}

// The noise cluster keeps wild values out of the least squares.
FuzzyModel pilot_model(const Eigen::MatrixXd& values, Index k, Executor& executor) {
  FuzzyCMeansOptions options;
  options.n_clusters = static_cast<int>(k);
  options.noise = true;
  options.tol = 1e-3;
  options.run.seed = 0;
  const Data data{MatrixView(values)};
  const FitSpec spec = spec_for(data, options);
  const ColumnStats stats = stats_for_fit(data, spec.model, options, executor);
  return solve(data, stats, spec, options, executor).model;
}

// A sample of the pixels, followed by a nearby place for each.
std::vector<Place> pairs_in(const Pixels& pixels) {
  std::vector<Place> places;
  for (const Index pixel : pixels.sample(kSampleSize)) places.push_back(pixels.place_of(pixel));
  Random random(0);
  for (Place place : std::vector(places)) {
    for (int axis = 0; axis < 3; ++axis) {
      const Index reach = pixels.bounds.length(axis) / kReachesInAxis + 1;
      place[axis] = std::clamp(place[axis] + random.below(2 * reach + 1) - reach,
                               pixels.bounds.first[axis], pixels.bounds.end[axis] - 1);
    }
    places.push_back(place);
  }
  return places;
}

class Estimate {
 public:
  Estimate(const Neighborhood& neighborhood, Field& field, Index k, Executor& executor)
      : coefficients_(field.coefficients), executor_(executor) {
    const Pixels& pixels = neighborhood.pixels;
    const std::vector<Place> places = pairs_in(pixels);
    const Index n = static_cast<Index>(places.size()) / 2;
    const double alpha = default_alpha(neighborhood, {pixels, {}}, executor);
    const Eigen::MatrixXd values = read_denoised(neighborhood, places, alpha, executor);
    Eigen::MatrixXd slopes(n, field.n_terms());
    basis_.resizeLike(slopes);
    for (Index t = 0; t < field.n_terms(); ++t) {
      for (Index i = 0; i < n; ++i) {
        basis_(i, t) = field.term(t, places[i]);
        slopes(i, t) = basis_(i, t) - field.term(t, places[n + i]);
      }
    }
    values_ = values.topRows(n);
    field_.setOnes(n, values_.cols());
    start_from_slopes(slopes, (values_.array() / values.bottomRows(n).array()).log());
    observed_ = (values_.array() == values_.array()).cast<double>();
    for (Index f = 0; f < values_.cols(); ++f) normalize(f);
    memberships_.resize(n, k);
    factors_.resize(values_.cols());
    model_ = pilot_model(values_.cwiseQuotient(field_), k, executor);
  }

  void refine(double outer_weight) {
    for (int round = 0; round < kMostRounds; ++round) {
      const Eigen::MatrixXd before = field_;
      const Eigen::MatrixXd g = cluster_weights();
      for (Index f = 0; f < values_.cols(); ++f) {
        update_channel(f, g, outer_weight, round % kRoundsPerFactoring == 0);
      }
      if ((field_ - before).squaredNorm() < kTolerance * kTolerance * field_.size()) return;
    }
  }

 private:
  // Gain is relative, so channels are compared in units of their own brightness.
  void normalize(Index f) {
    const Eigen::ArrayXd known = (observed_.col(f).array() > 0).select(values_.col(f), 0);
    const double n = std::max(observed_.col(f).sum(), 1.0), size = (known.abs() / n).sum();
    if (size == 0) return values_.col(f).setZero(), void();
    if ((known / n).sum() < size / 2) {
      refuse("bias_degree needs intensities that are positive, apart from noise, but channel ", f,
             " has a mean of ", (known / n).sum(), ". Pass the image before it is standardised.");
    }
    values_.col(f) /= size;
  }

  // Clusters of the raw image may follow the field instead of the classes, and never recover. But
  // most pairs of nearby pixels share a class, so their ratios give the field's slope.
  void start_from_slopes(const Eigen::MatrixXd& slopes, const Eigen::ArrayXXd& log_ratios) {
    const auto projection = factored(basis_, Eigen::VectorXd::Ones(basis_.rows()));
    for (Index f = 0; f < values_.cols(); ++f) {
      executor_.checkpoint();
      const Eigen::ArrayXd logs = basis_ * robust_fit(slopes, log_ratios.col(f));
      const Eigen::VectorXd start = (logs - logs.mean()).min(2.0).exp();
      coefficients_.col(f) = projection.solve(basis_.transpose() * start);
      evaluate(f);
    }
  }

  void evaluate(Index f) {
    field_.col(f) = (basis_ * coefficients_.col(f)).cwiseMax(Field::kLeast);
    const double mean = field_.col(f).mean();
    coefficients_.col(f) /= mean;
    field_.col(f) /= mean;
  }

  // Under the usual u^2, each class tugs at the others' pixels until the field has flattened them.
  Eigen::MatrixXd cluster_weights() {
    const Eigen::MatrixXd corrected = values_.cwiseQuotient(field_);
    const Points points{MatrixView(corrected)};
    Destination out;
    out.memberships = memberships_.data();
    assign(model_, points,
           ColumnStats(measure_columns(points, traits_of(model_), executor_), points.cols()), out,
           executor_);
    return (memberships_.array() > 0).select(memberships_.array().square().square().square(), 0);
  }

  void update_channel(Index f, const Eigen::MatrixXd& g, double outer_weight, bool factor) {
    const auto observed = observed_.col(f);
    const Eigen::VectorXd values = (observed.array() > 0).select(values_.col(f), 0);
    const Eigen::VectorXd corrected = values.cwiseQuotient(field_.col(f));
    const Eigen::ArrayXd centers =
        (g.transpose() * corrected).array() / (g.transpose() * observed).array().max(kLeastMass);
    for (Index j = 0; j < centers.size(); ++j) model_.centers(j, f) = centers[j];

    const auto outer = centers == centers.minCoeff() || centers == centers.maxCoeff();
    const Eigen::VectorXd pull = outer.select(outer_weight * centers, centers);
    const Eigen::VectorXd weights = (g * (pull.array() * centers).matrix()).cwiseProduct(observed);
    // The matrix changes slowly, and only sets the length of the step.
    if (factor) factors_[f] = factored(basis_, weights);
    const Eigen::VectorXd residuals =
        values.cwiseProduct(g * pull) - weights.cwiseProduct(field_.col(f));
    coefficients_.col(f) += factors_[f].solve(basis_.transpose() * residuals);
    evaluate(f);
  }

  Eigen::MatrixXd& coefficients_;
  Executor& executor_;
  Eigen::MatrixXd basis_, values_, observed_, field_;  // A row for each sampled pixel.
  RowMajor memberships_;
  std::vector<Eigen::LDLT<Eigen::MatrixXd>> factors_;
  FuzzyModel model_;
};

}  // namespace

Field estimate_bias(const Neighborhood& neighborhood, int degree, Index k, Executor& executor) {
  const Pixels& pixels = neighborhood.pixels;
  Field field(pixels.bounds, degree, pixels.n_channels());
  Estimate estimate(neighborhood, field, k, executor);
  executor.begin_stage("bias field", 0);
  estimate.refine(1);
  if (k > 2) estimate.refine(kOuterClassWeight);

  executor.for_each(pixels.n_channels(), [&](Index f, int) {
    double values[Span::kLongest], total = 0;
    for (const Span& span : pixels.spans) {
      field.along(pixels.place_of(span.pixel), span.count, f, values);
      total += Eigen::VectorXd::Map(values, span.count).sum();
    }
    field.coefficients.col(f) *= pixels.n_points() / total;
  });
  return field;
}

}  // namespace softroot::fuzzy::spatial
