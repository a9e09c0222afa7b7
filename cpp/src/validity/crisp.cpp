// The indices of hard partitions.
#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/checks.hpp"
#include "runtime/dtypes.hpp"
#include "runtime/infinity.hpp"
#include "runtime/memory.hpp"
#include "softroot/validity.hpp"
#include "validity/tiles.hpp"

namespace softroot::validity {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

using Labels = std::vector<std::int32_t>;

// Each cluster's number of points, of which at least two must be positive.
std::vector<double> cluster_sizes(const Labels& labels, Index n) {
  if (static_cast<Index>(labels.size()) != n) {
    refuse("labels must hold one label for each of the ", n, " points, got ", labels.size(), ".");
  }
  std::vector<double> sizes;
  for (const std::int32_t label : labels) {
    if (label < 0) continue;
    require(label < std::max<Index>(n, 1 << 16), "Each label", label, "below the number of points");
    if (label >= static_cast<Index>(sizes.size())) sizes.resize(label + 1);
    ++sizes[label];
  }
  const auto n_used = sizes.size() - std::count(sizes.begin(), sizes.end(), 0.0);
  require(n_used >= 2, "The number of clusters that hold points", n_used, "at least 2");
  return sizes;
}

// A power of two that brings the labelled points' cells to at most 1, so that squares stay finite.
double safe_scale(const MatrixView& points, const Labels& labels, bool allow_nan) {
  require(points.cols >= 1, "The number of features", points.cols, "at least 1");
  double largest = 0;
  visit(points, [&](auto* data) {
    for (Index i = 0; i < points.rows; ++i) {
      for (Index f = 0; labels[i] >= 0 && f < points.cols; ++f) {
        const auto x = static_cast<double>(data[i * points.row_stride + f * points.col_stride]);
        if (std::abs(x) <= largest || (allow_nan && std::isnan(x))) continue;
        if (!std::isfinite(x))
          refuse("X must be finite, but row ", i, ", column ", f, " is ", x, ".");
        largest = std::abs(x);
      }
    }
  });
  return largest > 0 ? std::ldexp(1.0, -std::max(std::ilogb(largest) + 1, -1000)) : 1;
}

// From a point's summed distances to each cluster, and the numbers of other points in those sums.
template <class Sum, class Count>
double silhouette_of(Index own, Index k, const Sum& sum, const Count& count) {
  double nearest = kInfinity;
  for (Index j = 0; j < k; ++j) {
    if (j != own && count(j) > 0) nearest = std::min(nearest, sum(j) / count(j));
  }
  if (count(own) == 0 || nearest == kInfinity) return 0;
  const double within = sum(own) / count(own);
  return within == nearest ? 0 : (nearest - within) / std::max(nearest, within);
}

// Visits each pair once, on points that are sorted by cluster.
class PairScan {
 public:
  PairScan(Matrix points, Labels labels, Index k, const PairOptions& options)
      : options_(options),
        n_(points.rows),
        k_(k),
        labels_(std::move(labels)),
        points_(std::move(points)),
        sums_(options.silhouettes ? tiles_for(n_) * k : 0),
        least_(tiles_for(n_), kInfinity),
        greatest_(tiles_for(n_)) {}

  // Round r holds the pairs of tiles whose numbers sum to r. So no tile is in two tasks at once,
  // and each of its sums grows in one order.
  void run(Executor& executor, bool threaded) {
    const Index n_tiles = tiles_for(n_);
    std::vector<std::vector<TileRow>> masks(executor.n_threads());
    for (Index round = 0; round < n_tiles; ++round) {
      const auto task = [&](Index tile, int worker) {
        const Index other = (round + n_tiles - tile) % n_tiles;
        if (tile <= other) compare(tile, other, masks[worker]);
      };
      executor.for_each(n_tiles, task, threaded);
    }
  }

  double& sum(Index point, Index cluster) {
    return lanes(sums_[point / kTile * k_ + cluster])[point % kTile];
  }
  double least_between() const { return *std::min_element(least_.begin(), least_.end()); }
  double greatest_within() const { return *std::max_element(greatest_.begin(), greatest_.end()); }

