#include "fuzzy/spatial/flicm/flicm.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>
#include <utility>

#include "fuzzy/data/frame.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/models/ordering.hpp"
#include "fuzzy/pass/assign.hpp"
#include "fuzzy/solve/driver.hpp"
#include "fuzzy/spatial/flicm/membership_store.hpp"
#include "fuzzy/spatial/output.hpp"
#include "runtime/block_sum.hpp"

namespace softroot::fuzzy::spatial {
namespace {

Frame frame_for(const FuzzyModel& model, const Points& points, Executor& executor) {
  const ColumnStats found(measure_columns(points, traits_of(model), executor), points.cols());
  return choose_frame(found, model, traits_of(model), model.n_clusters());
}

// A source for the driver, whose every pass is also a sweep over the memberships. All points read
// the sweep before.
class Sweeps final : public PassSource {
 public:
  Sweeps(const SpatialModel& model, const Neighborhood& neighborhood, const Points& points,
         Floats room, Executor& executor)
      : k_(model.clusters.n_clusters()),
        tol_(model.tol),
        frame_(frame_for(model.clusters, points, executor)),
        data_({model.clusters, traits_of(model.clusters), frame_, points, executor}),
        kernels_(data_.kernels()),
        rule_(rescaled(model.clusters, 1 / data_.geometry().cost_unit)),
        fused_(rule_.m == 2 && !has_noise(rule_) && data_.geometry().traits.euclidean &&
               !frame_.has_partial_rows && !points.weights && k_ <= Flicm::kMostClusters &&
               points.cols() <= Flicm::kMostChannels && points.dtype() == kernels_.dtype),
        coupling_(neighborhood, *model.alpha),
        store_(coupling_, data_, k_, n_kept(), room),
        windows_(executor.n_threads()) {
    const Prototypes start = geometry().from_model();
    data_.for_each_tile(k_, data_.n_blocks(k_), [&](Index, const Tile& tile, Cursor& cursor) {
      TileRow* rows = cursor.costs(tile, start, is_absolute(rule_));
      to_memberships(kernels_, rule_, rows, k_, tile.count);
      std::copy_n(rows, n_kept(), store_.last(index_of(tile)));
    });
  }

  const Geometry& geometry() const override { return data_.geometry(); }

  Sums sums(const Prototypes& prototypes, const Rule&, bool) const override {
    std::vector<double> changes(store_.n_bands());
    const Index size = RunningSums::size(k_, geometry().n_moments(k_));
    std::vector<double> total = sweep(size, [&](Index band, Window& window, double* values) {
      const RunningSums sums(values, k_);
      changes[band] = fused_ ? update_fused(band, window, prototypes, sums)
                             : update(band, window, prototypes, sums);
    });
    change_ = *std::max_element(changes.begin(), changes.end());
    return {k_, std::move(total), {}};
  }

  // Over the last sweep.
  double change(const Prototypes&, const Prototypes&, const Rule&, double, Index&) const override {
    return change_;
  }

  Descent move_centers(int max_iter) const {
    Descent descent = descend(*this, data_, rule_, starting_at(geometry().from_model().state),
                              {max_iter, tol_, false});
    for (double& sum : descent.history) sum = sum / frame_.weight_scale * geometry().cost_unit;
    return descent;
  }

  void hold_centers(const Prototypes& prototypes, int max_iter) const {
    for (int done = 0; done < max_iter && (done == 0 || change_ >= tol_); ++done) {
      sums(prototypes, rule_, false);
      data_.executor().advance();
    }
  }

