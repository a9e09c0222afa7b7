// A geometry says what a point costs, what to sum, and how sums become prototypes. It knows
// nothing of memberships, threads or iteration.
#pragma once

#include <memory>

#include <vector>

#include "fuzzy/data/traits.hpp"
#include "fuzzy/pass/scratch_area.hpp"
#include "fuzzy/pass/sums.hpp"
#include "runtime/executor.hpp"
#include "softroot/source.hpp"

namespace softroot::fuzzy {

// A state, with the numbers that the kernels read from it.
struct Prototypes {
  State state;
  Buffer coefficients;
  Buffer constants;

  Index size() const { return state.rows(); }
};

struct Tile {
  Index first = 0;  // Its first point.
  int count = 0;
  const TileRow* x = nullptr;         // As the geometry encoded it.
  const TileRow* weight = nullptr;    // 0 in spare lanes and for points with no data.
  const TileRow* height = nullptr;    // Squared; null without heights.
  const TileRow* observed = nullptr;  // Cells that each point has; null if none is missing.
};

// Where a cost is the squared distance from an encoded point to a prototype, points can be averaged
// and projected. The prototype is a state's row, or on a sphere that unit vector times the radius.
enum class Space { other, flat, sphere };
// At this radius the squared distance is 1 - cos, with no cancellation.
inline constexpr double kSphereRadius = 0.7071067811865476;

// What updating and extrapolating one number of a state takes, in multiplications within a pass.
inline constexpr double kWorkPerNumber = 80;

struct GeometryContext {
  const FuzzyModel& model;
  const Traits& traits;
  const Frame& frame;
  const Points& points;
  Executor& executor;
};

// The defaults are those of a centre that is the weighted mean of the points in the frame.
class Geometry {
 public:
  explicit Geometry(const GeometryContext& context);
  virtual ~Geometry() = default;

  const Kernels& kernels;
  Index loaded_rows;       // Columns of the points that are loaded into a tile, and
  Index encoded_rows;      // the rows that encode() makes of them.
  Index scratch_rows = 0;  // What its tile functions need, beside two rows for each cluster.
  double work_per_cost;    // Roughly, in multiplications.
  double work_per_update;  // Likewise, for a cluster.
  Space space = Space::other;
  double cost_unit = 1;  // The user's cost for a cost of 1 in the frame.
  double filler = 0;     // A harmless value for a missing cell.
  bool summable = true;  // If not, update() gets every point's weights.
  bool smooth = true;    // The update is differentiable.
  bool descends = true;  // The update never raises the objective.

  // Once for each tile, in place. `x` has room for the loaded and for the encoded rows.
  virtual void encode(const Tile& /*tile*/, TileRow* /*x*/, ScratchArea /*scratch*/) const {}
  virtual Prototypes prepare(State state) const;
  virtual void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
                     ScratchArea scratch) const = 0;
  virtual Index n_moments(Index k) const { return k * encoded_rows; }
  virtual void add_moments(const Tile& tile, const Prototypes& prototypes, const TileRow* g,
                           double* moments, ScratchArea scratch) const;
  // Rows whose cluster has no mass may hold anything: the driver replaces them.
  virtual State update(const Sums& sums, const State& previous) const;

  // Whether an extrapolated state can be used.
  virtual bool feasible(const State& /*state*/) const { return true; }
  // The state that a prior would leave, where few points could make a cluster degenerate.
  virtual State regularized(State state) const { return state; }

  // The next four are for geometries with a Space. The gradient of the objective for a cluster,
  // over
  // the move that an iteration makes; up to a common factor.
  virtual Eigen::VectorXd stiffness(const Sums& sums) const { return sums.masses(); }
  // Unit vectors, as project() reads them:
  virtual Buffer directions(const State& basis) const;
  // The points' coordinates along `n` directions, and their whole squared lengths.
  virtual void project(const Tile& tile, const Buffer& directions, Index n, TileRow* out,
                       TileRow& lengths, ScratchArea scratch) const;
  // The weighted sums of the points, a row for each cluster.
  virtual State totals(const Sums& sums) const { return sums.moments(encoded_rows); }

  // A one-row state on the given point.
  virtual State seed(Index point) const;
  State seeds(const std::vector<Index>& points) const;
  virtual State from_centers(const RowMajor& centers) const;
  virtual RowMajor to_centers(const State& state) const;
  virtual Prototypes from_model() const { return prepare(from_centers(as_eigen(model.centers))); }
  virtual void to_model(const State& state, FuzzyModel& fitted) const;

  // An objective in the user's units. It is infinite if it is beyond the range of a double.
  double to_objective(double sum) const {
    return sum == 0 ? 0 : sum / frame.weight_scale * cost_unit;
  }

  // The least cost worth telling from 0. It keeps a default usable when every point is on a centre.
  double least_cost() const { return frame.single_precision ? 1e-30 : 1e-280; }

  // TileRow by row, in the kernels' precision.
  Buffer narrow(const RowMajor& values) const;

  const FuzzyModel& model;
  const Traits& traits;
  const Frame& frame;
  const Points& points;

 protected:
  // The point as the user gave it, with the origin's values in missing cells.
  Eigen::RowVectorXd point(Index row) const;
  // Coefficients `offset` numbers further on.
  Coefficients skip(const Buffer& coefficients, Index offset) const {
    return coefficients.data() + offset * kernels.real_size;
  }
};

template <class Concrete, class... Arguments>
GeometryPointer make(const GeometryContext& context, Arguments... arguments) {
  return std::make_unique<Concrete>(context, arguments...);
}

}  // namespace softroot::fuzzy
