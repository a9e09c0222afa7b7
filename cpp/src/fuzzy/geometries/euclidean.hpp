// Squared Euclidean distance: as it is, after standardising, and after whitening.
#pragma once

#include "fuzzy/pass/geometry.hpp"

namespace softroot::fuzzy {

// Rows with missing cells are costed and summed over the cells that they have.
class Euclidean : public Geometry {
 public:
  explicit Euclidean(const GeometryContext& context);
  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea scratch) const override;
  State update(const Sums& sums, const State& previous) const override;
};

class Whitened : public Euclidean {
 public:
  explicit Whitened(const GeometryContext& context);
  void encode(const Tile& tile, TileRow* x, ScratchArea scratch) const override;
  State from_centers(const RowMajor& centers) const override;
  RowMajor to_centers(const State& state) const override;

 protected:
  RowMajor whitening_;  // From the frame's coordinates.

 private:
  Buffer coefficients_;
};

}  // namespace softroot::fuzzy
