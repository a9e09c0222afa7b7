// Prototypes as directions, for dense and for sparse rows.
#pragma once

#include "fuzzy/pass/geometry.hpp"

namespace softroot::fuzzy {

Eigen::ArrayXd squared_lengths(const Eigen::Ref<const State>& state);

// A row of zeros, where points cancel exactly, takes the direction of its fallback.
State with_unit_rows(State state, const State* fallback = nullptr);

// On vectors of length sqrt(1/2) the squared distance is 1 - cos, with no cancellation.
class Cosine : public Geometry {
 public:
  explicit Cosine(const GeometryContext& context);
  void encode(const Tile& tile, TileRow* x, ScratchArea scratch) const override;
  Prototypes prepare(State state) const override;
  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea scratch) const override;
  Eigen::VectorXd stiffness(const Sums& sums) const override;
  State update(const Sums& sums, const State& previous) const override;
  State from_centers(const RowMajor& centers) const override { return with_unit_rows(centers); }
  RowMajor to_centers(const State& state) const override { return state; }

 private:
  Buffer zeros_;
};

}  // namespace softroot::fuzzy
