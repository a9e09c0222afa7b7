#include "fuzzy/table.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/dtypes.hpp"
#include "runtime/memory.hpp"

namespace softroot::fuzzy {
namespace {

// In multiplications, with the rule counted as a few more features.
constexpr double kRuleWork = 8;
constexpr double kLeastBlockWork = 4e5;
constexpr double kWorkBetweenCheckpoints = 2e7;
constexpr double kMostBlocks = 256;

// Zeroes the lanes past the last point.
void clear_spare_lanes(const Kernels& kernels, int count, Row& row) {
  std::fill(row.bytes + count * kernels.real_size, std::end(row.bytes), std::byte{0});
}

// Scaled in double first, since weights may lie outside the range of float.
void load_weights(const Kernels& kernels, const MatrixView& weights, Index first, int count,
                  double scale, Row& out) {
  double scaled[sizeof(Row) / sizeof(float)];
  visit(rows_of(weights, first, count), [&](auto* data) {
    for (int i = 0; i < count; ++i) scaled[i] = scale * data[i * weights.row_stride];
  });
  kernels.load(MatrixView(scaled, count), 0, count, nullptr, nullptr, &out);
}

}  // namespace

Table::Table(const Points& points, const FuzzyModel& model, const Frame& frame, Executor& executor,
             GeometryFactory make)
    : points_(points),
      frame_(frame),
      executor_(executor),
      geometry_((make ? make : needs_of(model).make)({model, frame, points_, executor})),
      n_tiles_((points.rows() + kernels().tile_size - 1) / kernels().tile_size),
      stored_rows_(geometry_->encoded_rows),
      unit_weights_(2 * sizeof(Row)) {
  if (points.weights || frame.has_empty_rows) weight_row_ = stored_rows_++;
  if (points.heights) height_row_ = stored_rows_++;
  if (frame.has_empty_rows || frame.has_partial_rows) observed_row_ = stored_rows_++;

  Row* ones = unit_weights_.data<Row>();
  const int tile_size = kernels().tile_size;
  kernels().fill(frame.weight_scale, tile_size, ones[0]);
  ones[1] = ones[0];
  const Index last_count = points.rows() - (n_tiles_ - 1) * tile_size;
  clear_spare_lanes(kernels(), static_cast<int>(last_count), ones[1]);
}

void Table::cache() const {
  const double bytes = static_cast<double>(n_tiles_) * stored_rows_ * sizeof(Row);
  if (cache_.data() || points_.stream || bytes == 0 || bytes > memory_limit() / 4) return;
  Buffer tiles(static_cast<std::size_t>(bytes));
  for_each_tile(1, n_blocks(1), [&](Index, const Tile& tile, Cursor&) {
    const Index tile_index = tile.first / kernels().tile_size;
    std::copy_n(tile.x, stored_rows_, tiles.data<Row>() + tile_index * stored_rows_);
  });
  cache_ = std::move(tiles);
}

Index Table::n_blocks(Index k, Index sums_per_block) const {
  const double work = points_.rows() * (k + 1.0) * (geometry_->work_per_cost + kRuleWork);
  // Each block starts on cold memory, so beyond a dozen they are made only as the work warrants.
  const double balanced = std::min(work / kLeastBlockWork, 12 + work / (25 * kLeastBlockWork));
  // Clearing and adding a block's sums must stay small beside its work.
  const auto n =
      static_cast<Index>(std::min({balanced, work / (1000.0 * sums_per_block + 1), kMostBlocks}));
  const Index least = work > 20 * kLeastBlockWork ? 4 : 1;
  return std::min(n_tiles_, std::max(least, n / 2 * 2));
}

void Table::for_each_tile(Index k, Index n_blocks, const TileBody& body) const {
  const double tile_work = kernels().tile_size * (k + 1.0) * (geometry_->work_per_cost + kRuleWork);
  executor_.for_each(n_blocks, [&](Index block, int) {
    Cursor cursor(*this, k);
    double work = 0;
    for (Index t = n_tiles_ * block / n_blocks; t < n_tiles_ * (block + 1) / n_blocks; ++t) {
      body(block, cursor.read(t), cursor);
      if ((work += tile_work) < kWorkBetweenCheckpoints) continue;
      executor_.checkpoint();
      work = 0;
    }
  });
}

std::vector<double> Table::reduce(
    Index k, Index size, const std::function<void(const Tile&, Cursor&, double*)>& body) const {
  const Index n = n_blocks(k, size);
  std::vector<double> total(size);
  // Well apart, or the processor's prefetcher would make neighbouring threads fight over them.
  const Index stride = (size + 7) / 8 * 8 + (n > 1 ? 256 : 0);
  const Buffer partial(n * stride * sizeof(double));
  for_each_tile(k, n, [&](Index block, const Tile& tile, Cursor& cursor) {
    double* sums = partial.data<double>() + block * stride;
    if (cursor.n_tiles_read() == 1) std::fill_n(sums, size, 0.0);
    body(tile, cursor, sums);
  });

  constexpr Index kSlice = 4096;
  executor_.for_each((size + kSlice - 1) / kSlice, [&](Index slice, int) {
    const Index first = slice * kSlice, length = std::min(kSlice, size - first);
    for (Index block = 0; block < n; ++block) {
      Eigen::VectorXd::Map(total.data() + first, length) +=
          Eigen::VectorXd::Map(partial.data<double>() + block * stride + first, length);
    }
  });
  return total;
}

Cursor::Cursor(const Table& table, Index k)
    : table_(table),
      geometry_(table.geometry()),
      k_(k),
      load_size_(table.cache_.data() ? 0 : geometry_.loaded_rows + table.stored_rows_),
      area_size_(rows_needed(k)),
      memory_((load_size_ + 3 * area_size_ + geometry_.scratch_rows) * sizeof(Row)),
      areas_(memory_.data<Row>() + load_size_) {}

Tile Cursor::read(Index tile_index) {
  const Kernels& kernels = geometry_.kernels;
  const Points& points = table_.points_;
  ++n_tiles_read_;
  Tile tile;
  tile.first = tile_index * kernels.tile_size;
  tile.count = static_cast<int>(std::min<Index>(kernels.tile_size, points.rows() - tile.first));
  const bool last = tile_index + 1 == table_.n_tiles_;
  const Index n_rows = table_.stored_rows_;
  const Row* cache = table_.cache_.data<Row>();

  tile.x = cache ? cache + tile_index * n_rows : memory_.data<Row>();
  const auto stored = [&](Index row) { return row < 0 ? nullptr : tile.x + row; };
  tile.weight =
      table_.weight_row_ < 0 ? table_.unit_weights_.data<Row>() + last : stored(table_.weight_row_);
  tile.height = stored(table_.height_row_);
  tile.observed = stored(table_.observed_row_);
  if (!cache) load(tile, memory_.data<Row>());

  if (last) {
    kernels.prefetch(nullptr, 0, k_);
  } else if (cache) {
    kernels.prefetch(tile.x + n_rows, n_rows * sizeof(Row), k_);
  } else if (points.dense.row_stride == geometry_.loaded_rows) {
    const MatrixView next = rows_of(points.dense, tile.first + tile.count, tile.count);
    kernels.prefetch(next.data, next.rows * next.cols * element_size(next), k_);
  }
  return tile;
}

void Cursor::load(Tile& tile, Row* out) const {
  const Kernels& kernels = geometry_.kernels;
  const Points& points = table_.points_;
  const Frame& frame = table_.frame_;
  const Index d = geometry_.loaded_rows;
  const int count = tile.count;
  const double zero = 0;

  if (d > 0) {
    kernels.load(points.dense, tile.first, count, frame.origin.data(), frame.scale.data(), out);
  }
  // Encoding may use the rows where this belongs, so it waits in the work area.
  Row& observed = *area(0);
  if (tile.observed) {
    kernels.fill_missing(out, d, geometry_.filler, count, observed,
                         frame.has_partial_rows ? out + d : nullptr);
  }
  geometry_.encode(tile, out, scratch());
  if (tile.observed) out[table_.observed_row_] = observed;

  if (table_.weight_row_ >= 0) {
    Row& weight = out[table_.weight_row_];
    if (points.weights) {
      load_weights(kernels, points.weights, tile.first, count, frame.weight_scale, weight);
    } else {
      kernels.fill(frame.weight_scale, count, weight);
    }
    if (frame.has_empty_rows) {
      kernels.clamp(observed, 0, 1, count, observed);
      kernels.multiply(weight, observed, count, weight);
    }
    clear_spare_lanes(kernels, count, weight);
  }
  if (tile.height) {
    Row& height = out[table_.height_row_];
    const double scale = 1 / std::sqrt(geometry_.cost_unit);
    kernels.load(points.heights, tile.first, count, &zero, &scale, &height);
    kernels.multiply(height, height, count, height);
  }
}

void Cursor::scale_up_partial(const Tile& tile, Row* rows, Index k) const {
  if (!table_.frame_.has_partial_rows) return;
  const Kernels& kernels = geometry_.kernels;
  Row& factor = *scratch();
  kernels.reciprocal(*tile.observed, tile.count, factor);
  kernels.affine(factor, static_cast<double>(geometry_.loaded_rows), 0, tile.count, factor);
  for (Index j = 0; j < k; ++j) kernels.multiply(rows[j], factor, tile.count, rows[j]);
}

Row* Cursor::costs(const Tile& tile, const Prototypes& prototypes, bool absolute, int which) const {
  Row* out = area(which);
  geometry_.costs(tile, prototypes, out, scratch());
  for (Index j = 0; tile.height && j < prototypes.size(); ++j) {
    geometry_.kernels.add_scaled(out[j], 1, *tile.height, tile.count, out[j]);
  }
  if (absolute) scale_up_partial(tile, out, prototypes.size());
  return out;
}

}  // namespace softroot::fuzzy
