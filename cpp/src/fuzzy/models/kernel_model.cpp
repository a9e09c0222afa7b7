// Kernel fuzzy c-means: its default gamma, and the choice between the exact fit and landmarks.
#include <algorithm>
#include <cmath>

#include "fuzzy/data/frame.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/geometries/landmarks.hpp"
#include "fuzzy/models/checks.hpp"
#include "fuzzy/models/options.hpp"
#include "fuzzy/models/square_matrix.hpp"
#include "runtime/checks.hpp"

namespace softroot {
namespace fuzzy {
namespace {

constexpr Index kLargestExactKernel = 2000;
constexpr Index kDefaultLandmarks = 500;

double median_squared_distance(const Points& points) {
  const Matrix rows = gather(points.dense, sample_rows(points, 400));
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

FuzzyFit solve_on_landmarks(const Points& points, const ColumnStats& stats, FitSpec spec,
                            const KernelOptions& options, Executor& executor) {
  const Index most = options.n_landmarks.value_or(kDefaultLandmarks);
  const std::vector<Index> rows = sample_rows(points, std::max(2 * most, 2 * kDefaultLandmarks));
  const Matrix candidates = gather(points.dense, rows);
  const Matrix weights = points.weights ? gather(points.weights, rows) : Matrix();
  require_square_memory(candidates.rows, 12, spec.model);
  spec.model.landmarks = candidates;
  Frame frame = choose_frame(stats, spec.model, traits_of(spec.model), 1);
  frame.has_empty_rows = false;
  const RowMajor gram = compare_with_landmarks(
      {spec.model, traits_of(spec.model), frame, Points(candidates), executor});
  spec.model.landmarks = gather(candidates, choose_landmarks(gram, most, executor));
  if (seeks_groups(spec.model, options)) {
    const Points sample(candidates, points.weights ? MatrixView(weights) : MatrixView());
    spec.groups = {sample, separated_groups(gram, sample.weights, options.n_clusters, executor)};
  }
  return solve(points, stats, spec, options, executor);
}

}  // namespace
}  // namespace fuzzy

using namespace fuzzy;

FuzzyFit fit(const Data& data, const KernelOptions& options, const Destination& out) {
  FitSpec spec = spec_for(options);
  FuzzyModel& model = spec.model;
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
  if (options.kernel == Kernel::linear) return fit_spec(data, spec, options, out);

  require_array(data, "A kernel model", "chooses landmarks among all the points");
  model.kind = ModelKind::kernel;
  const Points& points = data.points();
  if (traits_of(model).precomputed) {
    if (options.n_landmarks)
      refuse("n_landmarks=", n_landmarks, " has no meaning with kernel='precomputed'.");
    return fit_precomputed(points, spec, options, out);
  }

  Executor executor(options.run);
  const ColumnStats stats = stats_for_fit(data, model, options, executor);
  if (!options.gamma && options.kernel != Kernel::callable) {
    model.gamma =
        1 / (options.kernel == Kernel::rbf ? median_squared_distance(points) : points.cols());
    check_kernel(model);
  }
  const bool exact = points.rows() <= options.n_landmarks.value_or(kLargestExactKernel);
  FuzzyFit fit = exact ? solve_from_features(points, stats, spec, options, executor)
                       : solve_on_landmarks(points, stats, spec, options, executor);
  finish(fit, data, stats, options, out, executor);
  return fit;
}

}  // namespace softroot
