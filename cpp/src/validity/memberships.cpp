// The indices of fuzzy partitions.
#include <cmath>
#include <numeric>

#include "runtime/checks.hpp"
#include "runtime/dtypes.hpp"
#include "runtime/memory.hpp"
#include "softroot/validity.hpp"
#include "validity/tiles.hpp"

namespace softroot::validity {
namespace {

// Memberships that were rounded for printing may sum to a little more than 1.
constexpr double kLargestRowSum = 1.06;

// Reads memberships a tile at a time. Rows that are left out, and spare lanes, get the weight 0.
class MembershipTile {
 public:
  explicit MembershipTile(const MatrixView& memberships, const MatrixView& weights = {})
      : u(memberships.cols), memberships_(memberships), weights_(weights) {}

  void load(Index tile) {
    const Index k = memberships_.cols;
    first = tile * kTile;
    count = count_in(tile, memberships_.rows);
    kernels.load(memberships_, first, count, nullptr, nullptr, u.data());
    load_weights();

    TileRow n_observed, total, least, largest;
    kernels.fill_missing(u.data(), k, 0, count, n_observed, nullptr);
    total = least = largest = u[0];
    for (Index j = 1; j < k; ++j) {
      kernels.add_scaled(total, 1, u[j], count, total);
      kernels.minimum(least, u[j], count, least);
      kernels.maximum(largest, u[j], count, largest);
    }
    if (kernels.extent(least, count).least < 0 ||
        kernels.extent(total, count).greatest > kLargestRowSum) {
      refuse_row(least, total);
    }
    kernels.add_scaled(largest, 1, total, count, largest);
    if (kernels.extent(largest, count).least < 1 || kernels.extent(n_observed, count).least < k) {
      for (int i = 0; i < count; ++i) {
        if (lanes(largest)[i] < 1 || lanes(n_observed)[i] < k) lanes(weight)[i] = 0;
      }
    }
    kernels.clamp(total, 0.25, 2, count, total);  // No row that is kept sums to less than a half.
    kernels.reciprocal(total, count, total);
    for (TileRow& row : u) kernels.multiply(row, total, count, row);
  }

  const Kernels& kernels = kernels_for(Dtype::f64);
  std::vector<TileRow> u;
  TileRow weight;
  Index first = 0;
  int count = 0;

 private:
  void load_weights() {
    if (weights_) {
      kernels.load(weights_, first, count, nullptr, nullptr, &weight);
      const Extent extent = kernels.extent(weight, count);
      if (extent.has_nan || extent.least < 0 || std::isinf(extent.greatest)) {
        const double* w = lanes(weight);
        const auto i = std::find_if(w, w + count, [](double x) { return !(x >= 0) || x > 1e308; });
        refuse("sample_weight must be finite and non-negative, but row ", first + (i - w), " has ",
               *i, ".");
      }
    } else {
      kernels.fill(1, count, weight);
    }
    std::fill(lanes(weight) + count, lanes(weight) + kTile, 0);
  }

  void refuse_row(const TileRow& least, const TileRow& total) const {
    for (int i = 0; i < count; ++i) {
      if (lanes(least)[i] < 0) {
        refuse("memberships must not be negative, but row ", first + i, " holds ", lanes(least)[i],
               ".");
      }
      if (lanes(total)[i] > kLargestRowSum) {
        refuse("Each row of memberships must sum to at most 1, but row ", first + i, " sums to ",
               lanes(total)[i], ". The shape must be (n_samples, n_clusters), got (",
               memberships_.rows, ", ", memberships_.cols, "): is it transposed?");
      }
    }
  }

