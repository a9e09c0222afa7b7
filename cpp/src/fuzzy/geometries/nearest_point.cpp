// Medoids under squared Euclidean distance. There the best medoid is the point nearest to the
// weighted mean, so a second pass over the points takes the place of the n x n matrix.
#include <algorithm>
#include <cmath>

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/geometries/euclidean.hpp"
#include "fuzzy/pass/tiled_data.hpp"
#include "runtime/dtypes.hpp"

namespace softroot::fuzzy {
namespace {

class NearestPoint final : public Euclidean {
 public:
  explicit NearestPoint(const GeometryContext& context)
      : Euclidean(context), data_(context, make_euclidean) {
    smooth = false;
    space = Space::other;
    data_.cache();
  }

  // A medoid stays where it is rather than land on another.
  State update(const Sums& sums, const State& previous) const override {
    const std::vector<Index> rows = nearest_rows(Euclidean::update(sums, previous));
    State next = previous;
    for (Index j = 0; j < sums.k; ++j) {
      const State medoid = seed(rows[j]);
      if ((next.rowwise() - medoid.row(0)).cwiseAbs().rowwise().maxCoeff().minCoeff() > 0) {
        next.row(j) = medoid;
      }
    }
    return next;
  }

  void to_model(const State& state, FuzzyModel& fitted) const override {
    fitted.medoids = nearest_rows(state);
    RowMajor centers(state.rows(), state.cols());
    for (Index j = 0; j < state.rows(); ++j) centers.row(j) = point(fitted.medoids[j]);
    fitted.landmarks = fitted.centers = to_matrix(centers);
    fitted.coefficients = to_matrix(RowMajor::Identity(state.rows(), state.rows()));
    fitted.constants.assign(state.rows(), 0);
  }

 private:
  // Among the points of positive weight.
  std::vector<Index> nearest_rows(const State& targets) const {
    const Index k = targets.rows(), n_blocks = data_.n_blocks(k);
    const Prototypes prototypes = prepare(targets);
    std::vector<std::pair<double, Index>> best(k * n_blocks, {HUGE_VAL, 0});
    data_.for_each_tile(k, n_blocks, [&](Index block, const Tile& tile, Cursor& cursor) {
      const TileRow* costs = cursor.costs(tile, prototypes, false);
      for (Index j = 0; j < k; ++j) {
        auto& [least, row] = best[j * n_blocks + block];
        if (!(kernels.extent(costs[j], tile.count).least < least)) continue;
        const MatrixView cost = lanes_of(kernels, costs[j]),
                         weight = lanes_of(kernels, *tile.weight);
        visit(cost, [&, &least = least, &row = row](auto* values) {
          for (int i = 0; i < tile.count; ++i) {
            if (values[i] < least && cell(weight, i) > 0) least = values[i], row = tile.first + i;
          }
        });
      }
    });
    std::vector<Index> rows;
    for (auto first = best.begin(); first != best.end(); first += n_blocks) {
      rows.push_back(std::min_element(first, first + n_blocks)->second);
    }
    return rows;
  }

  TiledData data_;
};

}  // namespace

GeometryPointer make_nearest_point(const GeometryContext& context) {
  return make<NearestPoint>(context);
}

}  // namespace softroot::fuzzy
