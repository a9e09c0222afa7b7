#include "fuzzy/search/sample.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "fuzzy/pass/rule.hpp"
#include "runtime/dtypes.hpp"

namespace softroot::fuzzy {

std::optional<OwnedPoints> histogram_of(const Points& points, const ColumnStats& stats,
                                        Executor& executor) {
  const double least = stats.least[0], range = stats.greatest[0] - least;
  const Index n = points.rows();
  if (points.dense.cols != 1 || points.heights || !(range < 65536 && 4 * range + 1000 < n))
    return {};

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

Index sample_size(Index n_clusters, Index n_features, bool sparse) {
  // A centre in many dimensions takes many rows to place; with many clusters, time limits that.
  const double each = sparse ? 1000 : 64 * std::clamp(std::sqrt(n_features), 4.0, 16.0);
  const double wanted = std::min(each * n_clusters, std::max(20'000.0, 64.0 * n_clusters));
  return static_cast<Index>(std::max(wanted, 2000.0));
}

OwnedPoints spread_sample(const Points& points, Index size) {
  OwnedPoints sample(points.cols());
  scatter_over_rows(points.rows(), [&](Index row) {
    if (size > 0 && counts(points, row)) {
      sample.append(points, row, points.weights ? cell(points.weights, row) : 1);
      --size;
    }
    return size > 0;
  });
  return sample;
}

OwnedPoints draw_sample(const PassSource& rows, const ColumnStats& stats, Index size) {
  const Geometry& geometry = rows.geometry();
  const Prototypes central = geometry.prepare(geometry.from_centers(as_eigen(stats.typical)));
  if (stats.n_rows <= 2 * size) return rows.sample(central, {1e30, 0});
  const Sums sums = rows.sums(central, power_rule(1));
  const double weight = sums.masses()[0], cost = sums.objective();
  // A Gath-Geva cost can be negative, and then says nothing about distance.
  const bool by_cost = cost > 0 && !geometry.traits.likelihood;
  return rows.sample(central, by_cost ? SamplingRates{size / weight / 2, size / cost / 2}
                                      : SamplingRates{size / weight, 0});
}

}  // namespace softroot::fuzzy
