// A point differs from its neighbours' mean by noise, which blending removes, and by detail, which
// blending blurs. The odds of the one to the other are the alpha that restores values best. Labels
// want less than that while noise is too weak to move them, and more afterwards: (odds / 2)^2.
#include "fuzzy/spatial/alpha.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/random.hpp"

namespace softroot::fuzzy::spatial {
namespace {

// What is measured at each sampled point; NaN where it cannot be. All but the last are squares.
enum Measure { kResidual, kNoise, kLikest, kOneStep, kTwoSteps, kAnyPair, kNeighbors, kMeasures };

// The mean, with the largest hundredth clipped so that a few wild values do not decide it.
double clipped_mean(const Eigen::ArrayXd& column) {
  std::vector<double> values;
  std::copy_if(column.begin(), column.end(), std::back_inserter(values),
               [](double value) { return value == value; });
  if (values.empty()) return std::nan("");
  const auto clip = values.end() - 1 - values.size() / 100;
  std::nth_element(values.begin(), clip, values.end());
  return as_eigen(values).cwiseMin(*clip).mean();
}

class NoiseMeter {
 public:
  NoiseMeter(const Neighborhood& neighborhood, const MetricMap& metric)
      : neighborhood_(neighborhood),
        pixels_(neighborhood.pixels),
        metric_(metric),
        own_(pixels_.n_channels()),
        step_(own_.size()),
        sum_(own_.size()) {}

  Eigen::Array<double, 1, kMeasures> measure(const Place& at, const Place& elsewhere,
                                             Random& random) {
    Eigen::Array<double, 1, kMeasures> found;
    found.setConstant(std::nan(""));
    pixels_.read_one(at, own_.data());
    neighborhood_.find(at, neighbors_);
    sum_.setZero();
    double total = 0, total_square = 0, likest = HUGE_VAL;
    for (const auto& [place, weight] : neighbors_) {
      if (!step_to(place)) continue;
      sum_ += weight * step_;
      total += weight;
      if (place != at) likest = std::min(likest, square(step_));
      total_square += weight * weight;
    }
    if (total == 0) return found;
    found[kResidual] = square(sum_ /= total);
    found[kLikest] = likest < HUGE_VAL ? likest * static_cast<double>(neighbors_.size()) : 0;
    found[kNeighbors] = total * total / total_square;
    if (step_to(elsewhere)) found[kAnyPair] = square(step_) / 2;
    if (!neighborhood_.is_graph()) found[kNoise] = checkerboard(at);

    Place walker = at;
    for (const Measure steps : {kOneStep, kTwoSteps}) {
      if (neighbors_.empty()) break;
      walker = neighbors_[random.below(neighbors_.size())].place;
      if (walker == at || !step_to(walker)) break;
      found[steps] = square(step_) / 2;
      neighborhood_.find(walker, neighbors_);
    }
    return found;
  }

 private:
  // Missing channels differ by 0. Returns whether any is there.
  bool step_to(const Place& place) {
    pixels_.read_one(place, step_.data());
    bool any = false;
    for (Index f = 0; f < own_.size(); ++f) {
      const double step = step_[f] - own_[f];
      any |= step == step;
      step_[f] = step == step ? step : 0;
    }
    return any;
  }

  double square(const Eigen::VectorXd& step) const {
    return metric_.whitening.size() ? metric_.whitening.lazyProduct(step).squaredNorm()
                                    : metric_.factors.cwiseProduct(step).squaredNorm();
  }

  // Alternating signs on the corners of a cell cancel slopes and straight edges, and leave noise.
  double checkerboard(const Place& at) {
    sum_.setZero();
    int n_corners = 1;
    for (int corner = 1; corner < 8; ++corner) {
      const Place move{corner / 4, corner / 2 % 2, corner % 2};
      const Place& reach = neighborhood_.reach;
      if (move[0] > reach[0] || move[1] > reach[1] || move[2] > reach[2]) continue;
      if (!step_to({at[0] + move[0], at[1] + move[1], at[2] + move[2]})) return std::nan("");
      sum_ += (move[0] + move[1] + move[2]) % 2 ? -1.0 * step_ : 1.0 * step_;
      ++n_corners;
    }
    return square(sum_) / n_corners;
  }

  const Neighborhood& neighborhood_;
  const Pixels& pixels_;
  const MetricMap& metric_;
  Eigen::VectorXd own_, step_, sum_;
  std::vector<Neighbor> neighbors_;
};

}  // namespace

double default_alpha(const Neighborhood& neighborhood, const MetricMap& metric,
                     Executor& executor) {
  constexpr Index kPointsInTask = 500;
  const Pixels& pixels = neighborhood.pixels;
  const Index size = std::clamp<Index>(pixels.n_points() / 8, 4000, 30'000);
  const auto sample = pixels.sample(std::clamp<Index>(100'000 / pixels.n_channels(), 1000, size));
  const auto n = static_cast<Index>(sample.size());
  Eigen::ArrayXXd found(n, kMeasures);
  executor.for_each((n - 1) / kPointsInTask + 1, [&](Index task, int) {
    NoiseMeter meter(neighborhood, metric);
    Random random(0, task);
    for (Index i = task * kPointsInTask; i < std::min(n, (task + 1) * kPointsInTask); ++i) {
      const Place elsewhere = pixels.place_of(sample[random.below(n)]);
      found.row(i) = meter.measure(pixels.place_of(sample[i]), elsewhere, random);
    }
  });
  const auto mean = [&](Measure measure) { return clipped_mean(found.col(measure)); };

  // Without cells, noise is what is left of the differences between points at no steps apart.
  double noise = mean(kNoise);
  if (std::isnan(noise)) noise = 2 * mean(kOneStep) - mean(kTwoSteps);
  // Ragged edges pass for noise too, but a point on an edge has a neighbour that is like it.
  const auto likest = found.col(kLikest);
  noise = std::min(noise, 4 * (likest == likest).select(likest, 0).mean());
  if (!(noise > 0)) return 0;
  const double odds = noise / std::max(mean(kResidual) - noise, 1e-3 * noise);
  // A point never counts for less than a neighbour, and neighbours that are no more alike than any
  // two points count for nothing.
  const double likeness = 1 - noise / mean(kAnyPair);
  return likeness > 0 ? std::min({odds * odds / 4, mean(kNeighbors), 20 * likeness}) : 0;
}

}  // namespace softroot::fuzzy::spatial
