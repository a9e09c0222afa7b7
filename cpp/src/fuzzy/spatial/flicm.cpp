#include "fuzzy/spatial/flicm.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

#include "fuzzy/assign.hpp"
#include "fuzzy/driver.hpp"
#include "fuzzy/ordering.hpp"
#include "fuzzy/spatial/output.hpp"
#include "runtime/checks.hpp"
#include "runtime/memory.hpp"

namespace softroot::fuzzy::spatial {
namespace {

// What each point passes on to its neighbours, as one zero-padded plane for each cluster.
class Planes {
 public:
  Planes(const Neighborhood& neighborhood, Index k, double alpha, const Kernels& kernels)
      : neighborhood_(neighborhood),
        pixels_(neighborhood.pixels),
        kernels_(kernels),
        k_(k),
        box_(neighborhood.is_graph() ? Box{{}, pixels_.shape}
                                     : neighborhood.with_halo(pixels_.bounds)),
        offsets_(neighborhood.offsets_in(box_)) {
    const Index bytes = (k * size_of(box_)) * kernels.real_size + sizeof(Row);
    require_memory(bytes + 1.0 * k * pixels_.n_points() * kernels.real_size,
                   text("FLICM on ", pixels_.n_points(), " pixels and ", k, " clusters"),
                   "The other methods keep no memberships while they iterate.");
    memory_ = Buffer(bytes);
    std::memset(memory_.data(), 0, bytes);
    for (const Neighbor& neighbor : neighborhood.stencil)
      weights_.push_back(alpha * neighbor.weight);
    std::vector<Neighbor> neighbors;
    for (Index row = 0; neighborhood.is_graph() && row < pixels_.shape[2]; ++row) {
      neighborhood.find({0, 0, row}, neighbors);
      for (const auto& [place, weight] : neighbors) {
        offsets_.push_back(place[2]);
        weights_.push_back(alpha * weight);
      }
      row_starts_.push_back(static_cast<Index>(offsets_.size()));
    }
    for (const Span& span : pixels_.spans) {
      span_offsets_.push_back(offset_in(box_, pixels_.place_of(span.pixel)));
    }
  }

  void store(const Tile& tile, const Row* rows) const {
    const Index size = kernels_.real_size;
    for_each_piece(tile, [&](Index lane, Index count, Index at) {
      for (Index j = 0; j < k_; ++j) {
        std::memcpy(plane(j) + at * size, rows[j].bytes + lane * size, count * size);
      }
    });
  }

  void add_neighbors(const Tile& tile, Row* rows) const {
    const Index size = kernels_.real_size;
    for_each_piece(tile, [&](Index lane, Index count, Index at) {
      for (Index j = 0; j < k_; ++j) {
        std::byte* out = rows[j].bytes + lane * size;
        if (neighborhood_.is_graph()) {
          add_from_graph(plane(j), at, count, out);
        } else {
          kernels_.add_stencil(plane(j) + at * size, offsets_.data(), weights_.data(),
                               static_cast<Index>(offsets_.size()), count, out);
        }
      }
    });
  }

 private:
  std::byte* plane(Index j) const {
    return memory_.data() + j * size_of(box_) * kernels_.real_size;
  }

  // Calls body(lane, count, offset in a plane) for the parts of spans that make up the tile.
  template <class Body>
  void for_each_piece(const Tile& tile, const Body& body) const {
    const Span* span = pixels_.span_of(tile.first);
    for (Index lane = 0; lane < tile.count; ++span) {
      const Index skipped = tile.first + lane - span->point;
      const Index count = std::min(span->count - skipped, tile.count - lane);
      body(lane, count, span_offsets_[span - pixels_.spans.data()] + skipped);
      lane += count;
    }
  }

  void add_from_graph(const std::byte* plane, Index first_row, Index count, std::byte* out) const {
    with_precision(kernels_.dtype == Dtype::f32, [&](auto real) {
      using Real = decltype(real);
      const auto* values = reinterpret_cast<const Real*>(plane);
      for (Index i = 0; i < count; ++i) {
        double sum = 0;
        for (Index e = row_starts_[first_row + i]; e < row_starts_[first_row + i + 1]; ++e) {
          sum += weights_[e] * values[offsets_[e]];
        }
        reinterpret_cast<Real*>(out)[i] += static_cast<Real>(sum);
      }
    });
  }

  const Neighborhood& neighborhood_;
  const Pixels& pixels_;
  const Kernels& kernels_;
  Index k_;
  Box box_;
  // The stencil, or the graph's compressed rows.
  std::vector<Index> offsets_, row_starts_{0};
  std::vector<double> weights_;
  std::vector<Index> span_offsets_;
  Buffer memory_;
};

// Rows for the driver, whose every pass is also a sweep over the memberships. All points read the
// sweep before, so the order of the tiles does not matter.
class Sweeps final : public Rows {
 public:
  Sweeps(const SpatialModel& model, const Neighborhood& neighborhood, const Points& points,
         Executor& executor)
      : k_(model.clusters.n_clusters()),
        frame_(
            choose_frame(Survey(survey(points, needs_of(model.clusters), executor), points.cols()),
                         model.clusters, k_)),
        table(points, model.clusters, frame_, executor),
        rule(rescaled(model.clusters, 1 / geometry().cost_unit)),
        pixels_(neighborhood.pixels),
        kernels_(table.kernels()),
        planes_(neighborhood, k_, *model.alpha, kernels_),
        memberships_(table.n_tiles() * k_ * sizeof(Row)) {
    const Prototypes start = geometry().from_model();
    for_each_tile([&](const Tile& tile, Cursor& cursor) {
      Row* rows = cursor.costs(tile, start, is_absolute(rule));
      to_memberships(kernels_, rule, rows, k_, tile.count);
      std::copy_n(rows, k_, memberships_of(tile));
    });
  }

