// Limited-memory BFGS, for geometries with a Space.
//
// There the gradient of the objective is a plain iteration's move times the cluster's stiffness,
// so it comes with each pass. Unlike Anderson mixing, every step leads downhill, which matters
// among the many saddles of a fit with many clusters.
#pragma once

#include <functional>
#include <optional>

#include "fuzzy/pass/geometry.hpp"

namespace softroot::fuzzy {

// Given that an iteration would take `from` to `to`, where many cheaper ones would end. A spring
// holds them near `to`, with the given share of each cluster's own stiffness.
using Corrector = std::function<State(const State& from, const State& to, double spring)>;

// A state, where a plain iteration takes it, and Geometry::stiffness there.
struct Iteration {
  const State& from;
  const State& to;
  Eigen::VectorXd stiffness;
};

class QuasiNewton {
 public:
  QuasiNewton(const Corrector& corrector, Executor& executor)
      : corrector_(corrector), executor_(executor) {}

  // The next state to try, or nothing for the plain one. An iteration that was not `accepted` only
  // teaches the curvature, and the step starts again from the last that was.
  std::optional<State> step(const Iteration& iteration, bool accepted);
  // Whether the slopes at both ends of the last step say that it went down.
  bool went_down(const Iteration& iteration) const;
  void forget() { n_pairs_ = -1; }

 private:
  static constexpr int kMemory = 6;

  // Runs body(first, length, sums) on pieces of a state, and returns the sums.
  template <class Body>
  std::vector<double> sum_pieces(Index n_sums, const Body& body) const;
  // A number for each cluster, repeated over the length of a piece.
  Eigen::ArrayXd along_piece(const Eigen::ArrayXd& values) const;

  void begin(const Iteration& iteration);
  void learn(const Iteration& iteration, bool accepted);
  void find_direction();
  Index n_kept() const { return std::min<Index>(n_pairs_, kMemory); }
  Index slot(Index age) const { return (n_pairs_ - 1 - age) % kMemory; }

  const Corrector& corrector_;
  Executor& executor_;
  Index n_pairs_ = -1;  // Of a step and the change of gradient along it; -1 before any gradient.
  int n_rejections_ = 0;
  State origin_;
  Eigen::ArrayXd stiffness_;
  Index piece_ = 0;

  // Only small differences are kept, so float is enough once they are in these units. With many
  // features, reading them takes as long as the pass itself.
  double length_unit_ = 1, stiffness_unit_ = 1;
  Eigen::VectorXf gradient_, direction_;
  Eigen::MatrixXf steps_, changes_;                   // Rings of columns.
  Eigen::Matrix<double, kMemory, kMemory> products_;  // Of a step with a change that is no older.

  double gain_ = 1;  // By which the last pair says that a plain move falls short.
  double spring_ = 0;
  double slope_ = 0, length_ = 0;  // Of the direction.
  double taken_ = 1;               // The share of it that the last step took.
};

}  // namespace softroot::fuzzy
