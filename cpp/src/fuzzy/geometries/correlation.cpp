#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/geometries/cosine.hpp"
#include "runtime/dtypes.hpp"

namespace softroot::fuzzy {
namespace {

// One less Pearson's correlation: the cosine cost of rows that have lost their own means.
//
// A missing cell takes its row's mean. If it cost nothing instead, a centre could hide its length
// in a column that is often missing, and lie close to every row that lacks it. As under partial
// distances, a row counts in proportion to the cells that it has.
class Correlation final : public Cosine {
 public:
  explicit Correlation(const GeometryContext& context)
      : Cosine(context), means_(narrow(RowMajor::Constant(1, loaded_rows, 1.0 / loaded_rows))) {
    filler = 0;
    scratch_rows = 2;
    if (frame.has_partial_rows) ++encoded_rows;  // The share of its cells that each row has.
    if (frame.has_partial_rows) space = Space::other;
  }

  void encode(const Tile& tile, TileRow* x, ScratchArea scratch) const override {
    const Index d = loaded_rows;
    const int count = tile.count;
    const TileRow* observed = frame.has_partial_rows ? x + d : nullptr;
    TileRow &mean = scratch[0], &share = scratch[1];
    kernels.products(x, d, means_.data(), nullptr, 1, count, &mean);
    if (observed) {
      kernels.products(observed, d, means_.data(), nullptr, 1, count, &share);
      kernels.reciprocal(share, count, share);
      kernels.multiply(mean, share, count, mean);
    }
    for (Index f = 0; f < d; ++f) {
      kernels.add_scaled(x[f], -1, mean, count, x[f]);
      if (observed) kernels.multiply(x[f], observed[f], count, x[f]);
    }
    if (observed) kernels.reciprocal(share, count, x[d]);
    Cosine::encode(tile, x, scratch);
  }

  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea scratch) const override {
    Cosine::costs(tile, prototypes, out, scratch);
    if (frame.has_partial_rows) weigh_by_cells(tile, out, prototypes.size(), out);
  }

  Index n_moments(Index k) const override { return k * loaded_rows; }

  void add_moments(const Tile& tile, const Prototypes& prototypes, const TileRow* g,
                   double* moments, ScratchArea scratch) const override {
    const Index k = prototypes.size();
    if (frame.has_partial_rows) g = weigh_by_cells(tile, g, k, scratch.take(k));
    kernels.add_moments(tile.x, loaded_rows, g, k, tile.count, moments);
  }

  State seed(Index row) const override {
    Eigen::ArrayXd values(loaded_rows);
    for (Index f = 0; f < loaded_rows; ++f) values[f] = cell(points.dense, row, f) * frame.scale[f];
    const double mean = values.isNaN().select(0, values).sum() / (!values.isNaN()).count();
    return with_unit_rows(values.isNaN().select(0, values - mean).matrix().transpose());
  }

  State from_centers(const RowMajor& centers) const override {
    const State rows = with_unit_rows(centers);
    return with_unit_rows(rows.colwise() - rows.rowwise().mean());
  }

 private:
  TileRow* weigh_by_cells(const Tile& tile, const TileRow* rows, Index k, TileRow* out) const {
    for (Index j = 0; j < k; ++j)
      kernels.multiply(rows[j], tile.x[loaded_rows], tile.count, out[j]);
    return out;
  }

  Buffer means_;  // The coefficients that average a row.
};

}  // namespace

GeometryPointer make_correlation(const GeometryContext& context) {
  return make<Correlation>(context);
}

}  // namespace softroot::fuzzy