  const Geometry& geometry() const override { return table.geometry(); }

  Sums sums(const Prototypes& prototypes, const Rule&, bool) const override {
    spread(prototypes);
    change_ = 0;
    return table.sums_with(prototypes, [&](const Tile& tile, Cursor& cursor, double* sums) {
      Row *costs = full_costs(tile, cursor, prototypes), *g = cursor.area(1);
      std::copy_n(costs, k_, g);
      sums[0] += to_weights(kernels_, rule, g, k_, *tile.weight, tile.count, nullptr);
      to_memberships(kernels_, rule, costs, k_, tile.count);
      Row* kept = memberships_of(tile);
      const double found = kernels_.largest_change(kept, costs, k_, *tile.weight, tile.count);
      for (double seen = change_; found > seen && !change_.compare_exchange_weak(seen, found);) {
      }
      std::copy_n(costs, k_, kept);
      if (is_absolute(rule)) cursor.scale_up_partial(tile, g, k_);
      return g;
    });
  }

  // Over the last sweep.
  double change(const Prototypes&, const Prototypes&, const Rule&, double, Index&) const override {
    return change_;
  }

  OwnedPoints sample(const Prototypes& central, SamplingRates rates) const override {
    return table.sample(central, rates);
  }

  double to_objective(double sum) const { return sum / frame_.weight_scale * geometry().cost_unit; }

  // A last sweep, into the caller's arrays. Cluster j of the output is order[j].
  double write(const Prototypes& prototypes, const std::vector<Index>& order,
               const SpatialDestination& out) {
    spread(prototypes);
    memberships_ = {};
    return assign(
        table,
        [&](const Tile& tile, Cursor& cursor) {
          const Row* costs = full_costs(tile, cursor, prototypes, 1);
          for (Index j = 0; j < k_; ++j) cursor.area(0)[j] = costs[order[j]];
          return cursor.area(0);
        },
        for_points(pixels_, k_, out, table.executor()));
  }

 private:
  Index k_;
  Frame frame_;

 public:
  const Table table;
  const Rule rule;

 private:
  template <class Body>
  void for_each_tile(const Body& body) const {
    table.for_each_tile(k_, table.n_blocks(k_),
                        [&](Index, const Tile& tile, Cursor& cursor) { body(tile, cursor); });
  }

  Row* memberships_of(const Tile& tile) const {
    return memberships_.data<Row>() + tile.first / kernels_.tile_size * k_;
  }

  // Leaves (1 - u)^m D in the planes.
  void spread(const Prototypes& prototypes) const {
    for_each_tile([&](const Tile& tile, Cursor& cursor) {
      Row *costs = cursor.costs(tile, prototypes, is_absolute(rule)), &rest = *cursor.area(1);
      for (Index j = 0; j < k_; ++j) {
        kernels_.affine(memberships_of(tile)[j], -1, 1, tile.count, rest);
        if (rule.m == 2) {
          kernels_.multiply(rest, rest, tile.count, rest);
        } else {
          kernels_.absolute(rest, tile.count, rest);  // Rounding can put u just above 1.
          kernels_.power(rest, rule.m, tile.count, rest);
        }
        kernels_.multiply(costs[j], rest, tile.count, costs[j]);
      }
      planes_.store(tile, costs);
    });
  }

  Row* full_costs(const Tile& tile, Cursor& cursor, const Prototypes& prototypes,
                  int area = 0) const {
    Row* costs = cursor.costs(tile, prototypes, is_absolute(rule), area);
    planes_.add_neighbors(tile, costs);
    return costs;
  }

  const Pixels& pixels_;
  const Kernels& kernels_;
  Planes planes_;
  Buffer memberships_;
  mutable std::atomic<double> change_{0};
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
  Descent descent =
      descend(sweeps, sweeps.table, sweeps.rule, starting_at(geometry.from_model().state),
              {model.max_iter, model.tol, false});

  RowMajor centers = geometry.to_centers(descent.state);
  if (points.dtype() == Dtype::f32) centers = centers.cast<float>().cast<double>();
  const auto order = sort ? lexicographic_order(centers) : as_they_are(centers.rows());
  fit.report.objective = sweeps.write(geometry.prepare(descent.state), order, out);
  model.clusters.centers = to_matrix(centers(order, Eigen::all));
  for (double& objective : descent.history) objective = sweeps.to_objective(objective);
  fit.report.history = std::move(descent.history);
  fit.report.n_iter = descent.n_iter;
  fit.report.converged = descent.converged;
}

double apply_flicm(const SpatialModel& model, const Neighborhood& neighborhood,
                   const Points& points, const SpatialDestination& out, Executor& executor) {
  Sweeps sweeps(model, neighborhood, points, executor);
  const Prototypes prototypes = sweeps.geometry().from_model();
  executor.begin_stage("FLICM", model.max_iter);
  Index witness = 0;
  for (int sweep = 0; sweep < model.max_iter; ++sweep, executor.advance()) {
    sweeps.sums(prototypes, sweeps.rule, false);
    if (sweeps.change(prototypes, prototypes, sweeps.rule, model.tol, witness) < model.tol) break;
  }
  return sweeps.write(prototypes, as_they_are(prototypes.size()), out);
}

}  // namespace softroot::fuzzy::spatial
