#include "fuzzy/spatial/flicm.hpp"

#include <algorithm>
#include <numeric>

#include "fuzzy/assign.hpp"
#include "fuzzy/driver.hpp"
#include "fuzzy/ordering.hpp"
#include "fuzzy/spatial/coupling.hpp"
#include "fuzzy/spatial/output.hpp"
#include "runtime/checks.hpp"
#include "runtime/memory.hpp"

namespace softroot::fuzzy::spatial {
namespace {

Frame frame_for(const FuzzyModel& model, const Points& points, Executor& executor) {
  const Survey found(survey(points, needs_of(model), executor), points.cols());
  return choose_frame(found, model, model.n_clusters());
}

// Rows for the driver, whose every pass is also a sweep over the memberships. All points read the
// sweep before. Threads take bands of tiles and update them in place, except near a band's ends:
// another thread reads those tiles, so they alternate between two homes.
class Sweeps final : public Rows {
 public:
  Sweeps(const SpatialModel& model, const Neighborhood& neighborhood, const Points& points,
         Executor& executor)
      : k_(model.clusters.n_clusters()),
        tol_(model.tol),
        frame_(frame_for(model.clusters, points, executor)),
        table_(points, model.clusters, frame_, executor),
        kernels_(table_.kernels()),
        rule_(rescaled(model.clusters, 1 / table_.geometry().cost_unit)),
        coupling_(neighborhood, *model.alpha),
        n_bands_(
            std::min(table_.n_blocks(k_),
                     2 * std::clamp<Index>(coupling_.size / (64 * coupling_.lag + 1), 1, 32))) {
    find_homes();
    const Prototypes start = geometry().from_model();
    table_.for_each_tile(k_, table_.n_blocks(k_), [&](Index, const Tile& tile, Cursor& cursor) {
      Row* rows = cursor.costs(tile, start, is_absolute(rule_));
      to_memberships(kernels_, rule_, rows, k_, tile.count);
      std::copy_n(rows, k_, kept(tile));
    });
  }

  const Geometry& geometry() const override { return table_.geometry(); }

  Sums sums(const Prototypes& prototypes, const Rule&, bool) const override {
    const Index size = Sums::moments_at(k_) + geometry().n_moments(k_);
    // A column for each band, ending in its largest change and in room that keeps threads apart.
    Eigen::MatrixXd bands = Eigen::MatrixXd::Zero(size + 256, n_bands_);
    sweep(prototypes, [&](Index band, const Tile& tile, Cursor& cursor, Row* rows) {
      double *sums = bands.col(band).data(), &change = sums[size];
      Row* g = cursor.area(1);
      std::copy_n(rows, k_, g);
      sums[0] += to_weights(kernels_, rule_, g, k_, *tile.weight, tile.count, nullptr);
      if (is_absolute(rule_)) cursor.scale_up_partial(tile, g, k_);
      kernels_.add_totals(g, k_, tile.count, sums + 1);
      geometry().add_moments(tile, prototypes, g, sums + Sums::moments_at(k_), cursor.scratch());
      to_memberships(kernels_, rule_, rows, k_, tile.count);
      if (change >= tol_) return;
      change =
          std::max(change, kernels_.largest_change(kept(tile), rows, k_, *tile.weight, tile.count));
    });
    change_ = bands.row(size).maxCoeff();
    Sums total;
    total.k = k_;
    total.values = to_vector(bands.topRows(size).rowwise().sum());
    return total;
  }

  // Over the last sweep.
  double change(const Prototypes&, const Prototypes&, const Rule&, double, Index&) const override {
    return change_;
  }

  OwnedPoints sample(const Prototypes& central, SamplingRates rates) const override {
    return table_.sample(central, rates);
  }

  Descent move_centers(int max_iter) const {
    Descent descent = descend(*this, table_, rule_, starting_at(geometry().from_model().state),
                              {max_iter, tol_, false});
    for (double& sum : descent.history) sum = sum / frame_.weight_scale * geometry().cost_unit;
    return descent;
  }

  void hold_centers(const Prototypes& prototypes, int max_iter) const {
    for (int done = 0; done < max_iter && (done == 0 || change_ >= tol_); ++done) {
      sums(prototypes, rule_, false);
      table_.executor().advance();
    }
  }

