// FCM_S and its mean and median forms as plain points: each pixel is blended with its neighbours,
// and what that takes out of its costs is the same for every cluster, so it becomes a height.
// The costs are those of the papers over 1 + alpha. Under cosine or a covariance there is no such
// constant, and a pixel simply costs what its blend does.
#pragma once

#include "fuzzy/spatial/neighborhood.hpp"

namespace softroot::fuzzy::spatial {

// The model's metric as a linear map, scaled so that squares stay in range.
struct MetricMap {
  MetricMap(const Pixels& pixels, const FuzzyModel& model);

  double unit = 1;  // The metric's length for a mapped length of 1.
  Eigen::VectorXd factors;
  RowMajor whitening;  // Takes the place of the factors if it is not empty.
};

// Whether the cost is one squared distance for all clusters, so that blending leaves heights.
inline bool has_heights(const Traits& traits) {
  return traits.squared && traits.has_plain_centers();
}

// Points stored one channel after another, with the image's weights, labels and priors.
class Signal {
 public:
  // It is kept in `room`, an array of `room_size` numbers, if it fits there.
  Signal(const Pixels& pixels, Index n_points, bool with_heights, Floats room = {},
         Index room_size = 0);

  Points points;

  // Channel n_channels is the heights.
  template <class Real>
  Real* channel(Index f) const {
    return static_cast<Real*>(data_) + f * points.dense.col_stride;
  }

  // Copies those three for a span, whose first point is this one here.
  void annotate(const Pixels& pixels, const Span& span, Index point) const;

 private:
  Buffer memory_, annotations_;
  void* data_;
};

class Blender {
 public:
  // With alpha = 0 it copies the pixels.
  Blender(const Neighborhood& neighborhood, const FuzzyModel& model, SpatialMethod method,
          double alpha);

  Signal blend(const Block& block) const;
  Signal blend_all(Executor& executor, Floats room = {}, Index room_size = 0) const;

 private:
  void write(const Block& block, const Signal& out, Index first) const;

  const Neighborhood& neighborhood_;
  const Pixels& pixels_;
  MetricMap metric_;
  SpatialMethod method_;
  double alpha_;
  bool with_heights_;
};

}  // namespace softroot::fuzzy::spatial