  MatrixView memberships_, weights_;
};

void check_memberships(const MatrixView& memberships) {
  if (!memberships || memberships.rows < 1 || memberships.cols < 1) {
    refuse("memberships must have at least one row and one column, got shape (", memberships.rows,
           ", ", memberships.cols, ").");
  }
}

// Where each of the PartitionSums lies in one array.
struct Layout {
  enum : Index { weight, squares, entropy, compactness, compactness_2, masses };
  Index k, d = 0;
  Index counts = masses + k, sizes = counts + k, costs = sizes + k;
  Index cost_squares = costs + k * k, cost_products = cost_squares + k * k;
  Index feature_sums = cost_products + k * k, feature_weights = feature_sums + d;
  Index end = feature_weights + d;
};

void add_fuzziness(const MembershipTile& tile, double* sums) {
  const Kernels& kernels = tile.kernels;
  kernels.add_totals(&tile.weight, 1, tile.count, sums + Layout::weight);
  TileRow terms[2], term;
  for (TileRow& row : terms) kernels.fill(0, tile.count, row);
  for (const TileRow& u : tile.u) {
    kernels.multiply(u, u, tile.count, term);
    kernels.add_scaled(terms[0], 1, term, tile.count, terms[0]);
    kernels.log(u, tile.count, term);
    kernels.multiply(u, term, tile.count, term);
    kernels.add_scaled(terms[1], -1, term, tile.count, terms[1]);
  }
  kernels.add_moments(&tile.weight, 1, terms, 2, tile.count, sums + Layout::squares);
}

// Up to here, vector products with a mask for each cluster beat a loop over the points.
constexpr Index kFewClusters = 12;

// `costs` has room for 2 k more rows.
void add_by_label(const MembershipTile& tile, const std::int32_t* labels, TileRow* costs,
                  double* sums) {
  const Kernels& kernels = tile.kernels;
  const Index k = tile.u.size();
  const int count = tile.count;
  const Layout at{k};
  TileRow *masks = costs + k, *terms = masks + k;
  for (Index j = 0; j < k; ++j) kernels.fill(0, count, masks[j]);
  for (int i = 0; i < count; ++i) lanes(masks[labels[i]])[i] = lanes(tile.weight)[i] > 0;
  kernels.add_totals(masks, k, count, sums + at.counts);
  for (Index j = 0; j < k; ++j) kernels.multiply(masks[j], tile.weight, count, masks[j]);
  kernels.add_totals(masks, k, count, sums + at.sizes);
  kernels.add_moments(masks, k, costs, k, count, sums + at.costs);
  for (Index j = 0; j < k; ++j) kernels.multiply(costs[j], costs[j], count, terms[j]);
  kernels.add_moments(masks, k, terms, k, count, sums + at.cost_squares);
  for (Index j = 0; j < k; ++j) kernels.multiply(masks[j], costs[j], count, terms[j]);
  kernels.add_moments(terms, k, costs, k, count, sums + at.cost_products);
}

void add_costs(const MembershipTile& tile, const ClusterDistances& distances, TileRow* costs,
               double* sums) {
  const Kernels& kernels = tile.kernels;
  const Index k = distances.values.cols;
  const int count = tile.count;
  const Layout at{k};
  TileRow term;
  kernels.load(distances.values, tile.first, count, nullptr, nullptr, costs);
  kernels.fill_missing(costs, k, 0, count, term, nullptr);
  for (Index j = 0; j < k; ++j) {
    kernels.affine(costs[j], 1 / distances.unit, 0, count, costs[j]);
    if (distances.squared) kernels.multiply(costs[j], costs[j], count, costs[j]);
    const auto weigh = [&](double exponent, double* compactness) {
      kernels.power(tile.u[j], exponent, count, term);
      kernels.multiply(term, tile.weight, count, term);
      kernels.add_moments(&term, 1, costs + j, 1, count, compactness);
    };
    if (distances.m != 2) weigh(2, sums + Layout::compactness_2);
    weigh(distances.m, sums + Layout::compactness);
    kernels.add_totals(&term, 1, count, sums + Layout::masses + j);
  }

  std::int32_t labels[kTile];
  kernels.argmax(tile.u.data(), k, count, labels);
  if (k <= kFewClusters) return add_by_label(tile, labels, costs, sums);
  for (int i = 0; i < count; ++i) {
    const double weight = lanes(tile.weight)[i];
    if (weight == 0) continue;
    const Index j = labels[i];
    const double own = lanes(costs[j])[i];
    sums[at.counts + j] += 1;
    sums[at.sizes + j] += weight;
    for (Index l = 0; l < k; ++l) {
      const double cost = lanes(costs[l])[i], weighted = weight * cost;
      sums[at.costs + j * k + l] += weighted;
      sums[at.cost_squares + j * k + l] += weighted * cost;
      sums[at.cost_products + j * k + l] += weighted * own;
    }
  }
}

// `x` has room for twice the features; `sums` holds their sums, and then their weights.
void add_points(const MembershipTile& tile, const MatrixView& points, TileRow* x, double* sums) {
  const Index d = points.cols;
  TileRow n_observed;
  tile.kernels.load(points, tile.first, tile.count, nullptr, nullptr, x);
  tile.kernels.fill_missing(x, d, 0, tile.count, n_observed, x + d);
  tile.kernels.add_moments(x, 2 * d, &tile.weight, 1, tile.count, sums);
}

// The rows that both partitions keep, rescaled.
std::pair<Matrix, Matrix> common_rows(const MatrixView& first, const MatrixView& second) {
  MembershipTile a(first), b(second);
  std::pair<Matrix, Matrix> kept{Matrix(0, first.cols), Matrix(0, second.cols)};
  for (Index tile = 0; tile < tiles_for(first.rows); ++tile) {
    a.load(tile);
    b.load(tile);
    for (int i = 0; i < a.count; ++i) {
      if (lanes(a.weight)[i] == 0 || lanes(b.weight)[i] == 0) continue;
      for (const TileRow& row : a.u) kept.first.values.push_back(lanes(row)[i]);
      for (const TileRow& row : b.u) kept.second.values.push_back(lanes(row)[i]);
      kept.second.rows = ++kept.first.rows;
    }
  }
  return kept;
}

}  // namespace

PartitionSums partition_sums(const MatrixView& memberships, const MatrixView& weights,
                             const ClusterDistances& distances, const RunOptions& run) {
  check_memberships(memberships);
  const Index n = memberships.rows, k = distances.values ? memberships.cols : 0;
  if (weights && (weights.rows != n || weights.cols != 1)) {
    refuse("sample_weight must hold one number for each of the ", n, " rows, got ", weights.rows,
           " x ", weights.cols, ".");
  }
  if (distances.values && (distances.values.rows != n || distances.values.cols != k)) {
    refuse("The distances must have the memberships' shape, (", n, ", ", k, "), got (",
           distances.values.rows, ", ", distances.values.cols, ").");
  }
  require(!distances.points || distances.points.rows == n, "The number of points",
          distances.points.rows, "that of the memberships");
  require(std::isfinite(distances.m) && distances.m >= 1, "m", distances.m,
          "a finite number of at least 1");
  require(std::isnormal(distances.unit) && distances.unit > 0, "unit", distances.unit, "positive");
  if (k > 1000) require_memory(48.0 * k * k, text("Judging ", k, " clusters"), "Use fewer.");

  Executor executor(run);
  const Layout at{k, distances.points ? distances.points.cols : 0};
  const auto sums =
      sum_tiles(n, memberships.cols, at.end, executor, [&](Index first, Index end, double* part) {
        MembershipTile tile(memberships, weights);
        std::vector<TileRow> costs(k <= kFewClusters ? 3 * k : k), x(2 * at.d);
        for (Index t = first; t < end; ++t) {
          if (t % 64 == 63) executor.checkpoint();
          tile.load(t);
          add_fuzziness(tile, part);
          if (distances.values) add_costs(tile, distances, costs.data(), part);
          if (at.d > 0) add_points(tile, distances.points, x.data(), part + at.feature_sums);
        }
      });
  const auto slice = [&](Index first, Index size) {
    return std::vector<double>(sums.begin() + first, sums.begin() + first + size);
  };
  return {sums[Layout::weight],
          sums[Layout::squares],
          sums[Layout::entropy],
          sums[Layout::compactness],
          sums[distances.m == 2 ? Layout::compactness : Layout::compactness_2],
          slice(Layout::masses, k),
          slice(at.counts, k),
          slice(at.sizes, k),
          Matrix(k, k, slice(at.costs, k * k)),
          Matrix(k, k, slice(at.cost_squares, k * k)),
          Matrix(k, k, slice(at.cost_products, k * k)),
          slice(at.feature_sums, at.d),
          slice(at.feature_weights, at.d)};
}

HardPartition harden(const MatrixView& memberships, const RunOptions& run) {
  check_memberships(memberships);
  const Index n = memberships.rows, k = memberships.cols;
  HardPartition hard{std::vector<std::int32_t>(n), std::vector<double>(n)};
  Executor executor(run);
  sum_tiles(n, k, 1, executor, [&](Index first, Index end, double*) {
    MembershipTile tile(memberships);
    const Kernels& kernels = tile.kernels;
    for (Index t = first; t < end; ++t) {
      if (t % 64 == 63) executor.checkpoint();
      tile.load(t);
      TileRow largest = tile.u[0], second, beaten;
      kernels.fill(0, tile.count, second);
      for (Index j = 1; j < k; ++j) {
        kernels.minimum(largest, tile.u[j], tile.count, beaten);
        kernels.maximum(second, beaten, tile.count, second);
        kernels.maximum(largest, tile.u[j], tile.count, largest);
      }
      kernels.argmax(tile.u.data(), k, tile.count, &hard.labels[tile.first]);
      for (int i = 0; i < tile.count; ++i) {
        const bool kept = lanes(tile.weight)[i] > 0;
        hard.margins[tile.first + i] = kept ? lanes(largest)[i] - lanes(second)[i] : 0;
        if (!kept) hard.labels[tile.first + i] = -1;
      }
    }
  });
  return hard;
}

double fuzzy_rand(const MatrixView& memberships, const MatrixView& others, const RunOptions& run) {
  check_memberships(memberships);
  check_memberships(others);
  if (memberships.rows != others.rows) {
    refuse("Both partitions must have the same rows, got ", memberships.rows, " and ", others.rows,
           ".");
  }
  require_memory(24.0 * others.rows * (memberships.cols + others.cols), "The fuzzy Rand index",
                 "Use a sample of the rows.");
  auto kept = common_rows(memberships, others);
  const Index n = kept.first.rows, n_tiles = tiles_for(n);
  require(n >= 2, "The number of rows that both partitions assign", n, "at least 2");
  const PackedPoints a(std::move(kept.first)), b(std::move(kept.second));
  const Kernels& kernels = kernels_for(Dtype::f64);

  Executor executor(run);
  std::vector<double> totals(n_tiles);
  const auto compare_tile = [&](Index tile, int) {
    const int count = count_in(tile, n);
    TileRow in_a[kBatch], in_b[kBatch], total;
    kernels.fill(0, count, total);
    for (Index other = tile; other < n_tiles; ++other) {
      executor.checkpoint();
      const Index end = other * kTile + count_in(other, n);
      for (Index first = other * kTile; first < end; first += kBatch) {
        const Index size = std::min<Index>(kBatch, end - first);
        a.compare(kernels.absolute_distances, tile, first, size, in_a);
        b.compare(kernels.absolute_distances, tile, first, size, in_b);
        for (Index j = 0; j < size; ++j) {
          kernels.add_scaled(in_a[j], -1, in_b[j], count, in_a[j]);
          kernels.absolute(in_a[j], count, in_a[j]);
          // Within a tile, each pair is met twice.
          kernels.add_scaled(total, other == tile ? 0.5 : 1, in_a[j], count, total);
        }
      }
    }
    totals[tile] = std::accumulate(lanes(total), lanes(total) + count, 0.0);
  };
  executor.for_each(n_tiles, compare_tile, n_tiles > 3);
  return 1 - std::accumulate(totals.begin(), totals.end(), 0.0) / (1.0 * n * (n - 1));
}

}  // namespace softroot::validity
