// Anderson mixing on linear iterations, whose fixed points are known.
#include "fuzzy/solve/anderson.hpp"

#include "testing.hpp"

using namespace softroot::fuzzy;

namespace {

State column(double a, double b, double c) { return Eigen::Vector3d(a, b, c); }

const State kFixedPoint = column(1, -2, 3);

// Multiplies each coordinate's distance from the fixed point by its rate.
State step(const State& from, const State& rates) {
  return kFixedPoint + rates.cwiseProduct(from - kFixedPoint);
}

// Three unknowns need four steps in exact arithmetic, where plain steps would need thousands.
TEST(it_solves_a_slow_linear_iteration_in_a_few_steps) {
  Anderson anderson;
  State state = column(0, 0, 0);
  for (int t = 0; t < 8; ++t) {
    const State next = step(state, column(0.99, 0.9, 0.5));
    state = anderson.mix(state, next).value_or(next);
  }
  CHECK_NEAR((state - kFixedPoint).norm(), 0, 1e-6);
}

TEST(it_still_converges_once_its_memory_is_full) {
  constexpr int kSize = 40;
  const State rates = Eigen::VectorXd::LinSpaced(kSize, 0.1, 0.95);
  Anderson anderson;
  State state = State::Ones(kSize, 1);
  for (int t = 0; t < 60; ++t) {
    const State next = rates.cwiseProduct(state);
    state = anderson.mix(state, next).value_or(next);
  }
  CHECK_NEAR(state.norm(), 0, 1e-6);  // Plain steps would leave 0.05.
}

TEST(it_needs_a_history_and_can_forget_it) {
  const State rates = column(0.5, 0.5, 0.5), first = column(0, 0, 0), second = step(first, rates);
  Anderson anderson;
  CHECK(!anderson.mix(column(9, 0, 0), column(0, 9, 0)));
  CHECK(anderson.mix(column(0, 9, 0), column(0, 0, 9)));
  anderson.forget();
  CHECK(!anderson.mix(first, second));
  CHECK_NEAR((anderson.mix(second, step(second, rates)).value() - kFixedPoint).norm(), 0, 1e-6);
}

TEST(it_moves_away_from_a_fixed_point_that_repels) {
  const State rates = column(1.1, 1.1, 1.1), first = column(0, 0, 0);
  const State second = step(first, rates), third = step(second, rates);
  Anderson anderson;
  anderson.mix(first, second);
  CHECK((anderson.mix(second, third).value() - kFixedPoint).norm() > (third - kFixedPoint).norm());
}

TEST(it_stays_at_a_fixed_point) {
  Anderson anderson;
  for (int t = 0; t < 3; ++t) {
    CHECK(anderson.mix(kFixedPoint, kFixedPoint).value_or(kFixedPoint) == kFixedPoint);
  }
}

}  // namespace
