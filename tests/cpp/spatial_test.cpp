// Segments a noisy, shaded picture of two halves through the C++ interface.
#include "softroot/spatial.hpp"

#include <cmath>
#include <random>
#include <vector>

#include "testing.hpp"

using namespace softroot;

namespace {

constexpr Index kRows = 60, kColumns = 70, kPixels = kRows * kColumns;

int class_of(Index pixel) { return pixel % kColumns >= kColumns / 2; }

double share_right(const std::vector<std::int32_t>& labels, const std::vector<std::uint8_t>& mask) {
  double n_right = 0;
  for (Index i = 0; i < kPixels; ++i) n_right += labels[i] == (mask[i] ? class_of(i) : -1);
  return n_right / kPixels;
}

TEST(every_method_segments_a_shaded_picture) {
  std::mt19937 random(0);
  std::vector<std::uint16_t> pixels(kPixels);
  std::vector<std::uint8_t> mask(kPixels);
  for (Index i = 0; i < kPixels; ++i) {
    const double shade = 0.8 + 0.4 * static_cast<double>(i / kColumns) / kRows;
    const double value = 1000 + 400 * class_of(i) + static_cast<double>(random() % 500);
    mask[i] = i % 17 != 0;
    pixels[i] = static_cast<std::uint16_t>(mask[i] ? shade * value : 65535);
  }
  const Image image({pixels.data(), {kRows, kColumns}}, {mask.data(), {kRows, kColumns}});

  SpatialOptions options;
  options.run.seed = 0;
  options.bias_degree = 1;
  for (const auto method :
       {SpatialMethod::mean, SpatialMethod::median, SpatialMethod::fcm_s, SpatialMethod::flicm}) {
    const Context context(name_of(method));
    options.method = method;
    std::vector<std::int32_t> labels(kPixels), predicted(kPixels);
    std::vector<float> field(kPixels);
    std::vector<double> memberships(2 * kPixels);
    SpatialDestination out, again;
    out.labels = labels.data();
    out.memberships = memberships.data();
    out.bias_field = field.data();
    again.labels = predicted.data();
    const SpatialFit fitted = fit(image, options, out);
    CHECK(fitted.report.converged);
    CHECK(share_right(labels, mask) > 0.98);
    CHECK(std::isnan(memberships[0]) && std::isnan(field[0]));
    CHECK_NEAR(field[1], 0.8, 0.03);
    const double objective = predict_into(fitted.model, image, again);
    CHECK_NEAR(objective / fitted.report.objective, 1, 1e-4);
    CHECK(predicted == labels);
  }
  CHECK_THROWS(std::invalid_argument, "needs its method", predict_into(SpatialModel(), image, {}));
}

// With alpha = 1 each point becomes its pair's mean.
TEST(a_graph_of_two_linked_pairs) {
  const double values[] = {0, 2, 10, 14}, weights[] = {1, 1, 1, 1};
  const std::int32_t columns[] = {1, 0, 3, 2};
  const std::int64_t row_starts[] = {0, 1, 2, 3, 4};
  Image table(GridView(values, {4}));
  table.neighbors = {MatrixView(weights, 4), columns, row_starts, 4, 4};
  SpatialOptions hard;
  hard.m = 1;
  hard.alpha = 1;
  const SpatialFit pairs = fit(table, hard);
  CHECK(pairs.model.clusters.centers.values == std::vector<double>{1, 12});
  CHECK_NEAR(pairs.report.objective, 20, 1e-9);

  table.neighbors.cols = 5;
  CHECK_THROWS(std::invalid_argument, "a row and a column", fit(table, hard));
  CHECK_THROWS(std::invalid_argument, "one to three axes", fit(Image(), hard));
}

TEST(labels_priors_and_fractions) {
  const double x[] = {9, 8, 1, 0, 4.5};
  const int known[] = {0, -1, 1, -1, -1};
  const double priors[] = {1, 1, 1, 1, 1, 1, 1, 1, 0, 1};
  Points points{MatrixView(x, 5)};
  points.known_labels = MatrixView(known, 5);
  points.priors = MatrixView(priors, 5, 2);
  std::vector<std::int32_t> labels(5);
  double fractions[10];
  Destination out;
  out.labels = labels.data();
  out.fractions = fractions;
  const Matrix centers = fit(points, FuzzyCMeansOptions(), out).model.centers;
  CHECK(labels == std::vector<std::int32_t>{0, 0, 1, 1, 1});
  CHECK_NEAR(fractions[8] * centers(0, 0) + fractions[9] * centers(1, 0), 4.5, 1e-6);
  CHECK_THROWS(std::invalid_argument, "cannot be used with", fit(points, MiniBatchOptions()));
  CHECK_THROWS(std::invalid_argument, "cannot be used with", fit(points, PossibilisticOptions()));
  CHECK_THROWS(std::invalid_argument, "cannot be used with", fit(points, KernelOptions()));
}

// The upper and the lower half of a picture, each with two rows of the other.
struct Halves final : ChunkSource {
  const double* pixels;

  Index n_channels() const override { return 1; }
  Tally total(const ChunkRequest& request) override {
    Tally sum;
    for (const Index halo_above : {0, 2}) {
      const Index top = halo_above ? kRows / 2 - 2 : 0;
      Image chunk({pixels + top * kColumns, {kRows / 2 + 2, kColumns}});
      chunk.placement = {
          {kRows, kColumns}, {top, 0}, {halo_above, 0}, {halo_above + kRows / 2, kColumns}};
      sum.merge(answer(request, chunk));
    }
    return sum;
  }
};

TEST(chunks_give_the_fit_of_the_whole) {
  std::mt19937 random(0);
  std::vector<double> pixels(kPixels);
  for (Index i = 0; i < kPixels; ++i) pixels[i] = 400.0 * class_of(i) + random() % 500;
  Halves halves;
  halves.pixels = pixels.data();
  SpatialOptions options;
  options.run.seed = 0;
  const SpatialFit whole = fit(Image({pixels.data(), {kRows, kColumns}}), options);
  const SpatialFit chunked = fit(halves, options);
  CHECK_NEAR(*chunked.model.alpha, *whole.model.alpha, 1e-9);
  CHECK_NEAR(chunked.report.objective / whole.report.objective, 1, 1e-8);
}

}  // namespace
