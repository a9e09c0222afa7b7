#include "fuzzy/models/ordering.hpp"

#include <algorithm>
#include <numeric>

namespace softroot::fuzzy {
namespace {

template <class T>
void permute(std::vector<T>& values, const std::vector<Index>& order) {
  const std::vector<T> before = values;
  const std::size_t width = values.size() / order.size();
  for (std::size_t j = 0; j < order.size(); ++j) {
    std::copy_n(before.begin() + order[j] * width, width, values.begin() + j * width);
  }
}

// Each group is named after its first member, which the new order may change.
void permute_groups(std::vector<Index>& merged_into, const std::vector<Index>& order) {
  permute(merged_into, order);
  const std::vector<Index> groups = merged_into;
  for (Index& group : merged_into)
    group = std::find(groups.begin(), groups.end(), group) - groups.begin();
}

}  // namespace

std::vector<Index> lexicographic_order(const RowMajor& rows) {
  std::vector<Index> order(rows.rows());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
    const double *first = rows.row(a).data(), *second = rows.row(b).data();
    return std::lexicographical_compare(first, first + rows.cols(), second, second + rows.cols());
  });
  return order;
}

void reorder_clusters(FuzzyFit& fit, const std::vector<Index>& order) {
  FuzzyModel& model = fit.model;
  for (auto* values : {&model.centers.values, &model.covariances.values, &model.coefficients.values,
                       &model.category_shares.values, &model.priors, &model.scales,
                       &model.constants, &model.masses}) {
    permute(*values, order);
  }
  permute(model.medoids, order);
  permute_groups(model.merged_into, order);
  permute_groups(fit.report.merged_into, order);
}

void sort_clusters(FuzzyFit& fit) {
  const FuzzyModel& model = fit.model;
  const Index n = model.coefficients.cols;
  reorder_clusters(
      fit, lexicographic_order(model.centers.empty()
                                   ? RowMajor(product(as_eigen(model.coefficients).cwiseAbs(),
                                                      Eigen::VectorXd::LinSpaced(n, 1, n)))
                                   : RowMajor(as_eigen(model.centers))));
}

std::vector<Index> matching_order(const Matrix& distances) {
  const Index k = distances.rows;
  std::vector<Index> pairs(k * k), order(k, -1);
  std::iota(pairs.begin(), pairs.end(), 0);
  std::stable_sort(pairs.begin(), pairs.end(),
                   [&](Index a, Index b) { return distances.values[a] < distances.values[b]; });
  std::vector<bool> taken(k);
  for (const Index pair : pairs) {
    if (order[pair / k] >= 0 || taken[pair % k]) continue;
    order[pair / k] = pair % k;
    taken[pair % k] = true;
  }
  return order;
}

}  // namespace softroot::fuzzy
