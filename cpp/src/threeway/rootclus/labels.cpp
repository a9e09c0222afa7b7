#include "threeway/rootclus/labels.hpp"

#include <algorithm>

#include "runtime/checks.hpp"

namespace softroot::threeway {

void check_labels(const Labels& labels, const char* name, Index count, Index n_clusters) {
  if (static_cast<Index>(labels.size()) != count) {
    refuse(name, " must have ", count, " entries, got ", labels.size(), ".");
  }
  for (const Index label : labels) {
    if (label < kNone || label >= n_clusters) {
      refuse(name, " must lie between -1 and ", n_clusters - 1, ", got ", label, ".");
    }
  }
}

std::vector<Labels> rows_of(const Labels& labels, Index n_objects) {
  std::vector<Labels> rows;
  for (auto row = labels.begin(); row != labels.end(); row += n_objects) {
    rows.emplace_back(row, row + n_objects);
  }
  return rows;
}

std::vector<Members> members_of(const Labels& labels, Index n_clusters) {
  std::vector<Members> members(n_clusters);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] != kNone) members[labels[i]].push_back(i);
  }
  return members;
}

Labels match_by_overlap(const std::vector<double>& overlaps, Index size) {
  std::vector<Index> cells;
  for (Index cell = 0; cell < size * size; ++cell) {
    if (overlaps[cell] > 0) cells.push_back(cell);
  }
  std::sort(cells.begin(), cells.end(), [&](Index a, Index b) {
    return overlaps[a] != overlaps[b] ? overlaps[a] > overlaps[b] : a < b;
  });
  Labels match(size, kNone);
  std::vector<char> taken(size);
  for (const Index cell : cells) {
    if (match[cell / size] != kNone || taken[cell % size]) continue;
    match[cell / size] = cell % size;
    taken[cell % size] = true;
  }
  for (Index row = 0, column = 0; row < size; ++row) {
    if (match[row] != kNone) continue;
    while (taken[column]) ++column;
    match[row] = column++;
  }
  return match;
}

}  // namespace softroot::threeway
