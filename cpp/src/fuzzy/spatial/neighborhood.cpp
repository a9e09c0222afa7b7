#include "fuzzy/spatial/neighborhood.hpp"

#include <algorithm>
#include <cmath>

#include "fuzzy/models/checks.hpp"
#include "runtime/checks.hpp"
#include "runtime/dtypes.hpp"

namespace softroot::fuzzy::spatial {
namespace {

constexpr int kWidestWindow = 15;
// A median has no use for weights, so it leaves out neighbours that are twice as far as usual.
constexpr double kLeastMedianWeight = 0.25;

void check_graph(const Image& image, const SpatialSettings& settings) {
  const SparseView& graph = image.neighbors;
  const Index n = image.values.size();
  if (image.values.shape.size() != 1 || graph.rows != n || graph.cols != n) {
    refuse("neighbors must have a row and a column for each of the ", n, " rows of X, got shape (",
           graph.rows, ", ", graph.cols, ").");
  }
  const char* for_grids = !image.spacing.empty()     ? "spacing"
                          : settings.window != 3     ? "window"
                          : settings.connectivity    ? "connectivity"
                          : settings.bias_degree > 0 ? "bias_degree"
                                                     : nullptr;
  if (for_grids) refuse(for_grids, " is for images, and has no meaning with neighbors.");
  visit(graph.values, [&](auto* weights) {
    for (Index row = 0; row < n; ++row) {
      const Index begin = graph.row_starts[row], end = graph.row_starts[row + 1];
      if (begin < 0 || end < begin || end > graph.values.rows) {
        refuse("Row ", row, " of neighbors spans entries ", begin, " to ", end, " of ",
               graph.values.rows, ".");
      }
      for (Index at = begin; at < end; ++at) {
        const Index column = graph.columns[at];
        const auto weight = static_cast<double>(weights[at * graph.values.row_stride]);
        if (column < 0 || column >= n) refuse("neighbors names column ", column, " of ", n, ".");
        if (weight >= 0 && std::isfinite(weight)) continue;
        refuse("neighbors must hold finite, non-negative weights, got ", weight, " at row ", row,
               ", column ", column, ".");
      }
    }
  });
}

// A row of a graph may be in any order, and repeated entries add up.
void merge_repeats(std::vector<Neighbor>& row) {
  std::sort(row.begin(), row.end(), [](auto& a, auto& b) { return a.place[2] < b.place[2]; });
  std::size_t size = 0;
  for (const Neighbor& neighbor : row) {
    if (size > 0 && row[size - 1].place[2] == neighbor.place[2]) {
      row[size - 1].weight += neighbor.weight;
    } else {
      row[size++] = neighbor;
    }
  }
  row.resize(size);
}

// In units of the finest axis that has neighbours.
std::array<double, 3> relative_spacing(const Pixels& pixels) {
  const std::vector<double>& given = pixels.image.spacing;
  std::array<double, 3> spacing{1, 1, 1};
  if (given.empty()) return spacing;
  const std::size_t n_axes = pixels.image.values.shape.size();
  if (given.size() != n_axes) {
    refuse("spacing must hold one number for each of the image's ", n_axes, " axes, got ",
           given.size(), ".");
  }
  for (const double step : given) require_positive("spacing", step);
  std::copy_backward(given.begin(), given.end(), spacing.end());
  double finest = HUGE_VAL;
  for (int axis = 0; axis < 3; ++axis) {
    if (pixels.shape[axis] > 1) finest = std::min(finest, spacing[axis]);
  }
  for (double& step : spacing) step = std::clamp(step / finest, 1.0, 1e10);
  return spacing;
}

}  // namespace

Neighborhood::Neighborhood(const Pixels& points, const SpatialSettings& settings)
    : pixels(points), settings_(settings) {
  if (is_graph()) {
    check_graph(pixels.image, settings);
  } else {
    build_stencil();
  }
}

void Neighborhood::build_stencil() {
  const int window = settings_.window;
  require(window >= 3 && window <= kWidestWindow && window % 2 == 1, "window", window,
          "an odd number from 3 to 15");
  int n_axes = 0;
  for (int axis = 0; axis < 3; ++axis) {
    reach[axis] = std::min<Index>(window / 2, pixels.shape[axis] - 1);
    n_axes += reach[axis] > 0;
  }
  const bool flicm = settings_.method == SpatialMethod::flicm;
  const int connectivity = settings_.connectivity.value_or(n_axes == 3 ? 1 : 3);
  require(connectivity >= 1 && connectivity <= 3, "connectivity", connectivity,
          "1, 2, 3 or 'auto'");

  const auto spacing = relative_spacing(pixels);
  for (Index z = -reach[0]; z <= reach[0]; ++z) {
    for (Index y = -reach[1]; y <= reach[1]; ++y) {
      for (Index x = -reach[2]; x <= reach[2]; ++x) {
        const int n_moved = (z != 0) + (y != 0) + (x != 0);
        if (n_moved > connectivity || (n_moved == 0 && !settings_.include_center)) continue;
        const double squared =
            std::pow(z * spacing[0], 2) + std::pow(y * spacing[1], 2) + std::pow(x * spacing[2], 2);
        // With square pixels, all neighbours weigh the same in a mean.
        const double weight = flicm     ? 1 / (1 + std::sqrt(squared))
                              : n_moved ? (z * z + y * y + x * x) / squared
                                        : 1;
        if (settings_.method == SpatialMethod::median && weight <= kLeastMedianWeight) continue;
        stencil.push_back({{z, y, x}, weight});
      }
    }
  }
}

void Neighborhood::find(const Place& at, std::vector<Neighbor>& neighbors) const {
  neighbors = stencil;
  for (Neighbor& neighbor : neighbors) {
    for (int axis = 0; axis < 3; ++axis) neighbor.place[axis] += at[axis];
  }
  if (!is_graph()) return;

  const SparseView& graph = pixels.image.neighbors;
  const Index row = at[2];
  visit(graph.values, [&](auto* weights) {
    for (Index i = graph.row_starts[row]; i < graph.row_starts[row + 1]; ++i) {
      const auto weight = static_cast<double>(weights[i * graph.values.row_stride]);
      if (weight == 0 || graph.columns[i] == row) continue;
      neighbors.push_back({{0, 0, graph.columns[i]}, weight});
    }
  });
  merge_repeats(neighbors);
  double largest = 0;
  for (const Neighbor& neighbor : neighbors) largest = std::max(largest, neighbor.weight);
  // The heaviest neighbour counts as an adjacent pixel does.
  const double adjacent = settings_.method == SpatialMethod::flicm ? 0.5 : 1;
  for (Neighbor& neighbor : neighbors) neighbor.weight = neighbor.weight / largest * adjacent;
  if (settings_.include_center) neighbors.push_back({at, 1});
}

Box Neighborhood::with_halo(Box box) const {
  for (int axis = 0; axis < 3; ++axis) {
    box.first[axis] -= reach[axis];
    box.end[axis] += reach[axis];
  }
  return box;
}

std::vector<Index> Neighborhood::offsets_in(const Box& box) const {
  std::vector<Index> offsets;
  for (const Neighbor& neighbor : stencil) {
    offsets.push_back(offset_in(box, neighbor.place) - offset_in(box, {}));
  }
  return offsets;
}

}  // namespace softroot::fuzzy::spatial