  // A last sweep, into the caller's arrays. Cluster j of the output is order[j].
  double write(const Prototypes& prototypes, const std::vector<Index>& order,
               const SpatialDestination& out) {
    const auto copy = [&](const Tile& tile, TileRow* rows, bool back) {
      const Index bytes = tile.count * kernels_.real_size;
      for (Index j = 0; j < k_; ++j) {
        std::byte* staging = store_.staging(index_of(tile)) + j * bytes;
        if (back) kernels_.fill(1, tile.count, rows[j]);  // For the spare lanes.
        std::memcpy(back ? rows[j].bytes : staging, back ? staging : rows[order[j]].bytes, bytes);
      }
      return rows;
    };
    sweep(0, [&](Index band, Window& window, double*) {
      for_full_costs(band, window, prototypes,
                     [&](const Tile& tile, Cursor&, TileRow* rows) { copy(tile, rows, false); });
    });
    const double objective = assign(
        data_,
        [&](const Tile& tile, Cursor& cursor) {
          return copy(tile, cursor.cost_area.take(rows_needed(k_)), true);
        },
        for_points(coupling_.pixels, out));
    write_surroundings(coupling_.pixels, k_, out, data_.executor());
    return objective;
  }

 private:
  Index n_kept() const { return fused_ ? k_ - 1 : k_; }
  Index index_of(const Tile& tile) const { return tile.first / kernels_.tile_size; }

  Flicm usual_form(const Prototypes& prototypes) const {
    return {data_.points().dense, frame_.origin.data(),           frame_.scale.data(),
            frame_.weight_scale,  prototypes.coefficients.data(), k_};
  }

  // What points pass on to their neighbours: (1 - u)^m D.
  Window::Values passed_on(const Prototypes& prototypes, Cursor& cursor) const {
    if (fused_) {
      return [this, flicm = usual_form(prototypes)](Index point, int count, auto... out) {
        const TileRow* memberships = store_.last(point / kernels_.tile_size);
        kernels_.flicm_pass_on(flicm, point, count, memberships, out...);
      };
    }
    return [&, held = Index{-1}](Index point, int count, std::byte* out, Index stride) mutable {
      const Index t = point / kernels_.tile_size, bytes = kernels_.real_size;
      TileRow *costs = cursor.cost_area.take(k_), &rest = cursor.spare_area[0];
      if (std::exchange(held, t) != t) {
        const Tile tile = cursor.read(t);
        cursor.costs(tile, prototypes, is_absolute(rule_));
        for (Index j = 0; j < k_; ++j) {
          kernels_.affine(store_.last(t)[j], -1, 1, tile.count, rest);
          kernels_.absolute(rest, tile.count, rest);  // Rounding can put u just above 1.
          kernels_.power(rest, rule_.m, tile.count, rest);
          kernels_.multiply(costs[j], rest, tile.count, costs[j]);
        }
      }
      for (Index j = 0; j < k_; ++j) {
        const std::byte* values = costs[j].bytes + point % kernels_.tile_size * bytes;
        std::memcpy(out + j * stride * bytes, values, count * bytes);
      }
    };
  }

  // Gives body(tile index, count, cursor) the tiles of a band, with the window ready for each.
  template <class Body>
  void for_tiles(Index band, Window& window, const Prototypes& prototypes, const Body& body) const {
    Cursor cursor(data_, k_), ahead(data_, k_);
    const Index first = store_.first_tile(band), end = store_.first_tile(band + 1);
    const Index size = kernels_.tile_size;
    window.start_at(first * size, passed_on(prototypes, ahead));
    std::fill_n(cursor.cost_area.take(k_), k_, TileRow{});
    for (Index t = first; t < end; ++t) {
      body(t, static_cast<int>(std::min(size, data_.points().rows() - t * size)), cursor);
      if (t % 64 == 63) data_.executor().checkpoint();
    }
  }

  // Gives body(tile, cursor, rows) each tile's costs with its neighbours' added.
  template <class Body>
  void for_full_costs(Index band, Window& window, const Prototypes& prototypes,
                      const Body& body) const {
    for_tiles(band, window, prototypes, [&](Index t, int count, Cursor& cursor) {
      const Tile tile = cursor.read(t);
      TileRow* rows = cursor.costs(tile, prototypes, is_absolute(rule_));
      window.add_neighbors(tile.first, count, rows);
      body(tile, cursor, rows);
    });
  }

