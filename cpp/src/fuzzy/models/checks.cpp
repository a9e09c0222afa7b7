#include "fuzzy/models/checks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/geometries/landmarks.hpp"
#include "fuzzy/models/whitening.hpp"
#include "fuzzy/pass/rule.hpp"
#include "runtime/checks.hpp"

namespace softroot::fuzzy {
namespace {

// A column of this weight leaves the others no say, and keeps costs far from overflow.
constexpr double kGreatestColumnWeight = 1e12;

void require_non_negative(const char* name, double value) {
  require(std::isfinite(value) && value >= 0, name, value, "a finite number of at least 0");
}

void check_values(const std::vector<double>& values, const char* name, Index size) {
  if (static_cast<Index>(values.size()) != size) {
    refuse(name, " must hold ", size, " values, got ", values.size(), ".");
  }
  for (const double value : values) require(std::isfinite(value), name, value, "finite");
}

void check_matrix(const Matrix& matrix, const char* name, Index rows, Index cols) {
  if (matrix.rows != rows || matrix.cols != cols || rows < 1 || cols < 1) {
    refuse(name, " must have shape (", rows, ", ", cols, "), got (", matrix.rows, ", ", matrix.cols,
           ").");
  }
  check_values(matrix.values, name, rows * cols);
}

void check_shapes(const FuzzyModel& model, Index k, Index d) {
  const Traits& traits = traits_of(model);
  const std::vector<Index>& sizes = model.columns.n_categories;
  if (const Index n_shares = std::accumulate(sizes.begin(), sizes.end(), Index{0})) {
    check_matrix(model.category_shares, "category_shares", k, n_shares);
  }
  if (traits.standardizes) {
    return check_values(model.feature_factors, "feature_factors", d);
  }
  check_matrix(model.whitening, "whitening", std::min(model.whitening.rows, d), d);
  if (!traits.has_covariances) return;
  check_matrix(model.covariances, "covariances", k, d * d);
  require(std::isfinite(model.log_volume), "log_volume", model.log_volume, "finite");
  require(model.max_condition >= 1, "max_condition", model.max_condition, "at least 1");
  if (!traits.likelihood) return;
  check_values(model.priors, "priors", k);
  for (const double prior : model.priors) require_positive("priors", prior);
}

}  // namespace

void require_positive(const char* name, double value) {
  require(std::isfinite(value) && value > 0, name, value, "a finite, positive number");
}

void check_options(const FuzzyOptions& options) {
  require(options.n_clusters >= 1, "n_clusters", options.n_clusters, "at least 1");
  const double m = options.m.value_or(2);
  require(std::isfinite(m) && m >= 1, "m", m, "a finite number of at least 1, or 'auto'");
  const int n_init = options.n_init.value_or(1);
  require(n_init >= 1 && n_init <= 1'000'000, "n_init", n_init, "from 1 to 1000000, or 'auto'");
  require(options.max_iter >= 1, "max_iter", options.max_iter, "at least 1");
  require_non_negative("tol", options.tol);
}

void check_rule(const Rule& rule) {
  require(std::isfinite(rule.m) && rule.m >= 1, "m", rule.m, "a finite number of at least 1");
  require_non_negative("The noise cost", rule.noise_cost);
  require(rule.crispness >= 0 && rule.crispness < 1, "crispness", rule.crispness,
          "at least 0 and below 1");
  require_non_negative("a", rule.a);
  require_non_negative("b", rule.b);
  if (rule.a + rule.b == 0) refuse("a and b must not both be 0.");
  require(std::isfinite(rule.typicality_exponent) && rule.typicality_exponent > 1,
          "typicality_exponent", rule.typicality_exponent, "a finite number above 1");
  for (const double scale : rule.scales) require_positive("scales", scale);
}

void check_columns(const FuzzyModel& model, Index d) {
  const auto& [n_categories, ordered, weights] = model.columns;
  const Traits& traits = traits_of(model);
  if (!traits.has_categories && !(n_categories.empty() && ordered.empty() && weights.empty())) {
    refuse(weights.empty() ? "Categories" : "column_weights", " have no meaning with ", traits.name,
           ". They belong to metric='mixed'.");
  }
  if (!weights.empty()) {
    check_values(weights, "column_weights", d);
    for (const double weight : weights) {
      require(weight >= 0 && weight <= kGreatestColumnWeight, "column_weights", weight,
              "from 0 to 1e12");
    }
    if (as_eigen(weights).maxCoeff() == 0) refuse("column_weights must not all be 0.");
  }
  if (!n_categories.empty() && static_cast<Index>(n_categories.size()) != d) {
    refuse("n_categories must hold ", d, " values, got ", n_categories.size(), ".");
  }
  Index room = std::numeric_limits<std::int32_t>::max();
  for (const Index size : n_categories) {
    require(size >= 0 && size < room, "n_categories", size, "at least 0, and below 2^31 in all");
    room -= size;
  }
  for (const Index f : ordered) {
    require(f >= 0 && f < static_cast<Index>(n_categories.size()) && n_categories[f] > 0,
            "An ordered column", f, "a column of categories");
  }
}

void check_kernel(const FuzzyModel& model) {
  require_positive("gamma", model.gamma);
  require(model.degree >= 1 && model.degree <= 100, "degree", model.degree, "from 1 to 100");
  require_non_negative("coef0", model.coef0);
  if (model.kernel == Kernel::callable && !model.kernel_function) {
    refuse("Kernel::callable needs a kernel_function.");
  }
}

void check_centers(const Matrix& centers, const char* name, Index k, Index d,
                   const FuzzyModel& model) {
  check_matrix(centers, name, k, d);
  const Traits& traits = traits_of(model);
  const double least = as_eigen(centers).minCoeff();
  if ((traits.domain == Domain::positive && least <= 0) ||
      (traits.domain == Domain::non_negative && least < 0)) {
    refuse(name, " must be positive for ", traits.name, ", got ", least, ".");
  }
}

void check_model(const FuzzyModel& model, Index d) {
  const Index k = model.n_clusters();
  if (k < 1) refuse("The model has no clusters: fit it, or fill in its centers.");
  if (model.n_features() != d) {
    refuse("X has ", d, " features, but the model was fitted with ", model.n_features(), ".");
  }
  check_rule(model);
  check_columns(model, d);
  const bool tempered = model.rule == RuleKind::entropy || model.rule == RuleKind::gath_geva;
  if (tempered) require_positive("temperature", model.temperature);
  const bool typical =
      model.rule >= RuleKind::possibilistic_1993 && model.rule <= RuleKind::possibilistic_fuzzy;
  check_values(model.scales, "scales", typical ? k : 0);
  if (typical && has_noise(model))
    refuse("A possibilistic model cannot also have a noise cluster.");
  for (std::size_t j = 0; j < model.merged_into.size(); ++j) {
    const Index first = model.merged_into[j];
    require(static_cast<Index>(model.merged_into.size()) == k && first >= 0 && first <= Index(j),
            "merged_into", first, "the same or an earlier cluster, for each cluster");
  }

  const Traits& traits = traits_of(model);
  if (!traits.has_landmarks) {
    check_centers(model.centers, "centers", k, d, model);
    if (traits.uses_moments()) check_shapes(model, k, d);
    if (!model.landmarks.empty()) refuse("Only kernel and dissimilarity models have landmarks.");
    return;
  }
  if (traits.has_kernel) check_kernel(model);
  if (!traits.precomputed) check_matrix(model.landmarks, "landmarks", model.landmarks.rows, d);
  if (traits.precomputed && !(model.centers.empty() && model.landmarks.empty())) {
    refuse("A model of a precomputed matrix has neither centers nor landmarks.");
  }
  check_matrix(model.coefficients, "coefficients", k,
               traits.precomputed ? d : model.landmarks.rows);
  check_values(model.constants, "constants", k);
  require_non_negative("spread", model.spread);
}

}  // namespace softroot::fuzzy
