// A geometry says what a point costs, what to sum, and how sums become prototypes. It knows
// nothing of memberships, threads or iteration.
#pragma once

#include <Eigen/Core>
#include <memory>
#include <string>
#include <vector>

#include "kernels/kernels.hpp"
#include "runtime/buffer.hpp"
#include "runtime/executor.hpp"
#include "softroot/source.hpp"

namespace softroot::fuzzy {

// The prototypes in the frame's coordinates, one row for each cluster. The geometry decides what
// the columns mean. If it is smooth, an affine combination of states must make sense.
using State = Eigen::MatrixXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline Eigen::Map<const RowMajor> as_eigen(const Matrix& matrix) {
  return {matrix.values.data(), matrix.rows, matrix.cols};
}

inline Eigen::Map<const Eigen::RowVectorXd> as_eigen(const std::vector<double>& values) {
  return {values.data(), static_cast<Index>(values.size())};
}

inline Matrix to_matrix(const RowMajor& values) {
  return {values.rows(), values.cols(), {values.data(), values.data() + values.size()}};
}

inline std::vector<double> to_vector(const Eigen::VectorXd& values) {
  return {values.begin(), values.end()};
}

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
  const Row* x = nullptr;         // As the geometry encoded it.
  const Row* weight = nullptr;    // 0 in spare lanes and for points with no data.
  const Row* height = nullptr;    // Squared; null without heights.
  const Row* observed = nullptr;  // Cells that each point has; null if none is missing.
};

// A cluster with less weight than this counts as empty.
inline constexpr double kLeastMass = 1e-290;

// What one pass adds up. g is the weight that the rule gives a point in a cluster's prototype.
struct Sums {
  Index k = 0;
  std::vector<double> values;  // In the order of the accessors.
  // For a geometry that is not summable: every point's g, as one run of tiles for each cluster.
  Buffer weights;

  static Index moments_at(Index k) { return (2 * k + 8) / 8 * 8; }  // On a cache line.

  double objective() const { return values[0]; }
  Eigen::Map<const Eigen::VectorXd> masses() const { return {values.data() + 1, k}; }
  // The sums of g times the cost, if they were asked for; of w u, under the Gath-Geva rule.
  Eigen::Map<const Eigen::VectorXd> extras() const { return {values.data() + 1 + k, k}; }
  // Cluster j's kept weights, as one column that runs on to the end of the last tile.
  MatrixView weights_of(Index j, const Kernels& kernels) const {
    const Index bytes = static_cast<Index>(weights.size()) / k;
    MatrixView column(weights.data<double>(), bytes / kernels.real_size);
    column.data = weights.data() + j * bytes;
    column.dtype = kernels.dtype;
    return column;
  }
  // The geometry's own sums, seen as k x `columns`.
  Eigen::Map<const State> moments(Index columns, Index first_column = 0) const {
    return {values.data() + moments_at(k) + first_column * k, k, columns};
  }
};

// The defaults are those of a centre that is the weighted mean of the points in the frame.
class Geometry {
 public:
  struct Context {
    const FuzzyModel& model;
    const Frame& frame;
    const Points& points;
    Executor& executor;
  };

  explicit Geometry(const Context& context);
  virtual ~Geometry() = default;

  const Kernels& kernels;
  Index loaded_rows;       // Columns of the points that are loaded into a tile, and
  Index encoded_rows;      // the rows that encode() makes of them.
  Index scratch_rows = 0;  // What its tile functions need, beside two rows for each cluster.
  double work_per_cost;    // Roughly, in multiplications.
  double cost_unit = 1;    // The user's cost for a cost of 1 in the frame.
  double filler = 0;       // A harmless value for a missing cell.
  bool summable = true;    // If not, update() gets every point's weights.
  bool smooth = true;      // The update is differentiable.
  bool descends = true;    // The update never raises the objective.

  // Once for each tile, in place. `x` has room for the loaded and for the encoded rows.
  virtual void encode(const Tile& /*tile*/, Row* /*x*/, Row* /*scratch*/) const {}
  virtual Prototypes prepare(State state) const;
  virtual void costs(const Tile& tile, const Prototypes& prototypes, Row* out,
                     Row* scratch) const = 0;
  virtual Index n_moments(Index k) const { return k * encoded_rows; }
  virtual void add_moments(const Tile& tile, const Prototypes& prototypes, const Row* g,
                           double* moments, Row* scratch) const;
  // Rows whose cluster has no mass may hold anything: the driver replaces them.
  virtual State update(const Sums& sums, const State& previous) const;

  // Whether an extrapolated state can be used.
  virtual bool feasible(const State& /*state*/) const { return true; }
  // Whether a state may owe its low objective to a degenerate cluster.
  virtual bool degenerate(const State& /*state*/) const { return false; }

  // How much lower than `objective` another start must end to be believed, on n points of this
  // weight.
  virtual double luck(double /*objective*/, Index /*k*/, Index /*n*/, double /*weight*/) const {
    return 0;
  }
  // A start made from a rough partition, in which a cluster may have very few points.
  virtual State steadied(State start) const { return start; }

  // A one-row state on the given point.
  virtual State seed(Index point) const;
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

  // Row by row, in the kernels' precision.
  Buffer narrow(const RowMajor& values) const;

  const FuzzyModel& model;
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

using GeometryPointer = std::unique_ptr<Geometry>;
using GeometryFactory = GeometryPointer (*)(const Geometry::Context&);

// What a model asks of its data. Known before the data is read, unlike the geometry itself.
struct Needs {
  enum class Domain { any, non_negative, positive, non_zero_rows };
  enum class Scaling { none, common, each_feature };

  std::string name;  // For messages.
  GeometryFactory make;
  Domain domain = Domain::any;
  Scaling scaling = Scaling::common;
  bool centred = true;  // Translating the data changes nothing.
  bool squared = true;  // The cost is a squared distance.
  bool allows_partial_rows = false;
  bool allows_sparse = false;
  bool cancels = false;  // Costs are differences of large terms, so float is not enough.
};

Needs needs_of(const FuzzyModel& model);

inline bool is_shaped(const FuzzyModel& model) {
  return model.kind == ModelKind::gustafson_kessel || model.kind == ModelKind::gath_geva;
}

}  // namespace softroot::fuzzy