 private:
  void compare(Index tile, Index other, std::vector<TileRow>& masks) {
    const int count = count_in(tile, n_);
    const std::int32_t* labels = &labels_[tile * kTile];
    const Index n_masks = labels[count - 1] - labels[0] + 1;
    const bool both_ways = options_.silhouettes && tile != other;
    if (both_ways) {
      masks.assign(n_masks, TileRow{});
      for (int i = 0; i < count; ++i) lanes(masks[labels[i] - labels[0]])[i] = 1;
    }
    const CostKernel cost = options_.metric == PairMetric::manhattan ? kernels_.absolute_distances
                                                                     : kernels_.squared_distances;
    TileRow rows[kBatch], least, greatest;
    double mirrored[kTile * kBatch];
    const Index end = other * kTile + count_in(other, n_);
    for (Index first = other * kTile, stop; first < end; first = stop) {
      const std::int32_t label = labels_[first];
      stop = std::upper_bound(&labels_[first], labels_.data() + end, label) - labels_.data();
      const bool within = label >= labels[0] && label <= labels[count - 1];
      kernels_.fill(kInfinity, count, least);
      kernels_.fill(0, count, greatest);
      for (Index point = first; point < stop; point += kBatch) {
        const Index size = std::min<Index>(kBatch, stop - point);
        points_.compare(cost, tile, point, size, rows);
        for (TileRow* row = rows; row < rows + size; ++row) {
          if (options_.extremes) {
            if (within) kernels_.maximum(greatest, *row, count, greatest);
            if (!within || n_masks > 1) kernels_.minimum(least, *row, count, least);
          }
          if (!options_.silhouettes) continue;
          if (options_.metric == PairMetric::euclidean) kernels_.square_root(*row, count, *row);
          TileRow& sums = sums_[tile * k_ + label];
          kernels_.add_scaled(sums, 1, *row, count, sums);
        }
        if (!both_ways) continue;
        std::fill_n(mirrored, n_masks * size, 0);
        kernels_.add_moments(masks.data(), n_masks, rows, size, count, mirrored);
        for (Index c = 0; c < n_masks; ++c) {
          for (Index j = 0; j < size; ++j) sum(point + j, labels[0] + c) += mirrored[c * size + j];
        }
      }
      if (options_.extremes) keep_extremes(tile, label, least, greatest);
    }
  }

  void keep_extremes(Index tile, std::int32_t label, const TileRow& least,
                     const TileRow& greatest) {
    double low = least_[tile], high = greatest_[tile];
    for (int i = 0; i < count_in(tile, n_); ++i) {
      if (labels_[tile * kTile + i] == label) {
        high = std::max(high, lanes(greatest)[i]);
      } else {
        low = std::min(low, lanes(least)[i]);
      }
    }
    least_[tile] = low;
    greatest_[tile] = high;
  }

  const Kernels& kernels_ = kernels_for(Dtype::f64);
  const PairOptions& options_;
  Index n_, k_;
  Labels labels_;  // Ascending, with no gaps.
  PackedPoints points_;
  std::vector<TileRow> sums_;
  std::vector<double> least_, greatest_;  // For each tile; squared for the Euclidean metric.
};

}  // namespace

PairIndices pair_indices(const MatrixView& points, const Labels& labels,
                         const PairOptions& options) {
  std::vector<double> sizes = cluster_sizes(labels, points.rows);
  const double scale = safe_scale(points, labels, false);
  std::vector<Index> next_place;
  Labels sorted_labels;
  for (std::size_t j = 0; j < sizes.size(); ++j) {
    next_place.push_back(sorted_labels.size());
    const std::int32_t rank = sorted_labels.empty() ? 0 : sorted_labels.back() + 1;
    sorted_labels.insert(sorted_labels.end(), static_cast<std::size_t>(sizes[j]), rank);
  }
  sizes.erase(std::remove(sizes.begin(), sizes.end(), 0.0), sizes.end());
  const Index n = sorted_labels.size(), d = points.cols, k = sizes.size();
  const double bytes = 8.0 * (n + kTile) * (2 * d + (options.silhouettes ? k : 0));
  if (bytes > 1e8) {
    require_memory(bytes, text("Comparing ", n, " points in ", k, " clusters"), "Use a sample.");
  }

  Matrix sorted(n, d);
  std::vector<Index> origins(n);
  visit(points, [&](auto* data) {
    for (Index i = 0; i < points.rows; ++i) {
      if (labels[i] < 0) continue;
      const Index place = next_place[labels[i]]++;
      origins[place] = i;
      for (Index f = 0; f < d; ++f) {
        sorted(place, f) = scale * data[i * points.row_stride + f * points.col_stride];
      }
    }
  });
  Executor executor(options.run);
  PairScan scan(std::move(sorted), sorted_labels, k, options);
  // A round ends in a barrier, which is dear when another library's idle threads hold a core.
  scan.run(executor, 1.0 * n * n * (d + 16) > 3e8);

  PairIndices found;
  if (options.extremes) {
    const double root = options.metric == PairMetric::euclidean ? 0.5 : 1;
    found.least_between = std::pow(scan.least_between(), root);
    found.greatest_within = std::pow(scan.greatest_within(), root);
  }
  if (!options.silhouettes) return found;
  found.silhouettes.assign(points.rows, kNan);
  for (Index i = 0; i < n; ++i) {
    const Index own = sorted_labels[i];
    found.silhouettes[origins[i]] = silhouette_of(
        own, k, [&](Index j) { return scan.sum(i, j); },
        [&](Index j) { return sizes[j] - (j == own); });
  }
  return found;
}

