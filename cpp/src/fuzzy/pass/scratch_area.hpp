#pragma once

#include <stdexcept>

#include "kernels/kernels.hpp"

namespace softroot::fuzzy {

// Rows to work in. Several areas share one allocation, where no sanitizer would see one run into
// the next, so every request is checked against the area's size.
class ScratchArea {
 public:
  ScratchArea() = default;
  ScratchArea(TileRow* rows, Index size) : rows_(rows), size_(size) {}

  // The first `count` rows.
  TileRow* take(Index count) const {
    if (count < 0 || count > size_) throw std::logic_error("A scratch area is too small.");
    return rows_;
  }

  TileRow& operator[](Index row) const { return take(row < 0 ? row : row + 1)[row]; }

 private:
  TileRow* rows_ = nullptr;
  Index size_ = 0;
};

}  // namespace softroot::fuzzy
