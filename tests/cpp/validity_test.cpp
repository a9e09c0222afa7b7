// The validity indices from C++, on cases small enough to work by hand.
#include <cmath>
#include <softroot/validity.hpp>

#include "testing.hpp"

namespace {

using namespace softroot;

constexpr double kRounding = 1e-12;

TEST(hard_partitions) {
  const float x[] = {0, 1, 5, 7, 100};
  const MatrixView points(x, 5);
  const std::vector<std::int32_t> labels{0, 0, 2, 2, -1};
  const auto pairs = validity::pair_indices(points, labels);
  CHECK_NEAR(pairs.silhouettes[0], 5.0 / 6, kRounding);
  CHECK(std::isnan(pairs.silhouettes[4]));
  CHECK_NEAR(pairs.dunn(), 2, kRounding);
  CHECK_NEAR(validity::davies_bouldin(points, labels), 1.5 / 5.5, kRounding);

  const double last_rows[] = {7, 6, 2, 0, 93, 100, 99, 95, 93, 0};
  const auto part = validity::pair_indices_of_rows(MatrixView(last_rows, 2, 5), 3, labels);
  CHECK_NEAR(part.silhouettes[0], pairs.silhouettes[3], kRounding);

  CHECK_THROWS(std::invalid_argument, "one label for each", validity::pair_indices(points, {0, 1}));
  CHECK_THROWS(std::invalid_argument, "at least 2",
               validity::davies_bouldin(points, {0, 0, 0, 0, 0}));
  validity::PairOptions cancelling;
  cancelling.run.progress = [](const Progress&) { return false; };
  CHECK_THROWS(Cancelled, "cancelled", validity::pair_indices(points, labels, cancelling));
}

TEST(fuzzy_partitions) {
  const Matrix u(4, 2, {1, 0, 0.5, 0.5, 0, 1, 0.1, 0.1});
  const Matrix to_centers(4, 2, {0, 2, 1, 1, 2, 0, 9, 9});
  validity::ClusterDistances distances;
  distances.values = to_centers;
  const auto sums = validity::partition_sums(u, {}, distances);
  CHECK(sums.weight == 3);
  CHECK_NEAR(sums.squares, 2.5, kRounding);
  CHECK_NEAR(sums.entropy, std::log(2.0), kRounding);
  CHECK_NEAR(sums.compactness, 0.5, kRounding);
  CHECK(validity::harden(u).labels == std::vector<std::int32_t>{0, 0, 1, -1});

  const Matrix hard(4, 2, {1, 0, 1, 0, 0, 1, 0, 1});
  CHECK_NEAR(validity::fuzzy_rand(u, hard), 2.0 / 3, kRounding);
  CHECK_THROWS(std::invalid_argument, "sum to at most 1", validity::harden(to_centers));
}

}  // namespace
