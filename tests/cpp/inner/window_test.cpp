// The ring that adds up neighbours' values, against a loop over each point's neighbours.
#include <algorithm>
#include <random>

#include "fuzzy/spatial/flicm/coupling.hpp"
#include "testing.hpp"

using namespace softroot;
using namespace softroot::fuzzy::spatial;

namespace {

constexpr Index kClusters = 3;
constexpr double kAlpha = 0.75;

double value_of(Index point, Index j) { return static_cast<double>(1 + (7 * point + 13 * j) % 31); }

// Each point's weighted sum over its neighbours, with the clusters side by side.
std::vector<double> sums_by_hand(const Neighborhood& neighborhood) {
  const Pixels& pixels = neighborhood.pixels;
  std::vector<Index> point_at(pixels.image.values.size(), -1), pixel_of;
  for (const Span& span : pixels.spans) {
    for (Index i = 0; i < span.count; ++i) {
      point_at[span.pixel + i] = span.point + i;
      pixel_of.push_back(span.pixel + i);
    }
  }
  std::vector<double> sums(pixels.n_points() * kClusters);
  std::vector<Neighbor> neighbors;
  for (Index point = 0; point < pixels.n_points(); ++point) {
    neighborhood.find(pixels.place_of(pixel_of[point]), neighbors);
    for (const auto& [place, weight] : neighbors) {
      if (!pixels.is_inside(place)) continue;
      const Index other = point_at[pixels.pixel_at(place)];
      for (Index j = 0; other >= 0 && j < kClusters; ++j) {
        sums[point * kClusters + j] += kAlpha * weight * value_of(other, j);
      }
    }
  }
  return sums;
}

template <class Real>
void check_window(const Neighborhood& neighborhood) {
  const Kernels& kernels = kernels_for(dtype_of<Real>());
  const Index n = neighborhood.pixels.n_points(), tile_size = kernels.tile_size;
  const std::vector<double> expected = sums_by_hand(neighborhood);
  const Coupling coupling(neighborhood, kAlpha);
  Window window(coupling, kernels, kClusters);
  // A thread reuses its window for bands that start anywhere.
  for (const Index start : {n / tile_size / 2 * tile_size, Index{0}}) {
    const Context context(sizeof(Real), "-byte numbers, from point ", start);
    Index asked_up_to = 0;
    window.start_at(start, [&](Index point, int count, std::byte* out, Index stride) {
      CHECK(point >= asked_up_to);
      CHECK(point / tile_size == (point + count - 1) / tile_size);
      asked_up_to = point + count;
      for (Index j = 0; j < kClusters; ++j) {
        Real* row = reinterpret_cast<Real*>(out) + j * stride;
        for (int i = 0; i < count; ++i) row[i] = static_cast<Real>(value_of(point + i, j));
        std::fill_n(row + count, kernels.vector_size, Real{1e6});  // What a kernel may spoil.
      }
    });
    for (Index first = start; first < n; first += tile_size) {
      const auto count = static_cast<int>(std::min(tile_size, n - first));
      TileRow rows[kClusters + 1]{};  // The kernel reads a little past the last row.
      window.add_neighbors(first, count, rows);
      for (Index j = 0; j < kClusters; ++j) {
        for (int i = 0; i < count; ++i) {
          const double sum = expected[(first + i) * kClusters + j];
          CHECK_NEAR(reinterpret_cast<const Real*>(rows[j].bytes)[i], sum, 1e-5 * sum);
        }
      }
    }
  }
}

void check_image(const Image& image, int width = 3, int connectivity = 0) {
  Executor executor{RunOptions()};
  const Pixels pixels(image, fuzzy::Traits(), executor);
  SpatialSettings settings;
  settings.method = SpatialMethod::flicm;
  settings.window = width;
  if (connectivity > 0) settings.connectivity = connectivity;
  const Neighborhood neighborhood(pixels, settings);
  check_window<float>(neighborhood);
  check_window<double>(neighborhood);
}

// Lines are shorter and longer than a tile, and each image goes round the ring several times.
TEST(grids_with_and_without_a_mask) {
  const std::vector<std::vector<Index>> shapes{{5000}, {900, 5}, {40, 131}, {9, 700}, {14, 19, 23}};
  std::mt19937 engine(0);
  for (const std::vector<Index>& shape : shapes) {
    Index size = 1;
    for (const Index length : shape) size *= length;
    const std::vector<double> values(size, 1.0);
    // Scattered holes, and a gap longer than the ring.
    std::vector<std::uint8_t> mask(size);
    for (Index i = 0; i < size; ++i) mask[i] = engine() % 9 != 0 && (i < 900 || i > 3400);
    for (const bool masked : {false, true}) {
      const Context context(size, " pixels in lines of ", shape.back(), masked ? ", masked" : "");
      const Image image({values.data(), shape}, masked ? GridView(mask.data(), shape) : GridView());
      check_image(image, 3, 1);
      check_image(image, 3, 3);
      check_image(image, 5, 2);
    }
  }
}

TEST(a_graph_with_near_and_far_links) {
  constexpr Index n = 1500;
  const std::vector<double> values(n, 1.0);
  std::vector<double> weights;
  std::vector<std::int32_t> columns;
  std::vector<std::int64_t> row_starts{0};
  for (Index row = 0; row < n; ++row) {
    for (Index link = 0; link < row % 4; ++link) {
      columns.push_back(static_cast<std::int32_t>((row + 1 + 611 * link) % n));
      weights.push_back(static_cast<double>(1 + link));
    }
    row_starts.push_back(static_cast<std::int64_t>(columns.size()));
  }
  Image table(GridView(values.data(), {n}));
  table.neighbors = {MatrixView(weights.data(), row_starts.back()), columns.data(),
                     row_starts.data(), n, n};
  check_image(table);
}

}  // namespace
