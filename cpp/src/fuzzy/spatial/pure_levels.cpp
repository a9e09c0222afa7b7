#include "fuzzy/spatial/pure_levels.hpp"

#include <algorithm>

#include "fuzzy/data/sampling.hpp"

namespace softroot::fuzzy::spatial {

Matrix pure_levels(const Neighborhood& neighborhood, const std::int32_t* labels, Matrix centers) {
  // The sample has about this many cells, and the median of fewer pixels is mostly noise.
  constexpr Index kCells = 50'000, kLeastInterior = 10;
  const Pixels& pixels = neighborhood.pixels;
  const Index d = pixels.n_channels();
  std::vector<std::vector<double>> interiors(centers.rows);
  std::vector<Neighbor> neighbors;
  for (const Index pixel : pixels.sample(std::max(kCells / d, 200 * centers.rows))) {
    if (labels[pixel] < 0) continue;
    neighborhood.find(pixels.place_of(pixel), neighbors);
    const auto agrees = [&](const Neighbor& other) {
      return pixels.is_inside(other.place) && labels[pixels.pixel_at(other.place)] == labels[pixel];
    };
    if (!std::all_of(neighbors.begin(), neighbors.end(), agrees)) continue;
    std::vector<double>& rows = interiors[labels[pixel]];
    rows.resize(rows.size() + d);
    pixels.read_one(pixels.place_of(pixel), &rows[rows.size() - d]);
  }
  for (Index j = 0; j < centers.rows; ++j) {
    const Index n = static_cast<Index>(interiors[j].size()) / d;
    if (n < kLeastInterior) continue;
    const std::vector<double> medians = column_medians(MatrixView(interiors[j].data(), n, d));
    std::copy(medians.begin(), medians.end(), &centers(j, 0));
  }
  return centers;
}

}  // namespace softroot::fuzzy::spatial
