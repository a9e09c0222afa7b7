#include "fuzzy/pass/assign.hpp"

#include <algorithm>
#include <cmath>

#include "fuzzy/data/frame.hpp"
#include "fuzzy/pass/fractions.hpp"
#include "fuzzy/pass/guidance.hpp"
#include "runtime/checks.hpp"
#include "runtime/dtypes.hpp"

namespace softroot::fuzzy {
namespace {

// Writes tiles to a Destination.
class Writer {
 public:
  Writer(const Destination& out, const Kernels& kernels, const Tile& tile)
      : runs_(out.runs), kernels_(kernels), tile_(tile) {
    if (!tile.observed || kernels.extent(*tile.observed, tile.count).least > 0) return;
    const auto observed = to_doubles(kernels, *tile.observed, tile.count);
    for (int i = 0; i < tile.count; ++i) {
      if (observed[i] == 0) empty_lanes_.push_back(i);
    }
  }

  // Spoils `rows` at points with no data.
  void write(TileRow* rows, Index n_rows, Floats to) const {
    if (!to) return;
    for (const int lane : empty_lanes_) {
      for (Index j = 0; j < n_rows; ++j) {
        // Every bit set is a NaN, in either precision.
        std::fill_n(rows[j].bytes + lane * kernels_.real_size, kernels_.real_size, std::byte{255});
      }
    }
    const Index row_bytes = n_rows * (to.dtype == Dtype::f32 ? 4 : 8);
    for_each_run([&](int lane, int count, Index row) {
      kernels_.store(rows, n_rows, lane, count, to.dtype,
                     static_cast<char*>(to.data) + row * row_bytes);
    });
  }

  void write(std::int32_t* labels, std::int32_t* to) const {
    for (const int lane : empty_lanes_) labels[lane] = -1;
    for_each_run(
        [&](int lane, int count, Index row) { std::copy_n(labels + lane, count, to + row); });
  }

 private:
  template <class Body>
  void for_each_run(const Body& body) const {
    if (runs_.empty()) return body(0, tile_.count, tile_.first);
    auto next =
        std::upper_bound(runs_.begin(), runs_.end(), tile_.first,
                         [](Index point, const Run& run) { return point < run.first_point; });
    for (Index point = tile_.first, end = point + tile_.count; point < end; ++next) {
      const Index stop = next == runs_.end() ? end : std::min(end, next->first_point);
      body(static_cast<int>(point - tile_.first), static_cast<int>(stop - point),
           next[-1].first_output_row + point - next[-1].first_point);
      if ((point = stop) == end) break;
    }
  }

  const std::vector<Run>& runs_;
  const Kernels& kernels_;
  const Tile& tile_;
  std::vector<int> empty_lanes_;
};

void check_destination(const Destination& out, const Rule& rule) {
  if (out.typicalities && !has_typicalities(rule))
    refuse("Only possibilistic models have typicalities.");
  if (out.noise_memberships && !has_noise(rule)) refuse("This model has no noise cluster.");
  const auto out_of_order = [](const Run& a, const Run& b) {
    return a.first_point > b.first_point;
  };
  if (!out.runs.empty() &&
      (out.runs[0].first_point != 0 ||
       std::adjacent_find(out.runs.begin(), out.runs.end(), out_of_order) != out.runs.end())) {
    refuse("Destination::runs must start at point 0 and be in order.");
  }
}

}  // namespace

double assign(const TiledData& data, const std::function<TileRow*(const Tile&, Cursor&)>& costs_of,
              const Destination& out, const State& between) {
  const FuzzyModel& model = data.geometry().model;
  const Frame& frame = data.geometry().frame;
  const Kernels& kernels = data.kernels();
  Executor& executor = data.executor();
  check_destination(out, model);
  const Index k = model.n_clusters();
  const double unit = data.geometry().cost_unit;
  const Rule rule = rescaled(model, 1 / unit);
  const Traits& traits = data.geometry().traits;
  const bool squared = traits.squared;
  // The square of a frame's scale can leave the range of a double where the scale itself does not.

  const double length_unit = traits.euclidean ? 1 / frame.scale[0]
                             : squared        ? std::sqrt(unit)
                                              : unit;

  executor.begin_stage("memberships", data.n_tiles());
  const auto assign_tile = [&](const Tile& tile, Cursor& cursor, double* values) {
    const RunningSums sums(values, k);
    const int count = tile.count;
    const Writer writer(out, kernels, tile);
    TileRow *rows = costs_of(tile, cursor), *copy = cursor.spare_area.take(rows_needed(k));
    if (out.distances) {
      std::copy_n(rows, k, copy);
      if (!is_absolute(rule)) cursor.scale_up_partial(tile, copy, k);
      for (Index j = 0; j < k; ++j) {
        if (squared) kernels.square_root(copy[j], count, copy[j]);
        kernels.affine(copy[j], length_unit, 0, count, copy[j]);
      }
      writer.write(copy, k, out.distances);
    }
    if (out.fractions) {
      std::copy_n(rows, k, copy);
      if (!cursor.unmixer) cursor.unmixer = std::make_shared<Unmixer>(between, kernels);
      cursor.unmixer->unmix(copy, count);
      writer.write(copy, k, out.fractions);
    }
    if (is_guided(data.points())) {
      const TileGuide guide(data, tile, k);
      guide.apply_priors(rule, rows);
      guide.pin(rows);
    }
    std::copy_n(rows, k, copy);
    sums.objective += to_weights(kernels, rule, copy, k, *tile.weight, count, sums.shares);
    if (tile.first / kernels.tile_size % 64 == 63) executor.advance(64);
    if (!out.memberships && !out.labels && !out.noise_memberships && !out.typicalities) return;

    to_memberships(kernels, rule, rows, k, count);
    for (Index j = 0; j < static_cast<Index>(model.merged_into.size()); ++j) {
      if (model.merged_into[j] == j) continue;
      kernels.add_scaled(rows[model.merged_into[j]], 1, rows[j], count, rows[model.merged_into[j]]);
      kernels.fill(0, count, rows[j]);
    }
    if (out.labels) {
      std::int32_t labels[sizeof(TileRow) / sizeof(float)];
      kernels.argmax(rows, k + has_noise(rule), count, labels);
      if (has_noise(rule)) std::replace(labels, labels + count, static_cast<std::int32_t>(k), -1);
      writer.write(labels, out.labels);
    }
    writer.write(rows, k, out.memberships);
    writer.write(rows + k, 1, out.noise_memberships);
    writer.write(rows + k, k, out.typicalities);
  };
  const double objective = data.reduce(k, RunningSums::size(k, 0), assign_tile)[0];
  if (!std::isfinite(objective)) refuse_range();
  return data.geometry().to_objective(objective);
}

}  // namespace softroot::fuzzy
