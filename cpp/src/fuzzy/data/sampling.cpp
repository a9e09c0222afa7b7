#include "fuzzy/data/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <unordered_set>

#include "runtime/checks.hpp"
#include "runtime/dtypes.hpp"
#include "runtime/random.hpp"

namespace softroot::fuzzy {
namespace {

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

}  // namespace

std::vector<double> column_medians(const MatrixView& x) {
  std::vector<Index> rows(x.rows);
  std::iota(rows.begin(), rows.end(), 0);
  return column_medians(x, rows);
}

std::vector<double> typical_row(const Points& points) {
  std::vector<Index> rows;
  Index n_tried = 0;
  scatter_over_rows(points.rows(), [&](Index row) {
    if (counts(points, row)) rows.push_back(row);
    return rows.size() < 15 && ++n_tried < 100'000;
  });
  return column_medians(points.dense, rows);
}

std::vector<double> typical_spreads(const Points& points) {
  constexpr Index kMostRows = 400;  // They place a standard deviation within about 4%.
  const MatrixView& x = points.dense;
  std::vector<Index> rows;
  rows.reserve(std::min(x.rows, kMostRows));
  scatter_over_rows(x.rows, [&](Index row) {
    if (!points.weights || cell(points.weights, row) > 0) rows.push_back(row);
    return static_cast<Index>(rows.size()) < kMostRows;
  });
  std::vector<double> spreads(x.cols);
  visit(x, [&](auto* data) {
    for (Index f = 0; f < x.cols; ++f) {
      // About the first value, so that an offset does not cancel.
      double first = 0, n = 0, sum = 0, squares = 0;
      for (const Index row : rows) {
        const auto value = static_cast<double>(data[row * x.row_stride + f * x.col_stride]);
        if (std::isnan(value)) continue;
        if (n++ == 0) first = value;
        sum += value - first;
        squares += (value - first) * (value - first);
      }
      const double variance = (squares - sum * sum / n) / n;
      spreads[f] = variance > 0 && std::isfinite(variance) ? std::sqrt(variance) : 0;
    }
  });
  return spreads;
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

void require_distinct_rows(const Points& points, Index k, Executor& executor) {
  const Index n_distinct = count_distinct_rows(points, k, executor);
  if (n_distinct == k) return;
  refuse("n_clusters=", k, " needs at least ", k, " distinct rows, but X has only ", n_distinct,
         " with data and a positive weight.");
}

}  // namespace softroot::fuzzy
