// Tiles of doubles, and sums over them that do not depend on the thread count.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/kernels.hpp"
#include "runtime/block_sum.hpp"

namespace softroot::validity {

inline constexpr int kTile = sizeof(TileRow) / sizeof(double);
// Points that a tile is compared with at once: their rows of distances fit the first-level cache.
inline constexpr int kBatch = 12;

inline double* lanes(TileRow& row) { return reinterpret_cast<double*>(row.bytes); }
inline const double* lanes(const TileRow& row) {
  return reinterpret_cast<const double*>(row.bytes);
}

inline Index tiles_for(Index n) { return (n + kTile - 1) / kTile; }
inline int count_in(Index tile, Index n) {
  return static_cast<int>(std::min<Index>(kTile, n - tile * kTile));
}

// Adds up `size` numbers over n points: body(first, end, sums) adds those of a block of tiles.
template <class Body>
std::vector<double> sum_tiles(Index n, Index work_per_point, Index size, Executor& executor,
                              const Body& body) {
  constexpr Index kLeastWork = 1 << 15, kMostSums = 1 << 22;
  const Index n_tiles = tiles_for(n);
  const Index n_blocks = std::max<Index>(
      1, std::min({n_tiles, Index{64}, n * work_per_point / kLeastWork, kMostSums / size}));
  return sum_blocks(executor, n_blocks, size, [&](Index block, int, double* sums) {
    body(block * n_tiles / n_blocks, (block + 1) * n_tiles / n_blocks, sums);
  });
}

// The same points as tiles and one after another, so that each can be compared with whole tiles.
class PackedPoints {
 public:
  explicit PackedPoints(Matrix points)
      : points_(std::move(points)), tiles_(tiles_for(points_.rows) * points_.cols) {
    for (Index tile = 0; tile < tiles_for(points_.rows); ++tile) {
      kernels_for(Dtype::f64)
          .load(points_, tile * kTile, count_in(tile, points_.rows), nullptr, nullptr,
                &tiles_[tile * points_.cols]);
    }
  }

  // out[j] holds the costs between the tile's points and point first + j.
  void compare(CostKernel kernel, Index tile, Index first, Index count, TileRow* out) const {
    const Index d = points_.cols;
    kernel(&tiles_[tile * d], d, &points_.values[first * d], nullptr, count,
           count_in(tile, points_.rows), out);
  }

 private:
  Matrix points_;
  std::vector<TileRow> tiles_;
};

}  // namespace softroot::validity
