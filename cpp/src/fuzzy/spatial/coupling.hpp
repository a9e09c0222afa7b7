// Adding up, for each point, what its neighbours pass on to it: a value for each cluster.
#pragma once

#include <functional>

#include "fuzzy/spatial/neighborhood.hpp"

namespace softroot::fuzzy::spatial {

// Lays the points out along one zero-padded array, in which neighbours lie at most `lag` apart.
class Coupling {
 public:
  Coupling(const Neighborhood& neighborhood, double alpha);

  const Pixels& pixels;
  Index size = 0;
  Index lag = 0;

  Index slot_of(Index point) const { return slot_of(*pixels.span_of(point), point); }
  Index slot_of(const Span& span, Index point) const {
    return span_slots_[&span - pixels.spans.data()] + point - span.point;
  }
  // The first point at or after a slot, or the number of points.
  Index point_from(Index slot) const;
  // For `count` points from `slot` on. `values` points to that slot of the array.
  void add_neighbors(const Kernels& kernels, const std::byte* values, Index slot, Index count,
                     std::byte* out) const;

 private:
  std::vector<Index> span_slots_;
  std::vector<Index> offsets_;  // The stencil, or the graph's compressed rows.
  std::vector<double> weights_;
  std::vector<Index> row_starts_;
};

// The part of that array around one thread's place, so that it stays in the cache. It only moves
// forward, and asks for each tile's values once, before that tile's own turn is over.
class Window {
 public:
  // k rows for the tile with this index, valid until the next call.
  using Values = std::function<const Row*(Index tile_index)>;

  Window(const Coupling& coupling, const Kernels& kernels, Index k, Index first_point,
         Values values_of);

  void add_neighbors(const Tile& tile, Row* rows);

 private:
  std::byte* at(Index j, Index slot) const {
    return memory_.data<std::byte>() + (j * capacity_ + slot - base_) * kernels_.real_size;
  }
  void cover(Index first_slot, Index end_slot);

  const Coupling& coupling_;
  const Kernels& kernels_;
  Index k_, capacity_;
  Scratch memory_;
  Values values_of_;
  Index base_, head_;  // The slots that it holds.
  Index next_point_;   // The first that it has not taken in,
  const Span* span_;   // and that point's span.
  Index tile_index_ = -1;
  const Row* values_ = nullptr;
};

}  // namespace softroot::fuzzy::spatial
