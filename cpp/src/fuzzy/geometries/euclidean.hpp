// Squared Euclidean distance: as it is, after standardising, and after whitening.
#pragma once

#include "fuzzy/geometry.hpp"

namespace softroot::fuzzy {

// Rows with missing cells are costed and summed over the cells that they have.
class Euclidean : public Geometry {
 public:
  explicit Euclidean(const Context& context);
  void costs(const Tile& tile, const Prototypes& prototypes, Row* out, Row* scratch) const override;
  State update(const Sums& sums, const State& previous) const override;
};

class Whitened : public Euclidean {
 public:
  explicit Whitened(const Context& context);
  void encode(const Tile& tile, Row* x, Row* scratch) const override;
  State from_centers(const RowMajor& centers) const override;
  RowMajor to_centers(const State& state) const override;

 protected:
  RowMajor whitening_;  // From the frame's coordinates.

 private:
  Buffer coefficients_;
};

}  // namespace softroot::fuzzy
