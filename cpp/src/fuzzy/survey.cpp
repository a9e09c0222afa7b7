#include "fuzzy/survey.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <unordered_set>

#include "runtime/checks.hpp"
#include "runtime/dtypes.hpp"
#include "runtime/random.hpp"

namespace softroot::fuzzy {
namespace {

using Domain = Needs::Domain;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A survey's maxima: these, then each column's greatest value, then minus its least.
enum Slot { kLargestWeight, kNotSingle, kSparse, kEmptyRows, kPartialRows, kColumns };

Tally blank_survey(Index d) {
  Tally tally;
  tally.maxima.assign(kColumns + 2 * d, -kInfinity);
  return tally;
}

void widen(Tally& tally, Index d, Index column, double least, double greatest) {
  double* maxima = tally.maxima.data() + kColumns + column;
  maxima[0] = std::max(maxima[0], greatest);
  maxima[d] = std::max(maxima[d], -least);
}

bool in_domain(double value, Domain domain) {
  if (domain == Domain::positive) return value > 0;
  return domain != Domain::non_negative || value >= 0;
}

void check_cell(double value, Index row, Index column, const Needs& needs) {
  const auto place = [&] { return text(" at row ", row, ", column ", column); };
  if (std::isinf(value)) {
    refuse("X holds infinity", place(), ". Values must be finite; NaN marks a missing cell.");
  }
  if (std::isnan(value) || in_domain(value, needs.domain)) return;
  if (needs.domain == Domain::positive) {
    refuse(needs.name, " needs positive values, but X holds ", value, place(),
           ". Add a small pseudo-count to counts, or take the exponential of logarithms. A shift "
           "changes the clusters, and min-max scaling creates zeros.");
  }
  refuse(needs.name, " needs non-negative values, but X holds ", value, place(),
         ". Take the exponential of logarithms, or use a metric that allows any sign.");
}

[[noreturn]] void refuse_zero_row(Index row, const Needs& needs) {
  refuse(needs.name, " needs rows with a direction, but row ", row,
         " of X is all zeros. Drop such rows, or use metric='euclidean'.");
}

[[noreturn]] void refuse_nan(Index row, Index column, const Needs& needs, bool sparse) {
  refuse("X holds NaN at row ", row, ", column ", column, ", and ",
         sparse ? "sparse input" : needs.name.c_str(),
         " cannot use part of a row. Impute or drop such rows, or use dense data with "
         "metric='euclidean' or 'seuclidean', which take missing cells.");
}

// The slow look that finds and names whatever the fast one noticed in a tile.
void inspect_rows(const MatrixView& x, Index first, Index count, const Needs& needs) {
  for (Index row = first; row < first + count; ++row) {
    Index n_missing = 0, n_zero = 0, missing_column = 0;
    for (Index f = x.cols - 1; f >= 0; --f) {
      const double value = cell(x, row, f);
      check_cell(value, row, f, needs);
      n_zero += value == 0;
      if (std::isnan(value)) ++n_missing, missing_column = f;
    }
    if (n_zero == x.cols && needs.domain == Domain::non_zero_rows) refuse_zero_row(row, needs);
    if (n_missing > 0 && n_missing < x.cols && !needs.allows_partial_rows) {
      refuse_nan(row, missing_column, needs, false);
    }
  }
}

// Returns whether the tile needs inspecting. `x` has two rows to spare.
bool survey_tile(const Kernels& kernels, Row* x, Index d, int count, const Needs& needs,
                 Tally& tally) {
  bool suspect = false, has_nan = false;
  for (Index f = 0; f < d; ++f) {
    const Extent extent = kernels.extent(x[f], count);
    widen(tally, d, f, extent.least, extent.greatest);
    has_nan |= extent.has_nan;
    suspect |= extent.least == -kInfinity || extent.greatest == kInfinity ||
               !in_domain(extent.least, needs.domain);
  }
  if (has_nan) {
    kernels.fill_missing(x, d, 1, count, x[d], nullptr);
    if (kernels.extent(x[d], count).least == 0) tally.maxima[kEmptyRows] = 1;
    // observed * (d - observed) is positive just for the partial rows.
    kernels.affine(x[d], -1, static_cast<double>(d), count, x[d + 1]);
    kernels.multiply(x[d], x[d + 1], count, x[d]);
    if (kernels.extent(x[d], count).greatest > 0) {
      tally.maxima[kPartialRows] = 1;
      suspect |= !needs.allows_partial_rows;
    }
  }
  if (needs.domain == Domain::non_zero_rows) {
    const std::vector<double> zeros(d);
    kernels.absolute_distances(x, d, zeros.data(), nullptr, 1, count, x + d);
    suspect |= kernels.extent(x[d], count).least == 0;
  }
  return suspect;
}

Tally survey_dense(const MatrixView& view, const Needs& needs, Executor& executor) {
  const Kernels& kernels = kernels_for(view.dtype);
  const Index d = view.cols, n_tiles = (view.rows + kernels.tile_size - 1) / kernels.tile_size;
  const Index n_blocks = std::clamp<Index>(view.rows * d / 50'000, 1, std::min<Index>(n_tiles, 64));
  std::vector<Tally> tallies(n_blocks, blank_survey(d));
  // Reported afterwards and in order, so that the message does not depend on the threads.
  std::vector<Index> suspects(n_blocks, -1);
  executor.for_each(n_blocks, [&](Index block, int) {
    const Scratch scratch((d + 2) * sizeof(Row));
    Tally tally = blank_survey(d);
    for (Index t = n_tiles * block / n_blocks; t < n_tiles * (block + 1) / n_blocks; ++t) {
      const Index first = t * kernels.tile_size;
      const auto count = static_cast<int>(std::min<Index>(kernels.tile_size, view.rows - first));
      kernels.load(view, first, count, nullptr, nullptr, scratch.data<Row>());
      if (survey_tile(kernels, scratch.data<Row>(), d, count, needs, tally)) {
        suspects[block] = first;
        break;
      }
      if (t % 256 == 255) executor.checkpoint();
    }
    tallies[block] = std::move(tally);
  });
  for (Index block = 0; block < n_blocks; ++block) {
    if (const Index first = suspects[block]; first >= 0) {
      inspect_rows(view, first, std::min<Index>(kernels.tile_size, view.rows - first), needs);
    }
    if (block > 0) tallies[0].merge(tallies[block]);
  }
  return std::move(tallies[0]);
}

Tally survey_sparse(const SparseView& x, const Needs& needs) {
  if (!needs.allows_sparse) {
    refuse(needs.name,
           " does not take sparse input. Use metric='euclidean' or 'cosine', or make "
           "X dense.");
  }
  const bool floating = x.values.dtype == Dtype::f32 || x.values.dtype == Dtype::f64;
  if (!floating || x.values.row_stride != 1) refuse("Sparse values must be adjacent floats.");
  double largest = 0;
  visit(x.values, [&](auto* values) {
    for (Index row = 0; row < x.rows; ++row) {
      const Index begin = x.row_starts[row], end = x.row_starts[row + 1];
      if (begin < 0 || end < begin || end > x.values.rows) {
        refuse("Sparse row ", row, " spans entries ", begin, " to ", end, " of ", x.values.rows,
               ".");
      }
      double row_largest = 0;
      for (Index at = begin; at < end; ++at) {
        const Index column = x.columns[at];
        const auto value = static_cast<double>(values[at]);
        if (column < 0 || column >= x.cols) {
          refuse("Sparse row ", row, " names column ", column, " of ", x.cols, ".");
        }
        if (std::isnan(value)) refuse_nan(row, column, needs, true);
        if (std::isinf(value)) check_cell(value, row, column, needs);
        row_largest = std::max(row_largest, std::abs(value));
      }
      if (row_largest == 0 && needs.domain == Domain::non_zero_rows) refuse_zero_row(row, needs);
      largest = std::max(largest, row_largest);
    }
  });
  Tally tally = blank_survey(x.cols);
  std::fill(tally.maxima.begin() + kColumns, tally.maxima.end(), largest);
  tally.maxima[kSparse] = 1;
  return tally;
}

// Returns the largest value.
double check_column(const MatrixView& column, const char* name, Index n_rows) {
  if (column.rows != n_rows || column.cols != 1) {
    refuse(name, " must hold one value for each of the ", n_rows, " rows of X, got shape (",
           column.rows, ", ", column.cols, ").");
  }
  return visit(column, [&](auto* data) {
    double largest = 0;
    for (Index i = 0; i < n_rows; ++i) {
      const auto value = static_cast<double>(data[i * column.row_stride]);
      if (!(value >= 0 && value < kInfinity)) {
        refuse(name, " must be finite and non-negative, got ", value, " at row ", i, ".");
      }
      largest = std::max(largest, value);
    }
    return largest;
  });
}

// The lower median of the values that are not NaN, or NaN.
double median_of(std::vector<double>& values) {
  values.erase(std::remove_if(values.begin(), values.end(), [](double v) { return std::isnan(v); }),
               values.end());
  if (values.empty()) return std::nan("");
  const auto middle = values.begin() + (values.size() - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

std::vector<double> column_medians(const MatrixView& x, const std::vector<Index>& rows) {
  std::vector<double> medians(x.cols), values;
  for (Index f = 0; f < x.cols; ++f) {
    values.clear();
    for (const Index row : rows) values.push_back(cell(x, row, f));
    medians[f] = median_of(values);
  }
  return medians;
}

std::vector<double> column_medians(const MatrixView& x) {
  std::vector<Index> rows(x.rows);
  std::iota(rows.begin(), rows.end(), 0);
  return column_medians(x, rows);
}

// A median, because a mean follows one wild value and then rounds away everything else.
std::vector<double> typical_row(const Points& points) {
  std::vector<Index> rows;
  Index n_tried = 0;
  scatter_over_rows(points.rows(), [&](Index row) {
    if (counts(points, row)) rows.push_back(row);
    return rows.size() < 15 && ++n_tried < 100'000;
  });
  return column_medians(points.dense, rows);
}

double scale_for(double reach) {
  return reach > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(reach), -1000, 1000)) : 1;
}

}  // namespace

Tally survey(const Points& points, const Needs& needs, Executor& executor) {
  const Index n = points.rows(), d = points.cols();
  if (n < 0 || d < 1 || (n > 0 && !points.dense && !points.sparse)) {
    refuse("X must have at least one column and point to its data, got shape (", n, ", ", d, ").");
  }
  if (n == 0) return {};
  Tally tally = points.sparse ? survey_sparse(points.sparse, needs)
                              : survey_dense(points.dense, needs, executor);
  tally.sums = {static_cast<double>(n)};
  tally.maxima[kNotSingle] = points.dtype() != Dtype::f32;
  tally.maxima[kLargestWeight] =
      points.weights ? check_column(points.weights, "sample_weight", n) : 1;
  if (points.heights) check_column(points.heights, "heights", n);
  if (points.dense) tally.rows = typical_row(points);
  return tally;
}

Survey::Survey(const Tally& tally, Index d)
    : least(d, kInfinity), greatest(d, -kInfinity), typical(d) {
  if (tally.sums.empty()) return;
  if (static_cast<Index>(tally.maxima.size()) != kColumns + 2 * d) {
    refuse("The source's blocks do not have the ", d, " columns that it declares.");
  }
  n_rows = static_cast<Index>(tally.sums[0]);
  largest_weight = tally.maxima[kLargestWeight];
  single_precision = tally.maxima[kNotSingle] <= 0;
  sparse = tally.maxima[kSparse] > 0;
  has_empty_rows = tally.maxima[kEmptyRows] > 0;
  has_partial_rows = tally.maxima[kPartialRows] > 0;
  const auto n_typical = static_cast<Index>(tally.rows.size()) / d;
  if (n_typical > 0) typical = column_medians(MatrixView(tally.rows.data(), n_typical, d));
  for (Index f = 0; f < d; ++f) {
    greatest[f] = tally.maxima[kColumns + f];
    least[f] = -tally.maxima[kColumns + d + f];
    if (std::isnan(typical[f])) typical[f] = least[f] <= greatest[f] ? least[f] : 0;
  }
}

Frame choose_frame(const Survey& survey, const FuzzyModel& model, Index n_clusters,
                   const Matrix& starts) {
  const Needs needs = needs_of(model);
  const auto d = static_cast<Index>(survey.least.size());
  const Matrix& anchors = model.landmarks.empty() ? model.centers : model.landmarks;
  Frame frame;
  frame.has_empty_rows = survey.has_empty_rows;
  frame.has_partial_rows = survey.has_partial_rows;
  frame.weight_scale = scale_for(survey.largest_weight);
  frame.origin.assign(d, 0);
  if (needs.centred && !survey.sparse) {
    frame.origin = anchors.empty() ? survey.typical : column_medians(anchors);
  }

  // Half of each column's greatest distance from the origin, which cannot overflow.
  std::vector<double> reach(d);
  for (Index f = 0; f < d; ++f) {
    double least = survey.least[f], greatest = survey.greatest[f];
    for (const Matrix* centers : {&anchors, &starts}) {
      for (Index j = 0; j < centers->rows; ++j) {
        least = std::min(least, (*centers)(j, f));
        greatest = std::max(greatest, (*centers)(j, f));
      }
    }
    reach[f] = std::max({greatest / 2 - frame.origin[f] / 2, frame.origin[f] / 2 - least / 2, 0.0});
    if (needs.domain == Domain::positive && least > 0) {
      frame.orders_of_magnitude =
          std::max(frame.orders_of_magnitude, std::log2(greatest) - std::log2(least));
    }
  }
  const double widest = *std::max_element(reach.begin(), reach.end());
  // Beside such a value, the squared differences of all the others would round to zero.
  const double usual = std::max(as_eigen(frame.origin).cwiseAbs().maxCoeff(), 1.0);
  if (needs.centred && !survey.sparse && widest > 1e160 * usual) {
    const auto f = std::max_element(reach.begin(), reach.end()) - reach.begin();
    refuse("Column ", f, " of X runs from ", survey.least[f], " to ", survey.greatest[f],
           ", though its usual values are near ", frame.origin[f],
           ". If the extreme marks missing "
           "data, replace it by NaN.");
  }
  bool moderate = frame.orders_of_magnitude < 40;
  for (Index f = 0; f < d; ++f) {
    const double own = needs.scaling == Needs::Scaling::each_feature ? reach[f] : widest;
    frame.scale.push_back(needs.scaling == Needs::Scaling::none ? 1 : scale_for(own));
    moderate &= own == 0 || (own > 0x1p-60 && own < 0x1p40);
  }

  // Float's range does not hold the squares of wild values, nor the weights k^-m of a large m.
  frame.single_precision = survey.single_precision && moderate && !needs.cancels &&
                           !survey.sparse && (model.m - 1) * std::log2(n_clusters) < 60;
  if (frame.single_precision) {
    for (double& value : frame.origin) value = static_cast<float>(value);
  }
  return frame;
}

void refuse_range() {
  refuse(
      "X spans too many orders of magnitude for this model's costs to be represented. Rescale "
      "it, and replace any huge no-data value by NaN.");
}

bool counts(const Points& points, Index row) {
  if (points.weights && cell(points.weights, row) == 0) return false;
  for (Index f = 0; f < points.dense.cols; ++f) {
    if (!std::isnan(cell(points.dense, row, f))) return true;
  }
  return static_cast<bool>(points.sparse);
}

Index count_distinct_rows(const Points& points, Index enough, Executor& executor) {
  const auto hash_of = [](double value, Index column) -> std::uint64_t {
    if (value == 0) return 0;
    std::uint64_t bits = 0;
    if (!std::isnan(value)) std::memcpy(&bits, &value, sizeof(bits));
    return Random(bits, column).bits();
  };
  std::unordered_set<std::uint64_t> seen;
  scatter_over_rows(points.rows(), [&](Index row) {
    if (row % 1024 == 1023) executor.checkpoint();
    if (!counts(points, row)) return true;
    std::uint64_t hash = 0;
    if (const SparseView& x = points.sparse) {
      for (Index at = x.row_starts[row]; at < x.row_starts[row + 1]; ++at) {
        hash += hash_of(cell(x.values, at), x.columns[at]);
      }
    }
    for (Index f = 0; f < points.dense.cols; ++f) hash += hash_of(cell(points.dense, row, f), f);
    seen.insert(hash);
    return static_cast<Index>(seen.size()) < enough;
  });
  return static_cast<Index>(seen.size());
}

}  // namespace softroot::fuzzy
