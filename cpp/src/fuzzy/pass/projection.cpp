#include "fuzzy/pass/projection.hpp"

#include <algorithm>
#include <cmath>

#include "fuzzy/data/sampling.hpp"
#include "runtime/block_sum.hpp"

namespace softroot::fuzzy {
namespace {

constexpr int kRounds = 2;  // Of subspace iteration. More would not change the clusters found.

// Takes out of `rows` their parts along the first `rank` rows of an orthonormal basis, which is
// given in both layouts.
void remove_known(RowMajor& rows, const RowMajor& basis, const State& by_column, Index rank,
                  Executor& executor) {
  constexpr Index kColumnsInTask = 512;
  const Kernels& kernels = kernels_for(Dtype::f64);
  const Index n = rows.rows(), d = rows.cols(), n_tasks = (d + kColumnsInTask - 1) / kColumnsInTask;
  const auto width_of = [&](Index task) {
    return std::min(kColumnsInTask, d - task * kColumnsInTask);
  };
  const auto parts = sum_blocks(executor, n_tasks, n * rank, [&](Index task, int, double* sums) {
    const Index first = task * kColumnsInTask;
    kernels.add_dots(&rows(0, first), d, n, &basis(0, first), d, rank, width_of(task), sums);
  });
  executor.for_each(n_tasks, [&](Index task, int) {
    const Index first = task * kColumnsInTask;
    RowMajor known = RowMajor::Zero(n, width_of(task));
    kernels.add_dots(parts.data(), rank, n, &by_column(0, first), by_column.rows(), known.cols(),
                     rank, known.data());
    rows.middleCols(first, known.cols()) -= known;
  });
}

// Gram-Schmidt, a band of rows at a time. A row that has next to nothing beyond those before it is
// dropped. Where little is left of a row, a second round takes out what rounding put back.
State orthonormal_rows(RowMajor rows, Executor& executor) {
  constexpr Index kBand = 8;
  // Only rounding is dropped: beside a far outlier, all the other axes are a tiny share.
  constexpr double kLeastNewShare = 1e-14, kLittleLeft = 1e-2;
  State by_column(rows.rows(), rows.cols());
  Index rank = 0;
  for (Index first = 0; first < rows.rows(); first += kBand) {
    RowMajor band = rows.middleRows(first, std::min(kBand, rows.rows() - first));
    Eigen::VectorXd left = Eigen::VectorXd::Ones(band.rows());
    for (Index j = 0; j < band.rows(); ++j)
      band.row(j) *= 1 / std::max(band.row(j).norm(), kLeastMass);
    for (int round = 0; round == 0 || (round == 1 && left.minCoeff() < kLittleLeft); ++round) {
      if (rank > 0) remove_known(band, rows, by_column, rank, executor);
      for (Index j = 0; j < band.rows(); ++j) {
        for (Index l = 0; l < j; ++l) band.row(j) -= band.row(j).dot(band.row(l)) * band.row(l);
        const double length = band.row(j).norm();
        left[j] *= length;
        band.row(j) *= left[j] > kLeastNewShare ? 1 / length : 0;
      }
    }
    const Index before = rank;
    for (Index j = 0; j < band.rows(); ++j) {
      if (left[j] > kLeastNewShare) rows.row(rank++) = band.row(j);
    }
    by_column.middleRows(before, rank - before) = rows.middleRows(before, rank - before);
  }
  return by_column.topRows(rank);
}

class Projector {
 public:
  Projector(const TiledData& data, const State& basis)
      : geometry_(data.geometry()),
        n_directions_(basis.rows()),
        width_(n_directions_ ? n_directions_ : geometry_.encoded_rows),
        directions_(geometry_.directions(basis)) {}

  Index width() const { return width_; }
  // The number of clusters that a cursor must have room for.
  Index room() const { return width_ + 1; }

  // A row for each coordinate, then one of weights and one of whole squared lengths.
  TileRow* tile_rows(const Tile& tile, const Cursor& cursor) const {
    TileRow* rows = cursor.cost_area.take(width_ + 2);
    if (n_directions_ == 0) std::copy_n(tile.x, width_, rows);
    TileRow& lengths = rows[width_ + 1];
    geometry_.project(tile, directions_, n_directions_, rows, lengths, cursor.geometry_area);
    if (tile.height) geometry_.kernels.add_scaled(lengths, 1, *tile.height, tile.count, lengths);
    rows[width_] = *tile.weight;
    return rows;
  }

  // The same, point by point.
  void write(const Tile& tile, const Cursor& cursor, double* out) const {
    geometry_.kernels.store(tile_rows(tile, cursor), width_ + 2, 0, tile.count, Dtype::f64, out);
  }

