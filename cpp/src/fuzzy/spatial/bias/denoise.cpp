// Light blending suits detailed images, such as brains. Under heavy noise it leaves
// the classes of large, flat regions overlapping, and a field then absorbs them. Those take a wide
// mean. It turns each edge into a ramp that would pass for bias too, so only the flattest windows
// are kept.
#include "fuzzy/spatial/bias/denoise.hpp"

#include <algorithm>
#include <cmath>

namespace softroot::fuzzy::spatial {
namespace {

constexpr double kLeastAlpha = 0.3;  // Below this, no wide mean is needed.
constexpr double kLightBlend = 0.3;  // The small mean's share, unless the noise asks for more.
constexpr double kKeptShare = 0.6;
// Regions are flat if a quarter of the windows slope at most this much more than noise makes them.
constexpr double kFlatSlope = 1.3;

// Ignores NaN.
double quantile(const Eigen::ArrayXd& column, double share) {
  std::vector<double> values;
  std::copy_if(column.begin(), column.end(), std::back_inserter(values),
               [](double value) { return value == value; });
  if (values.empty()) return std::nan("");
  const auto at = values.begin() + static_cast<Index>(share * values.size());
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

// 25 or 27 pixels at a size of 1, whatever the number of axes.
std::vector<Neighbor> box_of(Index size, Place reach) {
  const Index n_axes = 3 - std::count(reach.begin(), reach.end(), 0);
  for (Index& steps : reach) steps = steps == 0 ? 0 : size * (n_axes == 1 ? 12 : 4 - n_axes);
  std::vector<Neighbor> box;
  for (Index z = -reach[0]; z <= reach[0]; ++z) {
    for (Index y = -reach[1]; y <= reach[1]; ++y) {
      for (Index x = -reach[2]; x <= reach[2]; ++x) box.push_back({{z, y, x}, 1});
    }
  }
  return box;
}

// What a window shows around each place. NaN where the place has no data.
struct Windows {
  RowMajor shifts;  // From the pixel to the mean.
  Eigen::ArrayXd slopes;
  Eigen::ArrayXd chance_slopes;  // With every other cell's sign turned, which leaves only noise.

  void measure(Index i, const std::vector<Neighbor>& window, const RowMajor& steps) {
    slopes[i] = chance_slopes[i] = steps.array().isNaN().all() ? std::nan("") : 0;
    for (Index f = 0; f < steps.cols(); ++f) {
      using Terms = Eigen::Vector<double, 7>;
      Terms weights = Terms::Zero(), sums = weights;
      for (Index s = 0; s < steps.rows(); ++s) {
        if (std::isnan(steps(s, f))) continue;
        const auto& [move, weight] = window[s];
        const Eigen::Vector3d along(move[0], move[1], move[2]);
        Terms terms;
        terms << 1, along, ((move[0] + move[1] + move[2]) % 2 ? -1.0 : 1.0) * along;
        weights += weight * terms;
        sums += weight * steps(s, f) * terms;
      }
      shifts(i, f) = sums[0] / std::max(weights[0], kLeastMass);
      sums -= shifts(i, f) * weights;
      slopes[i] = std::hypot(slopes[i], sums.segment<3>(1).stableNorm());
      chance_slopes[i] = std::hypot(chance_slopes[i], sums.tail<3>().stableNorm());
    }
  }
};

Windows look_around(const Pixels& pixels, const std::vector<Place>& places, const RowMajor& values,
                    const std::vector<Neighbor>& window, Executor& executor) {
  constexpr Index kPlacesInTask = 200;
  const Index n = values.rows();
  Windows found{RowMajor(n, values.cols()), Eigen::ArrayXd(n), Eigen::ArrayXd(n)};
  executor.for_each((n - 1) / kPlacesInTask + 1, [&](Index task, int) {
    RowMajor steps(window.size(), values.cols());
    for (Index i = task * kPlacesInTask; i < std::min(n, (task + 1) * kPlacesInTask); ++i) {
      for (Index s = 0; s < steps.rows(); ++s) {
        const Place &at = places[i], &move = window[s].place;
        pixels.read_one({at[0] + move[0], at[1] + move[1], at[2] + move[2]}, steps.row(s).data());
      }
      found.measure(i, window, steps.rowwise() -= values.row(i));
    }
  });
  return found;
}

}  // namespace

Eigen::MatrixXd read_denoised(const Neighborhood& neighborhood, const std::vector<Place>& places,
                              double alpha, Executor& executor) {
  const Pixels& pixels = neighborhood.pixels;
  RowMajor values(places.size(), pixels.n_channels());
  for (Index i = 0; i < values.rows(); ++i) pixels.read_one(places[i], values.row(i).data());
  const auto look = [&](Index size) {
    return look_around(pixels, places, values, box_of(size, neighborhood.reach), executor);
  };
  Windows box = look(1);
  Eigen::MatrixXd denoised = values + std::max(kLightBlend, alpha / (1 + alpha)) * box.shifts;
  for (Index size = 1; size <= 2 && alpha >= kLeastAlpha; ++size) {
    if (size > 1) box = look(size);
    if (!(quantile(box.slopes, 0.25) < kFlatSlope * quantile(box.chance_slopes, 0.25))) break;
    const auto kept = (box.slopes <= quantile(box.slopes, kKeptShare)).eval();
    denoised = kept.replicate(1, values.cols()).select(values + box.shifts, std::nan(""));
  }
  return denoised;
}

}  // namespace softroot::fuzzy::spatial
