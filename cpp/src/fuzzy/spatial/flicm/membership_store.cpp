#include "fuzzy/spatial/flicm/membership_store.hpp"

#include <algorithm>
#include <memory>

#include "runtime/checks.hpp"
#include "runtime/memory.hpp"

namespace softroot::fuzzy::spatial {

MembershipStore::MembershipStore(const Coupling& coupling, const TiledData& table, Index k,
                                 Index n_rows, Floats room)
    : n_tiles_(table.n_tiles()),
      n_bands_(std::min(table.n_blocks(k),
                        2 * std::clamp<Index>(coupling.size / (128 * coupling.lag + 1), 1, 32))) {
  const Kernels& kernels = table.kernels();
  const bool borrows = room && room.dtype == kernels.dtype && n_rows < k;
  const std::vector<bool> on_seam = find_seams(coupling, kernels.tile_size);
  const Index n_seams = std::count(on_seam.begin(), on_seam.end(), true);
  const Index size = 2 * n_seams * n_rows + (borrows ? 0 : n_tiles_ * k) + 1;  // Kernels read on.
  require_memory(1.0 * size * sizeof(TileRow),
                 text("FLICM on ", table.points().rows(), " points and ", k, " clusters"),
                 "The other methods keep no memberships while they iterate.");
  memory_ = Buffer(size * sizeof(TileRow));
  TileRow* unused = memory_.data<TileRow>();
  const auto take = [&](Index rows) { return (unused += rows) - rows; };

  const Span* span = coupling.pixels.spans.data();
  for (Index t = 0; t < n_tiles_; ++t) {
    const Index point = t * kernels.tile_size;
    while (point >= span->point + span->count) ++span;
    const Index offset = (span->pixel + point - span->point) * k * kernels.real_size;
    void* place =
        borrows ? static_cast<void*>(static_cast<std::byte*>(room.data) + offset) : take(k);
    stagings_.push_back(static_cast<std::byte*>(place));
    std::size_t space = k * sizeof(TileRow);
    std::align(alignof(TileRow), n_rows * sizeof(TileRow), place, space);
    for (auto& slots : slots_)
      slots.push_back(on_seam[t] ? take(n_rows) : static_cast<TileRow*>(place));
  }
}

std::vector<bool> MembershipStore::find_seams(const Coupling& coupling, Index tile_size) const {
  std::vector<bool> on_seam(n_tiles_);
  on_seam.back() = true;  // Its part of the output may be too short for whole rows.
  for (Index band = 1; band < n_bands_; ++band) {
    const Index seam = first_tile(band) * tile_size;
    const Index first = coupling.point_from(coupling.slot_of(seam) - coupling.lag);
    const Index end = coupling.point_from(coupling.slot_of(seam - 1) + coupling.lag + 1);
    for (Index t = first / tile_size; t * tile_size < end; ++t) on_seam[t] = true;
  }
  return on_seam;
}

}  // namespace softroot::fuzzy::spatial
