// The C++ interface beside this machine's limits. `python benchmarks/wide.py native` builds it.
#include <omp.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <softroot/fuzzy.hpp>

namespace {

template <class Call>
double best_time(const Call& call) {
  double best = 1e9;
  for (int repeat = 0; repeat < 5; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    call();
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

volatile double sink;

double multiply_adds_per_second() {
  typedef double Vec __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
  constexpr int kChains = 12, kSteps = 5'000'000;
  const double seconds = best_time([] {
#pragma omp parallel
    {
      Vec chains[kChains];
      for (int c = 0; c < kChains; ++c) chains[c] = Vec{} + (sink + c);
      for (int step = 0; step < kSteps; ++step) {
        for (Vec& chain : chains) chain = chain * 0.999 + 0.001;
      }
      for (const Vec& chain : chains) sink = chain[0];
    }
  });
  return 1.0 * omp_get_max_threads() * kChains * kSteps * (sizeof(Vec) / 8) / seconds;
}

double bytes_per_second(const std::vector<double>& values) {
  return 8.0 * values.size() / best_time([&] {
           double total = 0;
#pragma omp parallel for simd reduction(+ : total)
           for (std::size_t i = 0; i < values.size(); i += 4) total += values[i];
           sink = total;
         });
}

}  // namespace

int main() {
  std::mt19937 engine(0);
  std::vector<double> values(40'000'000);
  for (double& value : values) value = engine() * 0x1p-32;
  const double arithmetic = multiply_adds_per_second(), memory = bytes_per_second(values);
  std::printf("\nLimits: %.0f billion multiply-adds and %.0f GB read a second.\n\n",
              arithmetic / 1e9, memory / 1e9);
  std::puts(
      "| n x d, k | Iteration in C++, ms | Share of peak multiply-adds | Share of peak reading "
      "|\n|---|---|---|---|");

  for (const auto [n, d, k] :
       {std::array{10'000'000, 4, 2}, {5'000'000, 8, 10}, {500'000, 64, 32}, {100'000, 384, 50}}) {
    softroot::FuzzyCMeansOptions options;
    options.n_clusters = k;
    options.m = 2;
    options.tol = 0;
    options.accelerate = false;
    options.initial_centers = softroot::Matrix(k, d, {values.begin(), values.begin() + k * d});
    const auto run = [&, points = softroot::MatrixView(values.data(), n, d)](int n_iterations) {
      options.max_iter = n_iterations;
      return best_time([&] { softroot::fit(points, options); });
    };
    const double seconds = (run(17) - run(2)) / 15;
    // One multiply-add for each cost term and one for each sum; the rule's work is not counted.
    std::printf("| %d x %d, %d | %.1f | %.0f%% | %.0f%% |\n", n, d, k, 1e3 * seconds,
                100 * 2.0 * n * d * k / seconds / arithmetic, 100 * 8.0 * n * d / seconds / memory);
  }
}