  // Renews a band's memberships, adds to its sums, and returns its largest change.
  double update(Index band, Window& window, const Prototypes& prototypes,
                const RunningSums& sums) const {
    double change = 0;
    for_full_costs(band, window, prototypes, [&](const Tile& tile, Cursor& cursor, TileRow* g) {
      const Index t = index_of(tile);
      const int count = tile.count;
      TileRow* u = cursor.spare_area.take(rows_needed(k_));
      std::copy_n(g, k_, u);
      to_memberships(kernels_, rule_, u, k_, count);
      change =
          std::max(change, kernels_.largest_change(store_.last(t), u, k_, *tile.weight, count));
      std::copy_n(u, k_, store_.next(t));
      sums.objective += to_weights(kernels_, rule_, g, k_, *tile.weight, count, nullptr);
      if (is_absolute(rule_)) cursor.scale_up_partial(tile, g, k_);
      kernels_.add_totals(g, k_, count, sums.masses);
      geometry().add_moments(tile, prototypes, g, sums.moments, cursor.geometry_area);
    });
    return change;
  }

  double update_fused(Index band, Window& window, const Prototypes& prototypes,
                      const RunningSums& sums) const {
    const Flicm flicm = usual_form(prototypes);
    double change = 0;
    for_tiles(band, window, prototypes, [&](Index t, int count, Cursor& cursor) {
      const Index first = t * kernels_.tile_size;
      window.add_neighbors(first, count, cursor.cost_area.take(k_));
      change = std::max(change, kernels_.flicm_update(
                                    flicm, first, count, cursor.cost_area.take(k_), store_.last(t),
                                    store_.next(t), sums.objective, sums.masses, sums.moments));
    });
    return change;
  }

  // Runs body(band, window, sums) on every band, and returns the `size` sums.
  template <class Body>
  std::vector<double> sweep(Index size, const Body& body) const {
    std::vector<double> total = sum_blocks(data_.executor(), store_.n_bands(), size,
                                           [&](Index band, int worker, double* sums) {
                                             std::optional<Window>& window = windows_[worker];
                                             if (!window) window.emplace(coupling_, kernels_, k_);
                                             body(band, *window, sums);
                                           });
    store_.end_sweep();
    return total;
  }

  Index k_;
  double tol_;
  Frame frame_;
  TiledData data_;
  const Kernels& kernels_;
  Rule rule_;
  bool fused_;  // The usual form has kernels of its own, which infer the last membership.
  Coupling coupling_;
  mutable MembershipStore store_;
  mutable std::vector<std::optional<Window>> windows_;  // One for each thread.
  mutable double change_ = 0;
};

std::vector<Index> as_they_are(Index k) {
  std::vector<Index> order(k);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

}  // namespace

void fit_flicm(SpatialFit& fit, const Neighborhood& neighborhood, const Points& points, bool sort,
               const SpatialDestination& out, Executor& executor) {
  SpatialModel& model = fit.model;
  Sweeps sweeps(model, neighborhood, points, out.memberships, executor);
  const Geometry& geometry = sweeps.geometry();
  executor.begin_stage("FLICM", model.max_iter);
  Descent descent = sweeps.move_centers(model.max_iter);

  RowMajor centers = geometry.to_centers(descent.state);
  if (points.dtype() == Dtype::f32) centers = centers.cast<float>().cast<double>();
  const auto order = sort ? lexicographic_order(centers) : as_they_are(centers.rows());
  fit.report.objective = sweeps.write(geometry.prepare(descent.state), order, out);
  model.clusters.centers = to_matrix(centers(order, Eigen::all));
  fit.report.history = std::move(descent.history);
  fit.report.n_iter = descent.n_iter;
  fit.report.converged = descent.converged;
}

double apply_flicm(const SpatialModel& model, const Neighborhood& neighborhood,
                   const Points& points, const SpatialDestination& out, Executor& executor) {
  Sweeps sweeps(model, neighborhood, points, out.memberships, executor);
  const Prototypes prototypes = sweeps.geometry().from_model();
  executor.begin_stage("FLICM", model.max_iter);
  sweeps.hold_centers(prototypes, model.max_iter);
  return sweeps.write(prototypes, as_they_are(prototypes.size()), out);
}

}  // namespace softroot::fuzzy::spatial