PairIndices pair_indices_of_rows(const MatrixView& distances, Index first_row, const Labels& labels,
                                 const RunOptions& run) {
  const Index n = distances.cols, n_rows = distances.rows;
  const std::vector<double> sizes = cluster_sizes(labels, n);
  const Index k = sizes.size();
  require(n_rows >= 1 && first_row >= 0 && first_row + n_rows <= n, "The last row",
          first_row + n_rows, "within the square matrix");
  std::vector<double> silhouettes(n_rows, kNan), least(n_rows, kInfinity), greatest(n_rows);

  const auto judge_row = [&](auto* data, Index row) {
    const Index i = first_row + row, own = labels[i];
    if (own < 0) return;
    struct Tally {
      double sum = 0, least = kInfinity, greatest = 0;
    };
    std::vector<Tally> tallies(k);
    std::vector<double> counts = sizes;
    for (Index l = 0; l < n; ++l) {
      if (labels[l] < 0) continue;
      const auto x =
          static_cast<double>(data[row * distances.row_stride + l * distances.col_stride]);
      if (l == i || std::isnan(x)) {
        --counts[labels[l]];
        continue;
      }
      if (x < 0 || x == kInfinity) {
        refuse("Distances must be finite and non-negative, but that of rows ", i, " and ", l,
               " is ", x, ".");
      }
      Tally& tally = tallies[labels[l]];
      tally = {tally.sum + x, std::min(tally.least, x), std::max(tally.greatest, x)};
    }
    silhouettes[row] = silhouette_of(
        own, k, [&](Index j) { return tallies[j].sum; }, [&](Index j) { return counts[j]; });
    greatest[row] = tallies[own].greatest;
    for (Index j = 0; j < k; ++j) {
      if (j != own) least[row] = std::min(least[row], tallies[j].least);
    }
  };
  constexpr Index kRowsInTask = 16;
  const auto task = [&](Index block, int) {
    for (Index row = block * kRowsInTask; row < std::min(n_rows, (block + 1) * kRowsInTask);
         ++row) {
      visit(distances, [&](auto* data) { judge_row(data, row); });
    }
  };
  Executor(run).for_each((n_rows + kRowsInTask - 1) / kRowsInTask, task, n * n_rows > 100'000);
  return {std::move(silhouettes), *std::min_element(least.begin(), least.end()),
          *std::max_element(greatest.begin(), greatest.end())};
}

double davies_bouldin(const MatrixView& points, const Labels& labels, const RunOptions& run) {
  const std::vector<double> sizes = cluster_sizes(labels, points.rows);
  const Index n = points.rows, d = points.cols, k = sizes.size();
  const double scale = safe_scale(points, labels, true);
  Executor executor(run);
  // Sums body(cluster, cell, sums) over the labelled points; cell(f) is the point's feature f.
  const auto sum_points = [&](Index size, const auto& body) {
    return sum_tiles(n, d, size, executor, [&](Index first, Index end, double* sums) {
      visit(points, [&](auto* data) {
        for (Index i = first * kTile; i < std::min(n, end * kTile); ++i) {
          const auto* row = data + i * points.row_stride;
          const auto cell = [&](Index f) { return scale * row[f * points.col_stride]; };
          if (labels[i] >= 0) body(labels[i], cell, sums);
        }
      });
    });
  };
  const auto distance = [d](const auto& cell, const double* center) {
    double total = 0, n_shared = 0;
    for (Index f = 0; f < d; ++f) {
      const double gap = cell(f) - center[f];
      if (!std::isnan(gap)) total += gap * gap, ++n_shared;
    }
    return std::sqrt(total * d / n_shared);
  };

  auto means = sum_points(2 * k * d, [&](Index j, const auto& cell, double* sums) {
    for (Index f = 0; f < d; ++f) {
      if (!std::isnan(cell(f))) sums[j * d + f] += cell(f), ++sums[(k + j) * d + f];
    }
  });
  for (Index i = 0; i < k * d; ++i) means[i] /= means[k * d + i];
  const auto spreads = sum_points(k, [&](Index j, const auto& cell, double* sums) {
    sums[j] += distance(cell, &means[j * d]) / sizes[j];
  });

  double total = 0, n_used = 0;
  for (Index j = 0; j < k; ++j) {
    if (sizes[j] == 0) continue;
    executor.checkpoint();
    double worst = 0;
    for (Index l = 0; l < k; ++l) {
      if (l == j || sizes[l] == 0) continue;
      const double gap = distance([&](Index f) { return means[j * d + f]; }, &means[l * d]);
      worst = std::max(worst, gap == 0 ? kInfinity : (spreads[j] + spreads[l]) / gap);
    }
    total += worst;
    ++n_used;
  }
  return total / n_used;
}

}  // namespace softroot::validity
