#include "threeway/similarities.hpp"

#include <algorithm>
#include <limits>

#include "runtime/checks.hpp"
#include "runtime/infinity.hpp"

namespace softroot {
namespace {

bool has_many_cells(Index n_subjects, Index n_objects) {
  return n_subjects * n_objects * n_objects > 200'000;
}

void check_view(ProximityView view) {
  require(view.n_subjects >= 1, "The number of subjects", view.n_subjects, "at least 1");
  require(view.n_objects >= 2, "The number of objects", view.n_objects, "at least 2");
  if (!view.values) refuse("The proximities must not be a null pointer.");
}

std::optional<ProximityCell> asymmetry_of(ProximityView view, Index h) {
  const Index n = view.n_objects;
  const double* values = view.values + h * n * n;
  double low = kInfinity, high = -kInfinity;
  for (Index i = 0; i < n; ++i) {
    for (Index l = 0; l < n; ++l) {
      if (l == i || !std::isfinite(values[i * n + l])) continue;
      low = std::min(low, values[i * n + l]);
      high = std::max(high, values[i * n + l]);
    }
  }
  // Wide enough for correlations computed in single precision.
  const double rounding = 1e-6 * (high - low) + 1e-15 * std::max(high, -low);
  constexpr Index kTile = 32;
  for (Index first = 0; first < n; first += kTile) {
    for (Index l = first + 1; l < n; ++l) {
      for (Index i = first; i < std::min(l, first + kTile); ++i) {
        const double upper = values[i * n + l], lower = values[l * n + i];
        if (upper == lower || std::abs(upper - lower) <= rounding) continue;
        if (!std::isnan(upper) || !std::isnan(lower)) return ProximityCell{h, i, l};
      }
    }
  }
  return std::nullopt;
}

std::optional<ProximityCell> first_asymmetry(ProximityView view, Executor& executor) {
  check_view(view);
  std::vector<std::optional<ProximityCell>> found(view.n_subjects);
  executor.for_each(
      view.n_subjects, [&](Index h, int) { found[h] = asymmetry_of(view, h); },
      has_many_cells(view.n_subjects, view.n_objects));
  for (const auto& cell : found) {
    if (cell) return cell;
  }
  return std::nullopt;
}

struct Extent {
  double low = kInfinity;
  double high = -kInfinity;
  Index cells = 0;
};

// Finds the subject's centre and which cells are in use.
Extent extent_of(threeway::Matrix& matrix, Index h) {
  Extent extent;
  double first = 0, sum = 0;
  matrix.judged.assign(matrix.n_objects, false);
  matrix.for_each_cell([&](Index i, Index l, double value, double share) {
    if (!(std::abs(value) <= 1e290)) {
      refuse("Proximities must be finite (NaN marks a missing cell) and at most 1e290 in size, ",
             "but subject ", h, " has ", value, " for objects ", l, " and ", i, ".");
    }
    if (extent.cells++ == 0) first = value;
    extent.low = std::min(extent.low, value);
    extent.high = std::max(extent.high, value);
    sum += share * (value - first);
    matrix.pairs += share;
    matrix.judged[i] = matrix.judged[l] = true;
  });
  const Index n = matrix.n_objects;
  matrix.complete = extent.cells == n * (n - 1) / 2 + (matrix.diagonal ? n : 0);
  if (extent.cells > 0) matrix.centre = first + sum / matrix.pairs;
  return extent;
}

}  // namespace

std::optional<ProximityCell> find_asymmetry(ProximityView data, const RunOptions& run) {
  Executor executor(run);
  return first_asymmetry(data, executor);
}

namespace threeway {

Similarities::Similarities(ProximityView view, Proximity proximity, bool diagonal,
                           Executor& executor)
    : n_subjects(view.n_subjects), n_objects(view.n_objects) {
  if (const auto cell = first_asymmetry(view, executor)) {
    refuse("Each subject's matrix must be symmetric, but subject ", cell->subject,
           " has two values for objects ", cell->row, " and ", cell->column,
           ". Average each matrix with its transpose if the order of a pair does not matter.");
  }
  const bool threaded = worth_threads();
  subjects.resize(n_subjects);
  std::vector<Extent> extents(n_subjects);
  const auto check_subject = [&](Index h, int) {
    subjects[h].values = view.values + h * n_objects * n_objects;
    subjects[h].n_objects = n_objects;
    subjects[h].diagonal = diagonal;
    extents[h] = extent_of(subjects[h], h);
  };
  executor.for_each(n_subjects, check_subject, threaded);

  double range = 0, largest = -kInfinity;
  for (const Extent& extent : extents) {
    range = std::max(range, extent.high - extent.low);
    largest = std::max(largest, extent.high);
    n_observed += extent.cells;
  }
  if (range == 0) range = 1;
  if (range < 1e-290) refuse("Proximities must span at least 1e-290, got ", range, ": rescale.");
  const double sign = proximity == Proximity::similarity ? 1 : -1;
  if (sign < 0 && n_observed > 0) offset = largest;

  // Squaring in units of the range cannot overflow or underflow.
  const auto sum_subject = [&](Index h, int) {
    double sum = 0, sum_of_squares = 0;
    subjects[h].for_each_cell([&, centre = subjects[h].centre, scale = sign / range](
                                  Index, Index, double value, double share) {
      const double centred = (value - centre) * scale;
      sum += share * centred;
      sum_of_squares += share * centred * centred;
    });
    subjects[h].sum = sum;
    subjects[h].squares = sum_of_squares;
  };
  executor.for_each(n_subjects, sum_subject, threaded);

  double total = 0;
  for (const Matrix& matrix : subjects) {
    total += matrix.squares;
    pairs += matrix.pairs;
  }
  const double deviation = total > 0 ? std::sqrt(total / pairs) : 1;
  unit = range * deviation;
  for (Index h = 0; h < n_subjects; ++h) {
    Matrix& matrix = subjects[h];
    matrix.scale = sign / unit;
    matrix.sum /= deviation;
    matrix.squares /= deviation * deviation;
    const double mean = raw_constant(h, 0) / unit;
    variation += matrix.squares;
    squares += matrix.squares + mean * (2 * matrix.sum + matrix.pairs * mean);
  }
  tolerance = 1e-11 * std::max(pairs, 1.0);
}

bool Similarities::worth_threads() const { return has_many_cells(n_subjects, n_objects); }

double Similarities::raw_constant(Index h, double constant) const {
  const Matrix& matrix = subjects[h];
  if (matrix.pairs == 0) return 0;
  return (matrix.scale > 0 ? matrix.centre : offset - matrix.centre) + constant * unit;
}

void Similarities::measure(const std::function<double(Index, Index, Index)>& fitted,
                           ThreeWayReport& report, Executor& executor) const {
  std::vector<double> errors(n_subjects);
  const auto measure_subject = [&](Index h, int) {
    double error = 0;
    subjects[h].for_each_cell([&](Index i, Index l, double, double share) {
      const double residual = subjects[h].at(i, l) - fitted(h, i, l);
      error += share * residual * residual;
    });
    errors[h] = error;
  };
  executor.for_each(n_subjects, measure_subject, worth_threads());

  double error = 0;
  report.subject_vaf.assign(n_subjects, std::numeric_limits<double>::quiet_NaN());
  for (Index h = 0; h < n_subjects; ++h) {
    error += errors[h];
    if (subjects[h].squares > 0) report.subject_vaf[h] = 1 - errors[h] / subjects[h].squares;
  }
  report.objective = report.loss = error / squares;
  report.vaf = 1 - error / variation;
  report.variance_share = variation / squares;
  report.n_observed = n_observed;
}

Similarities checked_data(ProximityView view, const ThreeWayOptions& options, Executor& executor) {
  if (!options.proximity) {
    refuse("proximity must be stated, because a wrong guess would give a plausible but wrong ",
           "answer: 'similarity' if large values mean alike, or 'dissimilarity' if they mean ",
           "different.");
  }
  require(options.n_clusters >= 1, "n_clusters", options.n_clusters, "at least 1");
  require(options.n_init.value_or(1) >= 1, "n_init", options.n_init.value_or(1), "at least 1");
  require(options.max_iter >= 0, "max_iter", options.max_iter, "at least 0");
  require(options.tol >= 0 && options.tol < kInfinity, "tol", options.tol, "finite and at least 0");
  Similarities data(view, *options.proximity, options.diagonal, executor);
  if (data.n_observed == 0) refuse("There is nothing to fit: every cell in use is missing.");
  if (data.variation == 0) {
    refuse("There is nothing to fit: each subject gave all pairs of objects the same value.");
  }
  return data;
}

}  // namespace threeway
}  // namespace softroot
