#include "fuzzy/models/whitening.hpp"

#include <cmath>

#include "fuzzy/data/column_stats.hpp"
#include "fuzzy/data/frame.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/pass/tiled_data.hpp"

namespace softroot::fuzzy {
namespace {

// Cholesky in column order, skipping columns that have nothing new. Returns the columns kept.
std::vector<Index> factor_independent_columns(const Eigen::MatrixXd& covariance, double tolerance,
                                              Eigen::MatrixXd& factor) {
  const Index d = covariance.rows();
  std::vector<Index> kept;
  factor.setZero(d, d);
  for (Index f = 0; f < d; ++f) {
    const auto r = static_cast<Index>(kept.size());
    const Eigen::VectorXd rest =
        covariance.col(f).tail(d - f) -
        product(factor.block(f, 0, d - f, r), factor.row(f).head(r).transpose());
    if (!(rest[0] > tolerance * covariance(f, f) && covariance(f, f) > 0)) continue;
    factor.col(r).tail(d - f) = rest / std::sqrt(rest[0]);
    kept.push_back(f);
  }
  return kept;
}

}  // namespace

// The layout: each feature's observed weight, its sum, and then the second moments.
Tally moments(const GeometryContext& context) {
  Frame frame = context.frame;
  frame.single_precision = false;  // Telling a redundant column from a narrow one needs double.
  const TiledData data({context.model, context.traits, frame, context.points, context.executor},
                       make_euclidean);
  const Kernels& kernels = data.kernels();
  const Index d = context.points.cols();
  const bool products = context.traits.whitens;
  Tally tally;
  const auto add_tile = [&](const Tile& tile, Cursor& cursor, double* sums) {
    TileRow* weighted = cursor.cost_area.take(d);
    for (Index f = 0; f < d; ++f) {
      kernels.multiply(tile.x[f], *tile.weight, tile.count, weighted[f]);
      if (frame.has_partial_rows) {
        kernels.add_moments(tile.x + d + f, 1, tile.weight, 1, tile.count, sums + f);
      } else {
        kernels.add_totals(tile.weight, 1, tile.count, sums + f);
      }
      if (!products)
        kernels.add_moments(tile.x + f, 1, weighted + f, 1, tile.count, sums + 2 * d + f);
    }
    kernels.add_totals(weighted, d, tile.count, sums + d);
    if (products) kernels.add_moments(tile.x, d, weighted, d, tile.count, sums + 2 * d);
  };
  tally.sums = data.reduce(products ? d : d / 2 + 1, 2 * d + (products ? d * d : d), add_tile);
  return tally;
}

void adopt_moments(const Tally& moments, FuzzyModel& model, Frame& frame) {
  const Traits& traits = traits_of(model);
  const auto d = static_cast<Index>(frame.origin.size());
  const auto part = [&](Index i) { return Eigen::ArrayXd::Map(moments.sums.data() + i * d, d); };
  const Eigen::ArrayXd scale = as_eigen(frame.scale), weight = part(0).max(kLeastMass);
  const Eigen::ArrayXd mean = part(1) / weight;
  if (!traits.whitens) {
    const Eigen::ArrayXd square = part(2) / weight, variance = square - mean.square();
    model.feature_factors =
        to_vector((variance > 1e-14 * square).select(scale / variance.sqrt(), 0));
    return;
  }

  // Covariances are kept in the user's units, and hold the squares of these.
  if (traits.has_covariances && !(scale > 1e-153 && scale < 1e153).all()) refuse_range();
  const Eigen::MatrixXd covariance =
      Eigen::MatrixXd::Map(moments.sums.data() + 2 * d, d, d) / weight[0] -
      product(mean.matrix(), mean.matrix().transpose());
  Eigen::MatrixXd factor;
  const auto kept = factor_independent_columns(covariance, frame.float_data ? 1e-9 : 1e-12, factor);
  const auto rank = static_cast<Index>(kept.size());
  // Even a single distinct row gets one coordinate to live in.
  RowMajor whitening = RowMajor::Zero(std::max<Index>(rank, 1), d);
  const Eigen::MatrixXd triangle = factor(kept, Eigen::seqN(0, rank));
  whitening(Eigen::seqN(0, rank), kept) = inverse_of_lower(triangle);
  model.whitening = to_matrix(whitening * scale.matrix().asDiagonal());
  model.coloring =
      to_matrix(scale.inverse().matrix().asDiagonal() * factor.leftCols(whitening.rows()));
  model.feature_factors.assign(d, 0);
  model.log_volume = 0;
  for (Index i = 0; i < rank; ++i) {
    const Index f = kept[i];
    model.feature_factors[f] = scale[f] / std::sqrt(covariance(f, f));
    model.log_volume += 2 * std::log(triangle(i, i) / scale[f]) / rank;
  }
  // Redundant columns are rebuilt from the others, which is exact only about a point in their span.
  for (Index f = 0; f < d; ++f) {
    frame.origin[f] += mean[f] / scale[f];
    if (frame.single_precision) frame.origin[f] = static_cast<float>(frame.origin[f]);
  }
}

}  // namespace softroot::fuzzy
