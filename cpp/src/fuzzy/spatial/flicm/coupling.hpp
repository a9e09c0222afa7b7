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

  bool is_graph() const { return !row_starts_.empty(); }
  Index slot_of(Index point) const { return slot_of(*pixels.span_of(point), point); }
  Index slot_of(const Span& span, Index point) const {
    return span_slots_[&span - pixels.spans.data()] + point - span.point;
  }
  // The first point at or after a slot, or the number of points.
  Index point_from(Index slot) const;

 private:
  friend class Window;

  std::vector<Index> span_slots_;
  std::vector<Tap> stencil_;
  std::vector<Index> offsets_;  // The graph's compressed rows.
  std::vector<double> weights_;
  std::vector<Index> row_starts_;
};

// The part of that array around one thread's place, in a ring that stays in the cache. It only
// moves forward, and asks for each tile's values once, before that tile's own turn is over.
class alignas(128) Window {
 public:
  // Writes the values of `count` consecutive points of one tile, to k rows `stride` numbers apart.
  // It may spoil a vector past their ends.
  using Values = std::function<void(Index point, int count, std::byte* out, Index stride)>;

  Window(const Coupling& coupling, const Kernels& kernels, Index k);

  void start_at(Index point, Values values_of);
  // For the tiles from that point on, in order.
  void add_neighbors(Index first_point, int n_points, TileRow* rows);

 private:
  void cover(Index first_slot, Index end_slot);
  void advance(Index count);
  std::byte* at(Index j, Index place) const {
    return ring_.data() + kStripBytes + (j * stride_ + place) * kernels_.real_size;
  }
  void add_graph_rows(Index slot, Index lane, Index count, TileRow* rows) const;

  const Coupling& coupling_;
  const Kernels& kernels_;
  Index k_, joint_, capacity_, stride_;
  Buffer ring_;
  std::vector<Tap> taps_;
  Values values_of_;
  Index head_ = 0;                   // The first slot that it has not taken in,
  Index next_point_ = 0;             // the first such point,
  const Span* next_span_ = nullptr;  // and that point's span.
  const Span* span_ = nullptr;       // Of the next point to be given its neighbours.
  Index head_place_ = 0;             // In the ring.
};

}  // namespace softroot::fuzzy::spatial
