// The validity indices from C++, on cases small enough to work by hand.
#include <cmath>
#include <cstdio>
#include <softroot/validity.hpp>

namespace {

using namespace softroot;

int n_failures = 0;

void expect(bool holds, const char* what) {
  if (!holds) std::printf("FAILED: %s\n", what), ++n_failures;
}

bool near(double a, double b) { return std::abs(a - b) < 1e-12; }

template <class Error, class Call>
bool throws(const Call& call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

void hard_partitions() {
  const float x[] = {0, 1, 5, 7, 100};
  const MatrixView points(x, 5);
  const std::vector<std::int32_t> labels{0, 0, 2, 2, -1};
  const auto pairs = validity::pair_indices(points, labels);
  expect(near(pairs.silhouettes[0], 5.0 / 6), "a silhouette");
  expect(std::isnan(pairs.silhouettes[4]), "noise is left out");
  expect(near(pairs.dunn(), 2), "Dunn");
  expect(near(validity::davies_bouldin(points, labels), 1.5 / 5.5), "Davies-Bouldin");

  const double last_rows[] = {7, 6, 2, 0, 93, 100, 99, 95, 93, 0};
  const auto part = validity::pair_indices_of_rows(MatrixView(last_rows, 2, 5), 3, labels);
  expect(near(part.silhouettes[0], pairs.silhouettes[3]), "rows of a distance matrix");

  expect(throws<std::invalid_argument>([&] { validity::pair_indices(points, {0, 1}); }),
         "too few labels");
  expect(throws<std::invalid_argument>([&] { validity::davies_bouldin(points, {0, 0, 0, 0, 0}); }),
         "one cluster");
  validity::PairOptions cancelling;
  cancelling.run.progress = [](const Progress&) { return false; };
  expect(throws<Cancelled>([&] { validity::pair_indices(points, labels, cancelling); }),
         "cancelling");
}

void fuzzy_partitions() {
  const Matrix u(4, 2, {1, 0, 0.5, 0.5, 0, 1, 0.1, 0.1});
  const Matrix to_centers(4, 2, {0, 2, 1, 1, 2, 0, 9, 9});
  validity::ClusterDistances distances;
  distances.values = to_centers;
  const auto sums = validity::partition_sums(u, {}, distances);
  expect(sums.weight == 3 && near(sums.squares, 2.5), "the partition coefficient");
  expect(near(sums.entropy, std::log(2.0)), "the partition entropy");
  expect(near(sums.compactness, 0.5), "the objective");
  expect(validity::harden(u).labels == std::vector<std::int32_t>{0, 0, 1, -1}, "labels");

  const Matrix hard(4, 2, {1, 0, 1, 0, 0, 1, 0, 1});
  expect(near(validity::fuzzy_rand(u, hard), 2.0 / 3), "the fuzzy Rand index");
  expect(throws<std::invalid_argument>([&] { validity::harden(to_centers); }), "sums above 1");
}

}  // namespace

int main() {
  hard_partitions();
  fuzzy_partitions();
  return n_failures;
}
