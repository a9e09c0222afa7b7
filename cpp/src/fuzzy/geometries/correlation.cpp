#include <cmath>

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/geometries/cosine.hpp"
#include "runtime/dtypes.hpp"

namespace softroot::fuzzy {
namespace {

// One less Pearson's correlation: the cosine cost of rows that have lost their own means. A row
// with missing cells is standardised, costed and summed over the cells that it has.
class Correlation final : public Cosine {
 public:
  explicit Correlation(const GeometryContext& context)
      : Cosine(context), ones_(narrow(RowMajor::Ones(1, loaded_rows))) {
    filler = 0;
    scratch_rows = 3;
    if (frame.has_partial_rows) encoded_rows *= 2;
  }

  void encode(const Tile& tile, TileRow* x, ScratchArea scratch) const override {
    const Index d = loaded_rows;
    const int count = tile.count;
    const TileRow* observed = frame.has_partial_rows ? x + d : nullptr;
    TileRow &mean = scratch[0], &n_cells = scratch[1], &inverse = scratch[2];
    kernels.fill(static_cast<double>(d), count, n_cells);
    if (observed) kernels.products(observed, d, ones_.data(), nullptr, 1, count, &n_cells);
    kernels.reciprocal(n_cells, count, inverse);
    kernels.products(x, d, ones_.data(), nullptr, 1, count, &mean);
    kernels.multiply(mean, inverse, count, mean);
    for (Index f = 0; f < d; ++f) {
      kernels.add_scaled(x[f], -1, mean, count, x[f]);
      if (observed) kernels.multiply(x[f], observed[f], count, x[f]);
    }
    Cosine::encode(tile, x, ScratchArea(&mean, 1));
    if (!observed) return;
    // Part of a row has that part of a whole row's sum of squares.
    kernels.affine(n_cells, 1.0 / static_cast<double>(d), 0, count, n_cells);
    kernels.square_root(n_cells, count, n_cells);
    for (Index f = 0; f < d; ++f) kernels.multiply(x[f], n_cells, count, x[f]);
  }

  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea scratch) const override {
    if (!frame.has_partial_rows) return Cosine::costs(tile, prototypes, out, scratch);
    kernels.partial_distances(tile.x, loaded_rows, prototypes.coefficients.data(), nullptr,
                              prototypes.size(), tile.count, out);
  }

  // Missing cells take the previous centre's values, which never raises the objective.
  State update(const Sums& sums, const State& previous) const override {
    State totals = sums.moments(loaded_rows);
    if (frame.has_partial_rows) {
      const State missing = (-sums.moments(loaded_rows, loaded_rows)).colwise() + sums.masses();
      totals += std::sqrt(0.5) * missing.cwiseProduct(previous);
    }
    return with_unit_rows(centred(totals), &previous);
  }

  State seed(Index row) const override {
    Eigen::ArrayXd values(loaded_rows);
    for (Index f = 0; f < loaded_rows; ++f) values[f] = cell(points.dense, row, f) * frame.scale[f];
    const double mean = values.isNaN().select(0, values).sum() / (!values.isNaN()).count();
    return with_unit_rows(values.isNaN().select(0, values - mean).matrix().transpose());
  }

  State from_centers(const RowMajor& centers) const override {
    return with_unit_rows(centred(with_unit_rows(centers)));
  }

 private:
  static State centred(const State& rows) { return rows.colwise() - rows.rowwise().mean(); }

  Buffer ones_;
};

}  // namespace

GeometryPointer make_correlation(const GeometryContext& context) {
  return make<Correlation>(context);
}

}  // namespace softroot::fuzzy