 private:
  const Geometry& geometry_;
  Index n_directions_, width_;
  Buffer directions_;
};

void length_to_height(double* point, Index width) {
  const double within = Eigen::VectorXd::Map(point, width).squaredNorm();
  point[width + 1] = std::sqrt(std::max(point[width + 1] - within, 0.0));
}

}  // namespace

// Subspace iteration, from some of the points themselves.
State principal_axes(const TiledData& data, Index size) {
  const Geometry& geometry = data.geometry();
  State basis = orthonormal_rows(geometry.seeds(sample_rows(data.points(), size)), data.executor());
  for (int round = 0; round < kRounds && basis.rows() > 0; ++round) {
    const Projector projector(data, basis);
    const Prototypes axes{State(basis.rows(), 0), {}, {}};
    const auto weigh = [&](const Tile& tile, Cursor& cursor, const RunningSums&) {
      TileRow* rows = projector.tile_rows(tile, cursor);
      for (Index j = 0; j < axes.size(); ++j) {
        data.kernels().multiply(rows[j], *tile.weight, tile.count, rows[j]);
      }
      return rows;
    };
    basis = orthonormal_rows(geometry.totals(data.sums_with(axes, weigh)), data.executor());
  }
  return basis;
}

// The rows that the axes leave out most are few, so a group that is small among all the rows is
// large among them.
State with_axes_of_remote_rows(const TiledData& data, const State& basis, const OwnedPoints& points,
                               Index n_axes) {
  constexpr Index kOneIn = 16;  // Room for a dozen groups of half a percent.
  const Index width = points.n_features();
  std::vector<Index> rows;
  for (Index i = 0; i < points.size(); ++i) {
    if (points.row(i)[width] > 0) rows.push_back(i);
  }
  std::stable_sort(rows.begin(), rows.end(), [&](Index a, Index b) {
    return points.row(a)[width + 1] > points.row(b)[width + 1];
  });
  rows.resize(rows.size() / kOneIn);
  const auto n = static_cast<Index>(rows.size());
  if (n < n_axes) return basis;

  RowMajor outside = data.geometry().seeds(rows);
  remove_known(outside, basis, basis, basis.rows(), data.executor());
  const State remote = outside, across = remote.transpose();
  State axes = remote(Eigen::seqN(0, n_axes, n / n_axes), Eigen::all);
  for (int round = 0; round < kRounds && axes.rows() > 0; ++round) {
    axes = orthonormal_rows(product(product(axes, across), remote), data.executor());
  }
  RowMajor both(basis.rows() + axes.rows(), basis.cols());
  both << basis, axes;
  return orthonormal_rows(std::move(both), data.executor());
}

OwnedPoints project(const TiledData& data, const State& basis) {
  const Projector projector(data, basis);
  const Index width = projector.width(), room = projector.room();
  std::vector<double> points(data.points().rows() * (width + 2));
  data.for_each_tile(room, data.n_blocks(room), [&](Index, const Tile& tile, Cursor& cursor) {
    double* first = &points[tile.first * (width + 2)];
    projector.write(tile, cursor, first);
    for (int i = 0; i < tile.count; ++i) length_to_height(first + i * (width + 2), width);
  });
  return {width, std::move(points)};
}

std::vector<double> sum_cells(const TiledData& data, const State& basis, const CellTree& tree) {
  // Finding a point's cell takes as long as its costs to this many clusters.
  constexpr Index kClustersOfWork = 32;
  const Projector projector(data, basis);
  const Index width = projector.width(), stride = width + 2;
  const auto add_tile = [&](const Tile& tile, Cursor& cursor, double* sums) {
    auto* points = reinterpret_cast<double*>(cursor.spare_area.take(2 * stride));
    projector.write(tile, cursor, points);
    std::int32_t cells[sizeof(TileRow) / sizeof(float)];
    tree.locate(points, stride, tile.count, cells);
    for (int i = 0; i < tile.count; ++i, points += stride) {
      double* __restrict cell = sums + cells[i] * stride;
      const double weight = points[width];
      for (Index f = 0; f < width; ++f) cell[f] += weight * points[f];
      cell[width] += weight;
      cell[width + 1] += weight * points[width + 1];
    }
  };
  return data.reduce(std::max(stride, kClustersOfWork), tree.n_cells() * stride, add_tile);
}

OwnedPoints cell_means(const std::vector<double>& sums, Index width) {
  std::vector<double> points;
  for (auto cell = sums.begin(); cell < sums.end(); cell += width + 2) {
    const double weight = cell[width];
    if (!(weight > 0)) continue;
    double* point = &*points.insert(points.end(), cell, cell + width + 2);
    Eigen::VectorXd::Map(point, width + 2) /= weight;
    point[width] = weight;
    length_to_height(point, width);
  }
  return {width, std::move(points)};
}

}  // namespace softroot::fuzzy
