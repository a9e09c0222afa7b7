#include "fuzzy/data/cell_tree.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

#include "fuzzy/data/matrices.hpp"
#include "runtime/checks.hpp"

namespace softroot::fuzzy {
namespace {

constexpr Index kNumbersInSplit = 4;

struct GrowingCell {
  Index first, end;  // In the order of the rows.
  std::int32_t number;
  std::int32_t* link = nullptr;  // Its parent's mention of it.
  double scatter = 0, threshold = 0;
  Index axis = 0;

  bool operator<(const GrowingCell& other) const { return scatter < other.scatter; }
};

}  // namespace

CellTree::CellTree(const OwnedPoints& points, Index n_cells) {
  const Index d = points.n_features();
  std::vector<const double*> rows;
  for (Index i = 0; i < points.size(); ++i) {
    if (points.row(i)[d] > 0) rows.push_back(points.row(i));
  }
  std::priority_queue<GrowingCell> widest;
  std::vector<double> sums(d), squares(d);
  const auto offer = [&](GrowingCell cell) {
    if (cell.end - cell.first < 2) return;
    // About one of its own points, so that a remote cell's scatter does not cancel.
    const double* origin = rows[cell.first];
    double weight = origin[d], largest = 0;
    std::fill(sums.begin(), sums.end(), 0);
    std::fill(squares.begin(), squares.end(), 0);
    for (Index i = cell.first + 1; i < cell.end; ++i) {
      const double* row = rows[i];
      const double own = row[d];
      weight += own;
      for (Index f = 0; f < d; ++f) {
        const double gap = row[f] - origin[f];
        sums[f] += own * gap;
        squares[f] += own * gap * gap;
      }
    }
    for (Index f = 0; f < d; ++f) {
      const double scatter = squares[f] - sums[f] * sums[f] / weight;
      cell.scatter += scatter;
      if (scatter > largest) largest = scatter, cell.axis = f;
    }
    cell.threshold = origin[cell.axis] + sums[cell.axis] / weight;
    if (largest > 0) widest.push(cell);
  };

  splits_.reserve(n_cells);  // The links point into it.
  for (offer({0, static_cast<Index>(rows.size()), 0}); !widest.empty();) {
    if (this->n_cells() >= n_cells) break;
    const GrowingCell cell = widest.top();
    widest.pop();
    Index middle = cell.first;
    for (Index i = cell.first; i < cell.end; ++i) {
      const bool below = rows[i][cell.axis] <= cell.threshold;
      std::swap(rows[i], rows[middle]);
      middle += below;
    }
    if (middle == cell.first || middle == cell.end) continue;
    const auto added = static_cast<std::int32_t>(this->n_cells());
    if (cell.link) *cell.link = added - 1;
    Split& split = splits_.emplace_back(
        Split{cell.threshold, static_cast<std::int32_t>(cell.axis), {~cell.number, ~added}});
    offer({cell.first, middle, cell.number, &split.children[0]});
    offer({middle, cell.end, added, &split.children[1]});
  }
}

CellTree::CellTree(const std::vector<double>& flattened, Index width) {
  const Index n = static_cast<Index>(flattened.size()) / kNumbersInSplit;
  for (Index i = 0; i < n; ++i) {
    const double* numbers = &flattened[i * kNumbersInSplit];
    const auto is_child = [&](double child) {
      return child < 0 ? child >= -1 - n : child > i && child < n;
    };
    if (!(numbers[1] >= 0 && numbers[1] < width && is_child(numbers[2]) && is_child(numbers[3]))) {
      refuse("A request must reach its blocks unchanged, but its tree of cells is damaged.");
    }
    const auto whole = [&](int at) { return static_cast<std::int32_t>(numbers[at]); };
    splits_.push_back({numbers[0], whole(1), {whole(2), whole(3)}});
  }
}

std::vector<double> CellTree::flattened() const {
  std::vector<double> numbers;
  for (const auto& [threshold, axis, children] : splits_) {
    numbers.insert(numbers.end(), {threshold, 1.0 * axis, 1.0 * children[0], 1.0 * children[1]});
  }
  return numbers;
}

// All points go down a level together and without a branch, so that their loads overlap.
void CellTree::locate(const double* points, Index stride, int count, std::int32_t* cells) const {
  std::fill_n(cells, count, splits_.empty() ? ~0 : 0);
  std::vector<int> descending(splits_.empty() ? 0 : count);
  std::iota(descending.begin(), descending.end(), 0);
  for (std::size_t left = descending.size(); left > 0;) {
    std::size_t kept = 0;
    for (std::size_t at = 0; at < left; ++at) {
      const int i = descending[at];
      const Split& split = splits_[cells[i]];
      const std::int32_t child = split.children[points[i * stride + split.axis] > split.threshold];
      cells[i] = child;
      descending[kept] = i;
      kept += child >= 0;
    }
    left = kept;
  }
  for (int i = 0; i < count; ++i) cells[i] = ~cells[i];
}

}  // namespace softroot::fuzzy
