// Where FLICM keeps each tile's memberships from one sweep to the next.
#pragma once

#include "fuzzy/pass/tiled_data.hpp"
#include "fuzzy/spatial/flicm/coupling.hpp"

namespace softroot::fuzzy::spatial {

// Threads take bands of tiles and update them in place, except near a band's ends: another thread
// reads those tiles, so they alternate between two slots.
class MembershipStore {
 public:
  // Keeps `n_rows` of the k memberships. If that is fewer than k, a tile lives in its own part of
  // `room`, the array that the memberships of the pixels will be written to.
  MembershipStore(const Coupling& coupling, const TiledData& table, Index k, Index n_rows,
                  Floats room);

  Index n_bands() const { return n_bands_; }
  Index first_tile(Index band) const { return n_tiles_ * band / n_bands_; }

  // What the last sweep left, and where this one leaves its own.
  TileRow* last(Index tile) const { return slots_[odd_][tile]; }
  TileRow* next(Index tile) const { return slots_[!odd_][tile]; }
  void end_sweep() { odd_ = !odd_; }

  // Space for k numbers a point, which the last sweep may use in place of next(). The output of
  // other tiles does not touch it.
  std::byte* staging(Index tile) const { return stagings_[tile]; }

 private:
  std::vector<bool> find_seams(const Coupling& coupling, Index tile_size) const;

  Index n_tiles_, n_bands_;
  std::vector<TileRow*> slots_[2];
  std::vector<std::byte*> stagings_;
  Buffer memory_;
  bool odd_ = false;
};

}  // namespace softroot::fuzzy::spatial
