#include "fuzzy/data/duplicates.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "runtime/dtypes.hpp"

namespace softroot::fuzzy {

namespace {

// For one column of whole numbers in a narrow range, which is far quicker than hashing.
std::optional<OwnedPoints> histogram_of(const Points& points, const ColumnStats& stats,
                                        Executor& executor) {
  const double least = stats.least[0], range = stats.greatest[0] - least;
  const Index n = points.rows();
  if (points.dense.cols != 1 || !(range < 65536 && 4 * range + 1000 < n)) return {};

  const Index n_bins = static_cast<Index>(range) + 1,
              n_blocks = std::min<Index>(n / (16 * n_bins + 50'000) + 1, 64);
  Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(n_bins, n_blocks);
  std::atomic<bool> whole{true};
  executor.for_each(n_blocks, [&](Index block, int) {
    double* bins = weights.col(block).data();
    visit(points.dense, [&](auto* data) {
      for (Index i = n * block / n_blocks, end = n * (block + 1) / n_blocks; i < end; ++i) {
        const auto value = static_cast<double>(data[i * points.dense.row_stride]);
        if (std::isnan(value)) continue;
        const auto bin = static_cast<Index>(value - least);
        if (least + bin != value) return whole.store(false);
        bins[bin] += points.weights ? cell(points.weights, i) : 1;
      }
    });
  });
  if (!whole) return {};

  std::vector<double> flattened;
  for (Index bin = 0; bin < n_bins; ++bin) {
    const double weight = weights.row(bin).sum();
    if (weight > 0) flattened.insert(flattened.end(), {least + bin, weight, 0});
  }
  return OwnedPoints(1, std::move(flattened));
}

// Gives up once more than half of the rows are distinct, or hardly any of the first ones repeat.
std::optional<OwnedPoints> merge_by_hashing(const Points& points, Executor& executor) {
  constexpr Index kFirstRows = 1 << 15, kLeastRepeats = kFirstRows / 20;
  constexpr Index kMostRows = 1 << 20;  // Keeps the copy to some tens of megabytes.
  const MatrixView& x = points.dense;
  const Index d = x.cols, stride = d + 2;
  std::vector<double> distinct;  // As OwnedPoints keeps them.
  std::vector<std::int32_t> slots(1 << 12, -1);
  const auto find = [&](const double* row) -> std::int32_t& {
    std::uint64_t hash = 0;
    for (Index f = 0; f < d; ++f) {
      std::uint64_t bits;
      std::memcpy(&bits, row + f, sizeof(bits));
      hash = (hash ^ bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
      hash ^= hash >> 29;
    }
    for (;; ++hash) {
      std::int32_t& slot = slots[hash & (slots.size() - 1)];
      if (slot < 0 || std::equal(row, row + d, &distinct[slot * stride])) return slot;
    }
  };

  Index n = 0;
  const bool pays = visit(x, [&](auto* data) {
    std::vector<double> row(stride);
    for (Index i = 0; i < x.rows; ++i) {
      if (i % kFirstRows == 0) executor.checkpoint();
      if (n > std::min<Index>(x.rows / 2, kMostRows) || (i == kFirstRows && i - n < kLeastRepeats))
        return false;
      for (Index f = 0; f < d; ++f)
        row[f] = static_cast<double>(data[i * x.row_stride + f * x.col_stride]);
      if (std::isnan(row[0])) continue;
      std::int32_t& slot = find(row.data());
      if (slot < 0) {
        slot = static_cast<std::int32_t>(n++);
        distinct.insert(distinct.end(), row.begin(), row.end());
      }
      distinct[slot * stride + d] += points.weights ? cell(points.weights, i) : 1;
      if (2 * n < static_cast<Index>(slots.size())) continue;
      slots.assign(4 * slots.size(), -1);
      for (Index known = 0; known < n; ++known)
        find(&distinct[known * stride]) = static_cast<std::int32_t>(known);
    }
    return true;
  });
  return pays ? std::optional(OwnedPoints(d, std::move(distinct))) : std::nullopt;
}

}  // namespace

std::optional<OwnedPoints> merge_duplicates(const Points& points, const ColumnStats& stats, Index k,
                                            Executor& executor) {
  // Hashing a row takes as long as a whole fit spends on it for a dozen clusters, and rows of many
  // columns seldom repeat.
  constexpr Index kLeastClusters = 24, kMostColumns = 4, kLeastRows = 20'000;
  if (!points.dense || points.heights) return {};
  if (auto histogram = histogram_of(points, stats, executor)) return histogram;
  const bool may_pay =
      k >= kLeastClusters && points.cols() <= kMostColumns && points.rows() >= kLeastRows;
  if (!may_pay || stats.has_partial_rows) return {};
  return merge_by_hashing(points, executor);
}

}  // namespace softroot::fuzzy
