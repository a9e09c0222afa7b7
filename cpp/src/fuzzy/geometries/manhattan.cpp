// Manhattan distance. A centre is a weighted median in each column. The pass finds the weight below
// the old centre, and the update walks from there along the sorted column: a few steps, once the
// iteration settles, where a cumulative sum would take all of them.
#include <algorithm>
#include <cmath>
#include <mutex>

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/pass/geometry.hpp"
#include "runtime/dtypes.hpp"
#include "runtime/memory.hpp"

namespace softroot::fuzzy {
namespace {

class Manhattan final : public Geometry {
 public:
  explicit Manhattan(const GeometryContext& context)
      : Geometry(context), executor_(context.executor) {
    cost_unit = 1 / frame.scale[0];
    summable = smooth = false;
  }

  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea) const override {
    kernels.absolute_distances(tile.x, loaded_rows, prototypes.coefficients.data(), nullptr,
                               prototypes.size(), tile.count, out);
  }

  void add_moments(const Tile& tile, const Prototypes& prototypes, const TileRow* g,
                   double* moments, ScratchArea) const override {
    kernels.add_mass_below(tile.x, loaded_rows, prototypes.coefficients.data(), g,
                           prototypes.size(), tile.count, moments);
  }

  State update(const Sums& sums, const State& previous) const override {
    sort_columns();
    State next = previous;
    const auto update_column = [&](Index f, int) {
      for (Index j = 0; j < sums.k; ++j) {
        next(j, f) = median(columns_[f], sums.weights_of(j, kernels), rounded(previous(j, f)),
                            sums.moments(loaded_rows)(j, f), sums.masses()[j] / 2);
      }
    };
    executor_.for_each(loaded_rows, update_column, points.rows() > 20'000);
    return next;
  }

 private:
  using Column = std::vector<std::pair<double, Index>>;  // Values in the frame, and their rows.

  double rounded(double value) const {
    return frame.single_precision ? static_cast<float>(value) : value;
  }

  // The first value at which the cumulative weight reaches `half`.
  static double median(const Column& column, const MatrixView& weights, double old, double below,
                       double half) {
    return visit(weights, [&](auto* g) {
      auto at = std::lower_bound(column.begin(), column.end(), std::pair<double, Index>(old, 0));
      if (below >= half) {
        while (at != column.begin() && below >= half) below -= g[(--at)->second];
        return at->first;
      }
      for (double last = old;; ++at) {
        if (at == column.end()) return last;
        if (g[at->second] > 0) last = at->first;
        if ((below += g[at->second]) >= half) return last;
      }
    });
  }

  void sort_columns() const {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!columns_.empty()) return;
    require_memory(16.0 * points.rows() * loaded_rows, "Sorting the columns for metric='manhattan'",
                   "Fit a sample of the rows, or use metric='euclidean' with noise='auto'.");
    std::vector<Column> columns(loaded_rows);
    executor_.for_each(loaded_rows, [&](Index f, int) {
      columns[f].reserve(points.rows());
      for (Index i = 0; i < points.rows(); ++i) {
        const double half_gap = cell(points.dense, i, f) / 2 - frame.origin[f] / 2;
        if (!std::isnan(half_gap))
          columns[f].emplace_back(rounded(half_gap * 2 * frame.scale[f]), i);
      }
      Index n_compared = 0;
      std::sort(columns[f].begin(), columns[f].end(), [&](const auto& a, const auto& b) {
        if (++n_compared % (1 << 20) == 0) executor_.checkpoint();
        return a < b;
      });
    });
    columns_ = std::move(columns);
  }

  Executor& executor_;
  mutable std::mutex mutex_;
  mutable std::vector<Column> columns_;  // Sorted on first use: prediction never needs them.
};

}  // namespace

GeometryPointer make_manhattan(const GeometryContext& context) { return make<Manhattan>(context); }

}  // namespace softroot::fuzzy
