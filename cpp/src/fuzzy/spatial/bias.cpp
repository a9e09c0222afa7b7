// Alternates fuzzy c-means with a least-squares fit of the field, after MICO (Li, Gore and
// Davatzikos 2014).
#include "fuzzy/spatial/bias.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "fuzzy/assign.hpp"
#include "fuzzy/models.hpp"
#include "runtime/checks.hpp"

namespace softroot::fuzzy::spatial {
namespace {

constexpr Index kSampleSize = 16'000;
constexpr int kMostRounds = 100;
constexpr double kTolerance = 1e-4;  // On the root mean square change of the field.
constexpr int kRoundsPerFactoring = 8;
// Nothing bounds the darkest and the brightest class on their far side, so they pass their own
// variation off as bias. Once they have helped to find the field, they count this much.
constexpr double kOuterClassWeight = 0.1;

// The noise cluster keeps wild values out of the least squares.
FuzzyModel pilot_model(const Eigen::MatrixXd& values, Index k, Executor& executor) {
  FuzzyCMeansOptions options;
  options.n_clusters = static_cast<int>(k);
  options.noise = true;
  options.tol = 1e-3;
  options.run.seed = 0;
  const Data data{MatrixView(values)};
  const Recipe recipe = recipe_for(data, options);
  const Survey survey = survey_for_fit(data, recipe.model, options, executor);
  return solve(data, survey, recipe, options, executor).model;
}

class Estimate {
 public:
  Estimate(const Pixels& pixels, Field& field, Index k, Executor& executor)
      : coefficients_(field.coefficients), executor_(executor) {
    const auto sample = pixels.sample(kSampleSize);
    const auto n = static_cast<Index>(sample.size());
    basis_.resize(n, field.n_terms());
    values_.resize(n, pixels.n_channels());
    for (Index i = 0; i < n; ++i) {
      const Place place = pixels.place_of(sample[i]);
      pixels.read_one(place, &values_(i, 0), n);
      for (Index t = 0; t < field.n_terms(); ++t) basis_(i, t) = field.term(t, place);
    }
    observed_ = (values_.array() == values_.array()).cast<double>();
    for (Index f = 0; f < values_.cols(); ++f) normalize(f);
    field_.setOnes(n, values_.cols());
    memberships_.resize(n, k);
    factors_.resize(values_.cols());
    model_ = pilot_model(values_, k, executor);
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

  Eigen::MatrixXd cluster_weights() {
    const Eigen::MatrixXd corrected = values_.cwiseQuotient(field_);
    const Points points{MatrixView(corrected)};
    Destination out;
    out.memberships = memberships_.data();
    assign(model_, points, Survey(survey(points, needs_of(model_), executor_), points.cols()), out,
           executor_);
    return (memberships_.array() > 0).select(memberships_.array().square(), 0);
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
    if (factor) {
      // The matrix changes slowly and only sets the length of the step. The ridge holds terms that
      // the mask cannot tell apart.
      const Eigen::MatrixXd scaled = weights.cwiseSqrt().asDiagonal() * basis_;
      Eigen::MatrixXd normal = Eigen::MatrixXd::Identity(basis_.cols(), basis_.cols()) *
                               (1e-6 * weights.sum() + kLeastMass);
      factors_[f].compute(normal.selfadjointView<Eigen::Lower>().rankUpdate(scaled.transpose()));
    }
    const Eigen::VectorXd residuals =
        values.cwiseProduct(g * pull) - weights.cwiseProduct(field_.col(f));
    coefficients_.col(f) += factors_[f].solve(basis_.transpose() * residuals);
    field_.col(f) = (basis_ * coefficients_.col(f)).cwiseMax(Field::kLeast);
    const double mean = field_.col(f).mean();
    coefficients_.col(f) /= mean;
    field_.col(f) /= mean;
  }

  Eigen::MatrixXd& coefficients_;
  Executor& executor_;
  Eigen::MatrixXd basis_, values_, observed_, field_;  // A row for each sampled pixel.
  RowMajor memberships_;
  std::vector<Eigen::LDLT<Eigen::MatrixXd>> factors_;
  FuzzyModel model_;
};

}  // namespace

Field estimate_bias(const Pixels& pixels, int degree, Index k, Executor& executor) {
  Field field(pixels.bounds, degree, pixels.n_channels());
  Estimate estimate(pixels, field, k, executor);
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
