#include <algorithm>

#include "runtime/checks.hpp"
#include "softroot/source.hpp"

namespace softroot {

void Tally::merge(const Tally& other) {
  sums.resize(std::max(sums.size(), other.sums.size()));
  for (std::size_t i = 0; i < other.sums.size(); ++i) sums[i] += other.sums[i];
  if (maxima.empty()) maxima = other.maxima;
  if (!other.maxima.empty() && other.maxima.size() != maxima.size()) {
    refuse("The blocks of a source must all have the same number of columns.");
  }
  for (std::size_t i = 0; i < other.maxima.size(); ++i)
    maxima[i] = std::max(maxima[i], other.maxima[i]);
  rows.insert(rows.end(), other.rows.begin(), other.rows.end());
}

}  // namespace softroot