  // A last sweep, into the caller's arrays. Cluster j of the output is order[j].
  double write(const Prototypes& prototypes, const std::vector<Index>& order,
               const SpatialDestination& out) {
    sweep(prototypes, [](Index, const Tile&, Cursor&, Row*) {});
    const auto costs_of = [&](const Tile& tile, Cursor& cursor) {
      for (Index j = 0; j < k_; ++j) cursor.area(0)[j] = kept(tile)[order[j]];
      return cursor.area(0);
    };
    return assign(table_, costs_of, for_points(coupling_.pixels, k_, out, table_.executor()));
  }

 private:
  Index first_tile(Index band) const { return table_.n_tiles() * band / n_bands_; }

  void find_homes() {
    const Index n_tiles = table_.n_tiles(), tile_size = kernels_.tile_size;
    homes_[0].resize(n_tiles);
    std::iota(homes_[0].begin(), homes_[0].end(), 0);
    homes_[1] = homes_[0];
    Index n_homes = n_tiles;
    for (Index band = 1; band < n_bands_; ++band) {
      const Index seam = first_tile(band) * tile_size;
      const Index first = coupling_.point_from(coupling_.slot_of(seam) - coupling_.lag);
      const Index end = coupling_.point_from(coupling_.slot_of(seam - 1) + coupling_.lag + 1);
      for (Index t = first / tile_size; t * tile_size < end; ++t) {
        if (homes_[1][t] == t) homes_[1][t] = n_homes++;
      }
    }
    require_memory(1.0 * n_homes * k_ * sizeof(Row),
                   text("FLICM on ", table_.points().rows(), " points and ", k_, " clusters"),
                   "The other methods keep no memberships while they iterate.");
    memory_ = Buffer(n_homes * k_ * sizeof(Row));
  }

  // What the last sweep left for the tile, or where this one leaves its own.
  Row* kept(const Tile& tile, bool next = false) const {
    return memory_.data<Row>() + homes_[odd_ != next][tile.first / kernels_.tile_size] * k_;
  }

  // (1 - u)^m D
  const Row* passed_on(const Tile& tile, Cursor& cursor, const Prototypes& prototypes) const {
    if (tile.first + tile.count < table_.points().rows()) {
      kernels_.prefetch(kept(tile) + k_, k_ * sizeof(Row), k_);
    }
    Row *costs = cursor.costs(tile, prototypes, is_absolute(rule_)), &rest = *cursor.area(1);
    for (Index j = 0; j < k_; ++j) {
      kernels_.affine(kept(tile)[j], -1, 1, tile.count, rest);
      if (rule_.m == 2) {
        kernels_.multiply(rest, rest, tile.count, rest);
      } else {
        kernels_.absolute(rest, tile.count, rest);  // Rounding can put u just above 1.
        kernels_.power(rest, rule_.m, tile.count, rest);
      }
      kernels_.multiply(costs[j], rest, tile.count, costs[j]);
    }
    return costs;
  }

  // Gives body(band, tile, cursor, rows) the tile's full costs, and keeps what it makes of them.
  template <class Body>
  void sweep(const Prototypes& prototypes, const Body& body) const {
    table_.executor().for_each(n_bands_, [&](Index band, int) {
      Cursor cursor(table_, k_), ahead(table_, k_);
      Window window(coupling_, kernels_, k_, first_tile(band) * kernels_.tile_size,
                    [&](Index t) { return passed_on(ahead.read(t), ahead, prototypes); });
      for (Index t = first_tile(band); t < first_tile(band + 1); ++t) {
        const Tile tile = cursor.read(t);
        Row* rows = cursor.costs(tile, prototypes, is_absolute(rule_));
        window.add_neighbors(tile, rows);
        body(band, tile, cursor, rows);
        std::copy_n(rows, k_, kept(tile, true));
        if (t % 64 == 63) table_.executor().checkpoint();
      }
    });
    odd_ = !odd_;
  }

  Index k_;
  double tol_;
  Frame frame_;
  Table table_;
  const Kernels& kernels_;
  Rule rule_;
  Coupling coupling_;
  Index n_bands_;
  std::vector<Index> homes_[2];
  Buffer memory_;
  mutable bool odd_ = false;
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
  Sweeps sweeps(model, neighborhood, points, executor);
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
  Sweeps sweeps(model, neighborhood, points, executor);
  const Prototypes prototypes = sweeps.geometry().from_model();
  executor.begin_stage("FLICM", model.max_iter);
  sweeps.hold_centers(prototypes, model.max_iter);
  return sweeps.write(prototypes, as_they_are(prototypes.size()), out);
}

}  // namespace softroot::fuzzy::spatial
