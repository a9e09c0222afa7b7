#include "fuzzy/spatial/flicm/coupling.hpp"

#include <algorithm>
#include <cstring>
#include <map>

namespace softroot::fuzzy::spatial {
namespace {

constexpr Index kMargin = 48;  // Slots, for what the kernels touch past a tile.

constexpr Index in_cache_lines(Index slots) { return (slots + 15) / 16 * 16; }

// A full block three pixels wide has a tap for each line, and any other one for each neighbour.
std::vector<Tap> taps_of(const Neighborhood& neighborhood, const Box& box, double alpha) {
  const std::vector<Index> offsets = neighborhood.offsets_in(box);
  std::vector<Tap> single;
  std::map<Index, Tap> lines;
  for (std::size_t s = 0; s < offsets.size(); ++s) {
    const auto& [place, weight] = neighborhood.stencil[s];
    single.push_back({offsets[s], alpha * weight, 0});
    Tap& line = lines[offsets[s] - place[2]];
    line.start = offsets[s] - place[2];
    (place[2] ? line.side_weight : line.weight) = alpha * weight;
  }
  std::vector<Tap> wide;
  for (const auto& [start, line] : lines) {
    if (neighborhood.reach[2] != 1 || line.side_weight == 0) return single;
    wide.push_back(line);
  }
  return wide;
}

}  // namespace

Coupling::Coupling(const Neighborhood& neighborhood, double alpha) : pixels(neighborhood.pixels) {
  Box box{{}, pixels.shape};
  if (!neighborhood.is_graph()) {
    // Lines start on cache lines, where that pads them little.
    box = neighborhood.with_halo(pixels.bounds);
    if (pixels.bounds.length(2) >= 128) {
      box.first[2] = pixels.bounds.first[2] - 16;
      box.end[2] = box.first[2] + in_cache_lines(box.length(2));
    }
  }
  size = size_of(box);
  for (const Span& span : pixels.spans) {
    span_slots_.push_back(offset_in(box, pixels.place_of(span.pixel)));
  }
  stencil_ = taps_of(neighborhood, box, alpha);
  for (const Index offset : neighborhood.offsets_in(box)) lag = std::max(lag, offset);
  std::vector<Neighbor> neighbors;
  if (neighborhood.is_graph()) row_starts_.push_back(0);
  for (Index row = 0; neighborhood.is_graph() && row < size; ++row) {
    neighborhood.find({0, 0, row}, neighbors);
    for (const auto& [place, weight] : neighbors) {
      offsets_.push_back(place[2] - row);
      weights_.push_back(alpha * weight);
    }
    row_starts_.push_back(static_cast<Index>(offsets_.size()));
  }
  for (const Index offset : offsets_) lag = std::max(lag, std::abs(offset));
}

Index Coupling::point_from(Index slot) const {
  const auto span = std::partition_point(pixels.spans.begin(), pixels.spans.end(), [&](auto& s) {
    return slot_of(s, s.point + s.count) <= slot;
  });
  if (span == pixels.spans.end()) return pixels.n_points();
  return span->point + std::max<Index>(slot - slot_of(*span, span->point), 0);
}

// A row of the ring is followed by a copy of its start, so that a tile can be read across the
// joint.
Window::Window(const Coupling& coupling, const Kernels& kernels, Index k)
    : coupling_(coupling),
      kernels_(kernels),
      k_(k),
      joint_(kernels.tile_size + kMargin),
      capacity_(in_cache_lines(coupling.is_graph() ? coupling.size : 2 * coupling.lag) +
                2 * joint_),
      stride_(capacity_ + 2 * joint_),
      ring_(kStripBytes + k * stride_ * kernels.real_size),
      taps_(coupling.stencil_) {}

void Window::start_at(Index point, Values values_of) {
  values_of_ = std::move(values_of);
  span_ = coupling_.pixels.span_of(point);
  head_ = std::max<Index>(coupling_.slot_of(*span_, point) - coupling_.lag, 0);
  next_point_ = coupling_.point_from(head_);
  next_span_ = coupling_.pixels.span_of(next_point_);
}

void Window::add_neighbors(Index first_point, int n_points, TileRow* rows) {
  for (int lane = 0, count; lane < n_points; lane += count) {
    const Index point = first_point + lane, slot = coupling_.slot_of(*span_, point);
    const Index left_in_span = span_->point + span_->count - point;
    count = static_cast<int>(std::min<Index>(left_in_span, n_points - lane));
    if (count == left_in_span) ++span_;
    cover(slot - coupling_.lag, std::min(slot + count + coupling_.lag, coupling_.size));
    if (coupling_.is_graph()) {
      add_graph_rows(slot, lane, count, rows);
      continue;
    }
    // No tap starts at 0, since it may read a step back.
    const Index middle = (slot - coupling_.lag) % capacity_ + coupling_.lag;
    for (std::size_t s = 0; s < taps_.size(); ++s) {
      const Index start = middle + coupling_.stencil_[s].start;
      taps_[s].start = start <= capacity_ ? start : start - capacity_;
    }
    kernels_.add_stencil(at(0, 0), stride_, k_, taps_.data(), static_cast<Index>(taps_.size()),
                         lane, count, rows);
  }
}

void Window::add_graph_rows(Index slot, Index lane, Index count, TileRow* rows) const {
  const std::vector<Index>& row_starts = coupling_.row_starts_;
  with_precision(kernels_.dtype == Dtype::f32, [&](auto real) {
    using Real = decltype(real);
    for (Index j = 0; j < k_; ++j) {
      const Real* values = reinterpret_cast<const Real*>(at(j, 0));
      auto* out = reinterpret_cast<Real*>(rows[j].bytes) + lane;
      for (Index row = slot; row < slot + count; ++row) {
        double sum = 0;
        for (Index e = row_starts[row]; e < row_starts[row + 1]; ++e) {
          sum += coupling_.weights_[e] * values[row + coupling_.offsets_[e]];
        }
        *out++ += static_cast<Real>(sum);
      }
    }
  });
}

void Window::cover(Index first_slot, Index end_slot) {
  const Index tile_size = kernels_.tile_size;
  head_ = std::max(head_, first_slot);
  head_place_ = head_ % capacity_;
  while (head_ < end_slot) {
    const bool any_left = next_point_ < coupling_.pixels.n_points();
    const Index next_slot = any_left ? coupling_.slot_of(*next_span_, next_point_) : end_slot;
    if (const Index gap = std::min(next_slot - head_, tile_size); gap > 0) {
      for (Index j = 0; j < k_; ++j) std::memset(at(j, head_place_), 0, gap * kernels_.real_size);
      advance(gap);
      continue;
    }
    const Index span_end = next_span_->point + next_span_->count;
    const Index count = std::min(span_end - next_point_, tile_size - next_point_ % tile_size);
    values_of_(next_point_, static_cast<int>(count), at(0, head_place_), stride_);
    advance(count);
    if ((next_point_ += count) == span_end) ++next_span_;
  }
}

// Over slots that have just been written, keeping the two sides of the joint alike.
void Window::advance(Index count) {
  const auto copy = [&](Index from, Index to, Index n) {
    for (Index j = 0; j < k_; ++j) std::memcpy(at(j, to), at(j, from), n * kernels_.real_size);
  };
  if (head_place_ < joint_) {
    copy(head_place_, capacity_ + head_place_, std::min(count, joint_ - head_place_));
  }
  head_ += count;
  if ((head_place_ += count) >= capacity_) copy(capacity_, 0, head_place_ -= capacity_);
}

}  // namespace softroot::fuzzy::spatial
