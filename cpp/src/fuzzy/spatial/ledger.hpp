// Where FLICM keeps each tile's memberships from one sweep to the next.
#pragma once

#include "fuzzy/spatial/coupling.hpp"
#include "fuzzy/table.hpp"

namespace softroot::fuzzy::spatial {

// Threads take bands of tiles and update them in place, except near a band's ends: another thread
// reads those tiles, so they alternate between two homes.
class Ledger {
 public:
  // Keeps `n_rows` of the k memberships. If that is fewer than k, a tile lives in its own part of
  // `room`, the array that the memberships of the pixels will be written to.
  Ledger(const Coupling& coupling, const Table& table, Index k, Index n_rows, Floats room);

  Index n_bands() const { return n_bands_; }
  Index first_tile(Index band) const { return n_tiles_ * band / n_bands_; }

  // What the last sweep left, and where this one leaves its own.
  Row* last(Index tile) const { return homes_[odd_][tile]; }
  Row* next(Index tile) const { return homes_[!odd_][tile]; }
  void end_sweep() { odd_ = !odd_; }

  // Space for k numbers a point, which the last sweep may use in place of next(). The output of
  // other tiles does not touch it.
  std::byte* plot(Index tile) const { return plots_[tile]; }

 private:
  std::vector<bool> find_seams(const Coupling& coupling, Index tile_size) const;

  Index n_tiles_, n_bands_;
  std::vector<Row*> homes_[2];
  std::vector<std::byte*> plots_;
  Buffer memory_;
  bool odd_ = false;
};

}  // namespace softroot::fuzzy::spatial
