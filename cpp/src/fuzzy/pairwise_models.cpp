// Kernel, relational and medoid fits: building or checking their matrix, or choosing landmarks.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "fuzzy/checks.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/geometries/landmarks.hpp"
#include "fuzzy/models.hpp"
#include "fuzzy/owned_points.hpp"
#include "runtime/checks.hpp"
#include "runtime/dtypes.hpp"
#include "runtime/memory.hpp"
#include "runtime/random.hpp"

namespace softroot {
namespace fuzzy {
namespace {

constexpr Index kLargestExactKernel = 2000;
constexpr Index kDefaultLandmarks = 500;

// Up to `most` rows that have data and weight, in order. The choice does not depend on the seed.
std::vector<Index> usable_rows(const Points& points, Index most) {
  std::vector<Index> rows;
  Random random(0);
  for (Index i = 0, n_seen = 0; i < points.rows(); ++i) {
    if (!counts(points, i)) continue;
    if (n_seen++ < most) {
      rows.push_back(i);
    } else if (const Index slot = random.below(n_seen); slot < most) {
      rows[slot] = i;
    }
  }
  std::sort(rows.begin(), rows.end());
  return rows;
}

Matrix gather(const MatrixView& view, const std::vector<Index>& rows) {
  Matrix values(static_cast<Index>(rows.size()), view.cols);
  for (Index i = 0; i < values.rows; ++i) {
    for (Index f = 0; f < view.cols; ++f) values(i, f) = cell(view, rows[i], f);
  }
  return values;
}

void require_square_memory(Index n, Index element_size, const FuzzyModel& model) {
  require_memory(1.0 * element_size * n * n,
                 text("The ", n, " x ", n, " matrix between the points"),
                 model.kind == ModelKind::kernel
                     ? "Use KernelFuzzyCMeans on features, with n_landmarks=500."
                     : "Fit a sample and predict the rest, or use FuzzyCMeans or "
                       "FuzzyCMedoids(metric='sqeuclidean'), which need no such matrix.");
}

void check_square(const MatrixView& matrix, const Survey& survey, bool zero_diagonal,
                  Executor& executor) {
  const Index n = matrix.rows;
  const double size =
      std::max(as_eigen(survey.greatest).maxCoeff(), -as_eigen(survey.least).minCoeff());
  const double slack = size * (survey.single_precision ? 1e-4 : 1e-6);
  for (Index i = 0; i < n; ++i) {
    const double value = cell(matrix, i, i);
    if (zero_diagonal ? std::abs(value) <= slack : value >= 0) continue;
    refuse("X[", i, ", ", i, "] is ", value,
           zero_diagonal ? ", but dissimilarities must have a zero diagonal. For similarities S, "
                           "pass S.max() - S."
                         : ", but a kernel matrix must have a non-negative diagonal and no NaN.");
  }
  constexpr Index kSide = 32;
  executor.for_each(
      (n + kSide - 1) / kSide,
      [&](Index band, int) {
        visit(matrix, [&](auto* data) {
          const auto at = [&](Index i, Index l) {
            return static_cast<double>(data[i * matrix.row_stride + l * matrix.col_stride]);
          };
          for (Index l = band * kSide; l < n; ++l) {
            for (Index i = band * kSide; i < std::min(l, (band + 1) * kSide); ++i) {
              if (std::abs(at(i, l) - at(l, i)) <= slack) continue;
              refuse("A precomputed X must be symmetric, but X[", i, ", ", l, "] is ", at(i, l),
                     " and X[", l, ", ", i, "] is ", at(l, i),
                     ". If that is noise, pass (X + X.T) / 2.");
            }
          }
        });
      },
      n > 500);
}

MatrixView square_view(const Buffer& buffer, Index n, bool single) {
  return single ? MatrixView(buffer.data<float>(), n, n) : MatrixView(buffer.data<double>(), n, n);
}

bool seeks_groups(const FuzzyModel& model, const FuzzyOptions& options) {
  return model.kind == ModelKind::kernel && options.init == Init::k_means_plus_plus &&
         options.initial_centers.empty();
}

// The model is that of a precomputed matrix.
FuzzyFit solve_square(Points square, const Survey& survey, Recipe recipe,
                      const FuzzyOptions& options, Executor& executor) {
  const Index n = square.rows();
  recipe.model.kernel = Kernel::precomputed;
  recipe.model.dissimilarity = Dissimilarity::precomputed;
  recipe.model.landmarks = {};
  recipe.geometry = make_pairwise;
  const Frame frame = choose_frame(survey, recipe.model, options.n_clusters);
  MatrixView& matrix = square.dense;
  if (matrix.col_stride != 1) std::swap(matrix.row_stride, matrix.col_stride);  // It is symmetric.
  Buffer converted;
  if (matrix.col_stride != 1 ||
      matrix.dtype != (frame.single_precision ? Dtype::f32 : Dtype::f64)) {
    const Index element_size = frame.single_precision ? 4 : 8;
    require_square_memory(n, element_size, recipe.model);
    converted = Buffer(n * n * element_size);
    executor.for_each(
        n,
        [&](Index i, int) {
          const auto convert_row = [&](auto* out) {
            visit(rows_of(matrix, i, 1), [&](auto* in) {
              for (Index l = 0; l < n; ++l) out[i * n + l] = in[l * matrix.col_stride];
            });
          };
          frame.single_precision ? convert_row(converted.data<float>())
                                 : convert_row(converted.data<double>());
        },
        n > 500);
    matrix = square_view(converted, n, frame.single_precision);
  }
  square.heights = {};
  if (seeks_groups(recipe.model, options)) {
    recipe.groups = {square,
                     separated_groups(matrix, square.weights, options.n_clusters, executor)};
  }
  return solve(square, survey, recipe, options, executor);
}

FuzzyFit fit_precomputed(Points points, const Recipe& recipe, const FuzzyOptions& options,
                         const Destination& out) {
  const Index n = points.rows();
  if (points.cols() != n) {
    refuse("A precomputed X must be square, got shape (", n, ", ", points.cols(),
           "). scipy.spatial.distance.squareform expands condensed distances.");
  }
  const Matrix& starts = options.initial_centers;
  const auto is_row = [n](double value) {
    return value >= 0 && value < n && value == std::floor(value);
  };
  if (!starts.empty() && (starts.rows != options.n_clusters || starts.cols != 1 ||
                          !std::all_of(starts.values.begin(), starts.values.end(), is_row))) {
    refuse("With a precomputed X, an init array must hold ", options.n_clusters,
           " row numbers below ", n, ", one for each cluster.");
  }
  Executor executor(options.run);
  const Survey survey = survey_for_fit(points, recipe.model, options, executor);
  const bool is_kernel = recipe.model.kind == ModelKind::kernel;
  check_square(points.dense, survey, !is_kernel, executor);
  FuzzyFit fit = solve_square(points, survey, recipe, options, executor);

  std::vector<double> heights(n);
  for (Index i = 0; is_kernel && i < n; ++i) heights[i] = std::sqrt(cell(points.dense, i, i));
  points.heights = is_kernel ? MatrixView(heights.data(), n) : MatrixView();
  finish(fit, points, survey, options, out, executor);
  return fit;
}

// Given centres start at their nearest points.
Matrix nearest_rows(const Matrix& centers, const Matrix& points) {
  Matrix rows(centers.rows, 1);
  for (Index j = 0; j < centers.rows; ++j) {
    Index nearest = 0;
    (as_eigen(points).rowwise() - as_eigen(centers).row(j))
        .rowwise()
        .stableNorm()
        .minCoeff(&nearest);
    rows(j, 0) = static_cast<double>(nearest);
  }
  return rows;
}

// Builds the matrix between all usable points, which become the landmarks.
FuzzyFit solve_from_features(const Points& points, const Survey& survey, const Recipe& recipe,
                             FuzzyOptions options, Executor& executor) {
  const Index k = options.n_clusters;
  require_square_memory(points.rows(), survey.single_precision ? 4 : 8, recipe.model);
  const std::vector<Index> rows = usable_rows(points, points.rows());
  const auto n = static_cast<Index>(rows.size());
  FuzzyModel model = recipe.model;
  model.landmarks = gather(points.dense, rows);
  if (!options.initial_centers.empty()) {
    check_centers(options.initial_centers, "init", k, points.cols(), model);
    options.initial_centers = nearest_rows(options.initial_centers, model.landmarks);
  }

  Frame frame = choose_frame(survey, model, k);
  frame.has_empty_rows = false;
  const bool single = frame.single_precision;
  require_square_memory(n, single ? 4 : 8, model);
  const Buffer matrix(n * n * (single ? 4 : 8));
  compare_with_landmarks({model, frame, Points(model.landmarks), executor},
                         single ? Floats(matrix.data<float>()) : Floats(matrix.data<double>()));
  const Matrix weights = points.weights ? gather(points.weights, rows) : Matrix();
  const Points square(square_view(matrix, n, single),
                      points.weights ? MatrixView(weights) : MatrixView());
  const Survey square_survey(
      fuzzy::survey(square, {"the matrix between the points", nullptr}, executor), n);
  FuzzyFit fit = solve_square(square, square_survey, recipe, options, executor);

  FuzzyModel& fitted = fit.model;
  fitted.kernel = model.kernel;
  fitted.dissimilarity = model.dissimilarity;
  const RowMajor shares = as_eigen(fitted.coefficients).array().colwise() /
                          as_eigen(fitted.coefficients).rowwise().sum().array();
  fitted.centers = to_matrix(shares * as_eigen(model.landmarks));
  fitted.landmarks = std::move(model.landmarks);
  if (model.kind == ModelKind::medoids) {
    fitted.landmarks = fitted.centers;
    fitted.coefficients = to_matrix(RowMajor::Identity(k, k));
  }
  for (Index& medoid : fitted.medoids) medoid = rows[medoid];
  return fit;
}

double median_squared_distance(const Points& points) {
  const Matrix rows = gather(points.dense, usable_rows(points, 400));
  std::vector<double> distances;
  for (Index i = 0; i < rows.rows; ++i) {
    for (Index l = 0; l < i; ++l) {
      const double distance = (as_eigen(rows).row(i) - as_eigen(rows).row(l)).squaredNorm();
      if (distance > 0) distances.push_back(distance);
    }
  }
  if (distances.empty()) return 1;
  const auto middle = distances.begin() + distances.size() / 2;
  std::nth_element(distances.begin(), middle, distances.end());
  return *middle;
}

// Pivoted Cholesky: each landmark is the candidate worst explained by those before it. Stopping
// once all are explained keeps the landmarks' own matrix well conditioned.
std::vector<Index> choose_landmarks(const RowMajor& gram, Index most, Executor& executor) {
  const Index n = gram.rows();
  Eigen::VectorXd unexplained = gram.diagonal();
  const double negligible = 1e-7 * unexplained.mean();
  if (!(negligible > 0))
    refuse("kernel must be positive semi-definite and not zero, but K(x, x) averages ",
           unexplained.mean(), ".");
  const Kernels& kernels = kernels_for(Dtype::f64);
  RowMajor factor(n, std::min(most, n));
  std::vector<Index> chosen;
  for (Index pivot, r = 0; r < factor.cols() && unexplained.maxCoeff(&pivot) > negligible; ++r) {
    executor.checkpoint();
    Eigen::VectorXd known = Eigen::VectorXd::Zero(n);
    kernels.add_dots(factor.data(), factor.cols(), n, &factor(pivot, 0), 0, 1, r, known.data());
    const Eigen::VectorXd column =
        (gram.row(pivot).transpose() - known) / std::sqrt(unexplained[pivot]);
    factor.col(r) = column;
    unexplained -= column.cwiseAbs2();
    chosen.push_back(pivot);
  }
  if (unexplained.minCoeff() < -1e4 * negligible) {
    refuse("kernel must be positive semi-definite, but it gives a squared distance of ",
           unexplained.minCoeff(), ".");
  }
  return chosen;
}

FuzzyFit solve_on_landmarks(const Points& points, const Survey& survey, Recipe recipe,
                            const KernelOptions& options, Executor& executor) {
  const Index most = options.n_landmarks.value_or(kDefaultLandmarks);
  const std::vector<Index> rows = usable_rows(points, std::max(2 * most, 2 * kDefaultLandmarks));
  const Matrix candidates = gather(points.dense, rows);
  const Matrix weights = points.weights ? gather(points.weights, rows) : Matrix();
  require_square_memory(candidates.rows, 12, recipe.model);
  recipe.model.landmarks = candidates;
  Frame frame = choose_frame(survey, recipe.model, 1);
  frame.has_empty_rows = false;
  const RowMajor gram = compare_with_landmarks({recipe.model, frame, Points(candidates), executor});
  recipe.model.landmarks = gather(candidates, choose_landmarks(gram, most, executor));
  if (seeks_groups(recipe.model, options)) {
    const Points sample(candidates, points.weights ? MatrixView(weights) : MatrixView());
    recipe.groups = {sample, separated_groups(gram, sample.weights, options.n_clusters, executor)};
  }
  return solve(points, survey, recipe, options, executor);
}

FuzzyFit fit_dissimilarities(const Data& data, Recipe recipe, Dissimilarity metric,
                             const FuzzyOptions& options, const Destination& out) {
  require_array(data, "A relational or medoid model", "compares every pair of points");
  recipe.model.dissimilarity = metric;
  if (is_precomputed(recipe.model)) return fit_precomputed(data.points(), recipe, options, out);
  if (needs_of(recipe.model).make == make_nearest_point)
    return fit_recipe(data, recipe, options, out);
  Executor executor(options.run);
  const Survey survey = survey_for_fit(data, recipe.model, options, executor);
  FuzzyFit fit = solve_from_features(data.points(), survey, recipe, options, executor);
  finish(fit, data, survey, options, out, executor);
  return fit;
}

}  // namespace
}  // namespace fuzzy

using namespace fuzzy;

FuzzyFit fit(const Data& data, const KernelOptions& options, const Destination& out) {
  Recipe recipe = recipe_for(options);
  FuzzyModel& model = recipe.model;
  model.kernel = options.kernel;
  model.kernel_function = options.kernel_function;
  model.gamma = options.gamma.value_or(1);
  model.degree = options.degree;
  model.coef0 = options.coef0;
  check_kernel(model);
  if (options.gamma && options.kernel != Kernel::rbf && options.kernel != Kernel::polynomial) {
    refuse("gamma=", *options.gamma, " has no meaning with kernel='", name_of(options.kernel),
           "'.");
  }
  const int n_landmarks = options.n_landmarks.value_or(1);
  require(n_landmarks >= 1, "n_landmarks", n_landmarks, "at least 1, or 'auto'");
  // The linear kernel's feature space is the data's own.
  if (options.kernel == Kernel::linear) return fit_recipe(data, recipe, options, out);

  require_array(data, "A kernel model", "chooses landmarks among all the points");
  model.kind = ModelKind::kernel;
  const Points& points = data.points();
  if (is_precomputed(model)) {
    if (options.n_landmarks)
      refuse("n_landmarks=", n_landmarks, " has no meaning with kernel='precomputed'.");
    return fit_precomputed(points, recipe, options, out);
  }

  Executor executor(options.run);
  const Survey survey = survey_for_fit(data, model, options, executor);
  if (!options.gamma && options.kernel != Kernel::callable) {
    model.gamma =
        1 / (options.kernel == Kernel::rbf ? median_squared_distance(points) : points.cols());
    check_kernel(model);
  }
  const bool exact = points.rows() <= options.n_landmarks.value_or(kLargestExactKernel);
  FuzzyFit fit = exact ? solve_from_features(points, survey, recipe, options, executor)
                       : solve_on_landmarks(points, survey, recipe, options, executor);
  finish(fit, data, survey, options, out, executor);
  return fit;
}

FuzzyFit fit(const Data& data, const RelationalOptions& options, const Destination& out) {
  Recipe recipe = recipe_for(options);
  recipe.model.kind = ModelKind::relational;
  return fit_dissimilarities(data, recipe, options.metric, options, out);
}

FuzzyFit fit(const Data& data, const MedoidsOptions& options, const Destination& out) {
  Recipe recipe = recipe_for(options);
  recipe.model.kind = ModelKind::medoids;
  // At m = 2 a medoid's own membership of 1 outweighs the others and pins it in place.
  recipe.model.m = options.m.value_or(1.5);
  return fit_dissimilarities(data, recipe, options.metric, options, out);
}

}  // namespace softroot
