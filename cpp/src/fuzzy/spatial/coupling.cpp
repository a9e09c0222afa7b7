#include "fuzzy/spatial/coupling.hpp"

#include <algorithm>
#include <cstring>

namespace softroot::fuzzy::spatial {
namespace {

// For a span that is taken in whole, and for what the stencil kernel reads past its end.
constexpr Index kSpareSlots = 2 * Span::kLongest;

}  // namespace

Coupling::Coupling(const Neighborhood& neighborhood, double alpha) : pixels(neighborhood.pixels) {
  const Box box =
      neighborhood.is_graph() ? Box{{}, pixels.shape} : neighborhood.with_halo(pixels.bounds);
  size = size_of(box);
  for (const Span& span : pixels.spans) {
    span_slots_.push_back(offset_in(box, pixels.place_of(span.pixel)));
  }
  offsets_ = neighborhood.offsets_in(box);
  for (const Neighbor& neighbor : neighborhood.stencil) weights_.push_back(alpha * neighbor.weight);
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

void Coupling::add_neighbors(const Kernels& kernels, const std::byte* values, Index slot,
                             Index count, std::byte* out) const {
  if (row_starts_.empty()) {
    return kernels.add_stencil(values, offsets_.data(), weights_.data(),
                               static_cast<Index>(offsets_.size()), count, out);
  }
  with_precision(kernels.dtype == Dtype::f32, [&](auto real) {
    using Real = decltype(real);
    for (Index i = 0; i < count; ++i) {
      double sum = 0;
      for (Index e = row_starts_[slot + i]; e < row_starts_[slot + i + 1]; ++e) {
        sum += weights_[e] * reinterpret_cast<const Real*>(values)[i + offsets_[e]];
      }
      reinterpret_cast<Real*>(out)[i] += static_cast<Real>(sum);
    }
  });
}

Window::Window(const Coupling& coupling, const Kernels& kernels, Index k, Index first_point,
               Values values_of)
    : coupling_(coupling),
      kernels_(kernels),
      k_(k),
      capacity_(std::min(coupling.size, 6 * coupling.lag + 4 * Span::kLongest) + kSpareSlots),
      memory_(k * capacity_ * kernels.real_size),
      values_of_(std::move(values_of)),
      base_(std::max<Index>(coupling.slot_of(first_point) - coupling.lag, 0)),
      head_(base_),
      next_point_(coupling.point_from(head_)),
      span_(coupling.pixels.span_of(next_point_)) {}

void Window::add_neighbors(const Tile& tile, Row* rows) {
  const Span* span = coupling_.pixels.span_of(tile.first);
  for (Index lane = 0; lane < tile.count; ++span) {
    const Index point = tile.first + lane, slot = coupling_.slot_of(*span, point);
    const Index count = std::min(span->point + span->count - point, tile.count - lane);
    cover(slot - coupling_.lag, std::min(slot + count + coupling_.lag, coupling_.size));
    for (Index j = 0; j < k_; ++j) {
      coupling_.add_neighbors(kernels_, at(j, slot), slot, count,
                              rows[j].bytes + lane * kernels_.real_size);
    }
    lane += count;
  }
}

void Window::cover(Index first_slot, Index end_slot) {
  const Index bytes = kernels_.real_size, tile_size = kernels_.tile_size;
  if (end_slot + kSpareSlots > base_ + capacity_) {
    for (Index j = 0; j < k_ && head_ > first_slot; ++j) {
      std::memmove(at(j, base_), at(j, first_slot), (head_ - first_slot) * bytes);
    }
    base_ = first_slot;
    head_ = std::max(head_, base_);
  }
  while (head_ < end_slot) {
    const bool any_left = next_point_ < coupling_.pixels.n_points();
    const Index next_slot = any_left ? coupling_.slot_of(*span_, next_point_) : end_slot;
    if (const Index gap = std::min(next_slot, end_slot) - head_; gap > 0) {
      for (Index j = 0; j < k_; ++j) std::memset(at(j, head_), 0, gap * bytes);
      head_ += gap;
      continue;
    }
    const Index lane = next_point_ % tile_size, span_end = span_->point + span_->count;
    if (next_point_ / tile_size != tile_index_)
      values_ = values_of_(tile_index_ = next_point_ / tile_size);
    const Index count = std::min(span_end - next_point_, tile_size - lane);
    for (Index j = 0; j < k_; ++j) {
      std::memcpy(at(j, head_), values_[j].bytes + lane * bytes, count * bytes);
    }
    head_ += count;
    if ((next_point_ += count) == span_end) ++span_;
  }
}

}  // namespace softroot::fuzzy::spatial
