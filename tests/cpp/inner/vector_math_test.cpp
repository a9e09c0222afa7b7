// The vector log, exp and power of the active instruction set, against the standard library's.
#include <algorithm>
#include <cstring>
#include <limits>

#include "kernels/kernels.hpp"
#include "testing.hpp"

using namespace softroot;

namespace {

constexpr int kSamples = 4001;
// The error allowed, in epsilons of the result.
constexpr double kEpsilons = 4;

// Runs a kernel over any number of values, a tile at a time.
template <class Real, class Kernel>
std::vector<Real> run_kernel(std::vector<Real> values, const Kernel& kernel) {
  const std::size_t tile_size = kernels_for(dtype_of<Real>()).tile_size;
  for (std::size_t first = 0; first < values.size(); first += tile_size) {
    const std::size_t count = std::min(tile_size, values.size() - first);
    TileRow row{};
    std::memcpy(row.bytes, &values[first], count * sizeof(Real));
    kernel(row, static_cast<int>(count), row);
    std::memcpy(&values[first], row.bytes, count * sizeof(Real));
  }
  return values;
}

template <class Real, class Function>
std::vector<Real> evenly(double least, double greatest, const Function& function) {
  std::vector<Real> values;
  for (int i = 0; i < kSamples; ++i) {
    values.push_back(static_cast<Real>(function(least + (greatest - least) * i / (kSamples - 1))));
  }
  return values;
}

double itself(double x) { return x; }
double exponential(double x) { return std::exp(x); }

template <class Real>
struct Limits : std::numeric_limits<Real> {
  // A little inside the logarithms of the normal range.
  static double widest_log() { return -std::log(double{Limits::min()}) - 1; }
};

template <class Real>
void check_log() {
  const Kernels& kernels = kernels_for(dtype_of<Real>());
  for (const double reach : {1e-4, 1.0, Limits<Real>::widest_log()}) {
    const std::vector<Real> x = evenly<Real>(-reach, reach, exponential);
    const std::vector<Real> found = run_kernel(x, kernels.log);
    for (int i = 0; i < kSamples; ++i) {
      const double expected = std::log(double{x[i]});
      CHECK_NEAR(found[i], expected, kEpsilons * Limits<Real>::epsilon() * std::abs(expected));
    }
  }
  const Real of_zero = run_kernel<Real>({0}, kernels.log)[0];
  CHECK(std::isfinite(of_zero) && of_zero < -Limits<Real>::widest_log());
}

// Rounding the exponent moves the result, by more as the exponent grows.
template <class Real>
void check_exponential(Real found, double expected) {
  const double epsilons = kEpsilons + 2 * std::abs(std::log(expected));
  CHECK_NEAR(found / expected, 1, epsilons * Limits<Real>::epsilon());
}

template <class Real>
void check_exp() {
  const Kernels& kernels = kernels_for(dtype_of<Real>());
  for (const double reach : {1.0, Limits<Real>::widest_log()}) {
    const std::vector<Real> x = evenly<Real>(-reach, reach, itself),
                            found = run_kernel(x, kernels.exp);
    for (int i = 0; i < kSamples; ++i) check_exponential(found[i], std::exp(double{x[i]}));
  }
  const std::vector<Real> ends =
      run_kernel<Real>({0, -1e4, -Limits<Real>::max(), 1e4}, kernels.exp);
  CHECK(ends[0] == 1);
  CHECK(ends[1] == 0 && ends[2] == 0);
  CHECK(std::isfinite(ends[3]) && ends[3] > Limits<Real>::max() / 4);
}

template <class Real>
void check_power() {
  for (const double exponent : {0.3, 0.5, 1.0, 1.7, 2.0, 1 / (1.2 - 1), 7.0}) {
    const Context context("exponent ", exponent);
    const auto power = [&](const TileRow& in, int count, TileRow& out) {
      kernels_for(dtype_of<Real>()).power(in, exponent, count, out);
    };
    const std::vector<Real> x = evenly<Real>(-10, 10, exponential), found = run_kernel(x, power);
    for (int i = 0; i < kSamples; ++i) check_exponential(found[i], std::pow(x[i], exponent));
    CHECK(run_kernel<Real>({0, 1}, power) == std::vector<Real>{0, 1});
  }
}

TEST(log_of_floats) { check_log<float>(); }
TEST(log_of_doubles) { check_log<double>(); }
TEST(exp_of_floats) { check_exp<float>(); }
TEST(exp_of_doubles) { check_exp<double>(); }
TEST(powers_of_floats) { check_power<float>(); }
TEST(powers_of_doubles) { check_power<double>(); }

}  // namespace
