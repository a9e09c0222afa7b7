#include "fuzzy/spatial/bias/brightness.hpp"

#include <cmath>

namespace softroot::fuzzy::spatial {
namespace {

constexpr int kMostGainRounds = 30;
// An image that lacks some classes fits several gains about equally well.
constexpr double kClearlyNearer = 0.8;

struct GainFit {
  Eigen::RowVectorXd gains;
  double error = HUGE_VAL;
};

// Alternates the nearest centres with the gains' least squares. NaN cells are left out.
GainFit settle_gains(const RowMajor& pixels, const RowMajor& centers, Eigen::RowVectorXd gains) {
  const Index d = pixels.cols();
  GainFit fit{std::move(gains)};
  for (int round = 0; round < kMostGainRounds; ++round) {
    std::vector<double> products(d), squares(d);
    double error = 0;
    for (Index i = 0; i < pixels.rows(); ++i) {
      double least = HUGE_VAL;
      Index nearest = 0;
      for (Index j = 0; j < centers.rows(); ++j) {
        double cost = 0;
        for (Index f = 0; f < d; ++f) {
          const double gap = pixels(i, f) - fit.gains[f] * centers(j, f);
          cost += gap == gap ? gap * gap : 0;
        }
        if (cost < least) least = cost, nearest = j;
      }
      error += least;
      for (Index f = 0; f < d; ++f) {
        if (std::isnan(pixels(i, f))) continue;
        products[f] += pixels(i, f) * centers(nearest, f);
        squares[f] += centers(nearest, f) * centers(nearest, f);
      }
    }
    if (!(error < fit.error)) break;
    fit.error = error;
    for (Index f = 0; f < d; ++f) {
      if (products[f] > 0) fit.gains[f] = products[f] / squares[f];
    }
  }
  return fit;
}

}  // namespace

std::vector<double> brightness_of(const RowMajor& sample, const Matrix& centers,
                                  const std::vector<double>& usual) {
  if (sample.rows() == 0) return usual;
  // Each channel is measured in its own mean, so that all have a say.
  RowMajor pixels = sample, levels = as_eigen(centers);
  Eigen::RowVectorXd by_means = as_eigen(usual);
  for (Index f = 0; f < sample.cols(); ++f) {
    const Eigen::ArrayXd column = sample.col(f);
    const double mean = (column == column).select(column, 0).sum() / (column == column).count();
    if (!(mean > 0 && levels.col(f).mean() > 0)) continue;
    pixels.col(f) /= mean;
    levels.col(f) /= mean;
    by_means[f] = 1 / levels.col(f).mean();
  }
  GainFit best;
  for (const double factor : {0.7, 0.85, 1.0, 1.2, 1.4}) {
    GainFit other = settle_gains(pixels, levels, factor * by_means);
    if (other.error < best.error) best = std::move(other);
  }
  const GainFit familiar = settle_gains(pixels, levels, as_eigen(usual));
  const double rounding = 1e-12 * pixels.size();
  return to_vector(
      (best.error + rounding < kClearlyNearer * familiar.error ? best : familiar).gains);
}

}  // namespace softroot::fuzzy::spatial
