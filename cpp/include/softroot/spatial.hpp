// Fuzzy c-means that also looks at each point's neighbours: images, volumes and graphs.
//
// Errors are as in fuzzy.hpp. Results have one row for each pixel, in row-major order. A pixel
// outside the mask, or with no data, gets NaN and the label -1, and never reaches its neighbours.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "softroot/fuzzy.hpp"

namespace softroot {

// Numbers on a grid of one to three axes, read in place. Strides count elements, not bytes.
struct GridView {
  const void* data = nullptr;
  Dtype dtype = Dtype::f64;
  std::vector<Index> shape;  // Without the channels.
  std::vector<Index> strides;
  Index channels = 1;
  Index channel_stride = 1;

  GridView() = default;

  // Row-major, with each pixel's channels side by side.
  template <class T>
  GridView(const T* values, std::vector<Index> axes, Index n_channels = 1)
      : data(values), dtype(dtype_of<T>()), shape(std::move(axes)), channels(n_channels) {
    strides.assign(shape.size(), channels);
    for (std::size_t a = shape.size(); a > 1; --a) strides[a - 2] = strides[a - 1] * shape[a - 1];
  }

  Index size() const {
    Index n = 1;
    for (const Index length : shape) n *= length;
    return n;
  }

  explicit operator bool() const { return data != nullptr; }
};

// An image or a volume; or, with `neighbors`, a table: one axis, and a channel for each column.
struct Image {
  GridView values;              // NaN is a missing cell.
  GridView mask;                // Optional: a byte for each pixel, which is 0 outside.
  GridView missing;             // Optional: a byte for each cell of `values`, 0 where it has data.
  std::vector<double> spacing;  // Optional: the size of a pixel along each axis.
  SparseView neighbors;  // Optional: row i weighs point i's neighbours. Its diagonal is unused.

  Image() = default;
  Image(GridView pixels, GridView inside = {})
      : values(std::move(pixels)), mask(std::move(inside)) {}
};

// What the neighbours add to a point's cost: alpha times the cost of their mean or their median,
// their mean cost (FCM_S), or their costs as far as they belong elsewhere (FLICM).
enum class SpatialMethod { mean, median, fcm_s, flicm };
constexpr auto names(SpatialMethod) { return std::array{"mean", "median", "fcm_s", "flicm"}; }

struct SpatialSettings {
  // Left empty: the median on a grid, which keeps edges, and the mean in a graph, which has
  // weights.
  std::optional<SpatialMethod> method;
  // 0 is plain fuzzy c-means. Left empty, it follows the image's noise, and is 1 for FLICM.
  std::optional<double> alpha;
  int window = 3;  // Neighbours on a grid lie in a box of this odd width,
  // and differ from the pixel along at most this many axes. Left empty, that is all of them, but
  // only 1 in a volume.
  std::optional<int> connectivity;
  bool include_center = false;  // A point is one of its own neighbours.
  int bias_degree = 0;          // Of a polynomial field that multiplies each channel; 0 for none.
};

// The metric must be euclidean, seuclidean or mahalanobis.
struct SpatialOptions : FuzzyCMeansOptions, SpatialSettings {};

struct SpatialModel : SpatialSettings {
  FuzzyModel clusters;
  // FLICM iterates to find the memberships of a new image, too.
  int max_iter = 1000;
  double tol = 1e-5;
};

struct SpatialFit {
  SpatialModel model;
  FitReport report;
};

// `runs` must be empty. Costs, and so distances, include the neighbours' part.
struct SpatialDestination : Destination {
  // With a bias_degree: pixels x channels. The field has a mean of 1 inside the mask.
  Floats bias_field;
  Floats corrected_image;
};

SpatialFit fit(const Image& image, const SpatialOptions& options,
               const SpatialDestination& out = {});

// Segments another image, after estimating that image's own bias field if the model has a degree.
// Returns the objective.
double predict_into(const SpatialModel& model, const Image& image, const SpatialDestination& out,
                    const RunOptions& run = {});

}  // namespace softroot
