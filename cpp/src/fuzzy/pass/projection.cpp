#include "fuzzy/pass/projection.hpp"

#include <algorithm>
#include <cmath>

#include "fuzzy/data/sampling.hpp"

namespace softroot::fuzzy {
namespace {

// Gram-Schmidt. A row that has next to nothing beyond those before it is dropped.
State orthonormal_rows(RowMajor rows) {
  constexpr double kLeastNewShare = 1e-9;
  const Kernels& kernels = kernels_for(Dtype::f64);
  const Index d = rows.cols();
  Index rank = 0;
  for (Index j = 0; j < rows.rows(); ++j) {
    Eigen::RowVectorXd row = rows.row(j);
    const double length = row.stableNorm();
    if (!(length > 0)) continue;
    row /= length;
    // A second round takes out what rounding left, where the first took out most of the row.
    for (int round = 0; round < 2 && row.squaredNorm() < (round ? 1e-4 : HUGE_VAL); ++round) {
      Eigen::VectorXd parts = Eigen::VectorXd::Zero(rank);
      kernels.add_dots(rows.data(), d, rank, row.data(), 0, 1, d, parts.data());
      for (Index l = 0; l < rank; ++l) row -= parts[l] * rows.row(l);
    }
    if (const double rest = row.norm(); rest > kLeastNewShare) rows.row(rank++) = row / rest;
  }
  return rows.topRows(rank);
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
  constexpr int kRounds = 2;  // More would not change which clusters are found.
  const Geometry& geometry = data.geometry();
  State basis = orthonormal_rows(geometry.seeds(sample_rows(data.points(), size)));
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
    basis = orthonormal_rows(geometry.totals(data.sums_with(axes, weigh)));
  }
  return basis;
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
