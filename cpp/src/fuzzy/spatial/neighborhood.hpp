// Who a point's neighbours are, and what each one weighs: on a grid or in a graph.
#pragma once

#include <vector>

#include "fuzzy/spatial/pixels.hpp"

namespace softroot::fuzzy::spatial {

struct Neighbor {
  Place place;
  double weight;  // Positive, and at most 1.
};

class Neighborhood {
 public:
  // Checks the settings, the spacing and the graph.
  Neighborhood(const Pixels& pixels, const SpatialSettings& settings);

  const Pixels& pixels;
  std::vector<Neighbor> stencil;  // On a grid: the neighbours of the origin,
  Place reach{};                  // and how far they lie along each axis.

  bool is_graph() const { return static_cast<bool>(pixels.image.neighbors); }
  // Some of them may hold no data, or lie beyond the image.
  void find(const Place& place, std::vector<Neighbor>& neighbors) const;
  Box with_halo(Box box) const;
  // How far each neighbour of the stencil lies in a row-major array that covers the box.
  std::vector<Index> offsets_in(const Box& box) const;

 private:
  void build_stencil();

  const SpatialSettings& settings_;
};

inline Index size_of(const Box& box) { return box.length(0) * box.length(1) * box.length(2); }

inline Index offset_in(const Box& box, const Place& at) {
  return ((at[0] - box.first[0]) * box.length(1) + at[1] - box.first[1]) * box.length(2) + at[2] -
         box.first[2];
}

}  // namespace softroot::fuzzy::spatial
