// Subspace iteration with a Chebyshev filter. Unlike Lanczos it finds repeated eigenvalues, which
// every graph of several components has.
#include "fuzzy/solve/eigenvectors.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/random.hpp"

namespace softroot::fuzzy {
namespace {

Index block_width(Index least) { return (least + kBlockStep - 1) / kBlockStep * kBlockStep; }

// The best estimates within the block's span.
Eigensystem rayleigh_ritz(const BlockProduct& times, const RowMajor& block) {
  constexpr double kLeastLength = 1e-14;  // Squared, and relative: any less is rounding.
  const auto [lengths, axes] = eigensystem(product(block.transpose(), block));
  const Eigen::VectorXd factors =
      lengths.cwiseMax(kLeastLength * lengths.maxCoeff()).cwiseSqrt().cwiseInverse();
  const State to_unit = axes * factors.asDiagonal();
  const RowMajor basis = product(block, to_unit);
  RowMajor image = basis;
  times(basis, image);
  const Eigensystem within = eigensystem(product(basis.transpose(), image));
  return {within.values, product(basis, within.vectors)};
}

// Applies the polynomial that stays within 1 on [-1, cut] and grows fastest above it.
RowMajor filtered(const BlockProduct& times, RowMajor block, double cut) {
  // The logarithm of its value at 1. Much more would leave the vectors all but parallel.
  constexpr double kGrowth = 6, kHighestDegree = 200;
  const double middle = (cut - 1) / 2, radius = (cut + 1) / 2;
  const double degree = std::min(kGrowth / std::acosh((1 - middle) / radius), kHighestDegree);
  RowMajor before = RowMajor::Zero(block.rows(), block.cols()), image = before;
  for (int step = 0; step < degree; ++step) {
    times(block, image);
    before = (step == 0 ? 1 : 2) / radius * (image - middle * block) - before;
    before.swap(block);
  }
  return block;
}

}  // namespace

Eigensystem leading_eigenvectors(const BlockProduct& times, Index n, Index count) {
  // Spare vectors keep the cut well below the eigenvalues that are wanted.
  const Index width = block_width(count + std::max<Index>(3, count / 4));
  constexpr int kMostRounds = 20;
  constexpr double kSettled = 0.03, kRounding = 1e-9;
  Eigensystem found;
  if (n <= 2 * width) {
    RowMajor matrix(n, block_width(n));
    times(RowMajor::Identity(n, matrix.cols()), matrix);
    found = eigensystem(matrix.leftCols(n));
  } else {
    Random random(0);
    RowMajor block(n, width);
    std::generate_n(block.data(), block.size(), [&] { return random.uniform() - 0.5; });
    found = rayleigh_ritz(times, block);
    for (int round = 0; round < kMostRounds; ++round) {
      const Eigen::ArrayXd before = found.values;
      found = rayleigh_ritz(
          times, filtered(times, found.vectors, std::clamp(before[0], 0.0, 1 - kRounding)));
      const auto now = found.values.array();
      // The first eigenvalue is 1, so its error is judged on the scale of the second.
      const double least = std::max(1 - now[width - 2], kRounding);
      if (((now - before).abs() <= kSettled * (1 - now).max(least)).tail(count).all()) break;
    }
  }
  return {found.values.tail(count), found.vectors.rightCols(count)};
}

}  // namespace softroot::fuzzy
