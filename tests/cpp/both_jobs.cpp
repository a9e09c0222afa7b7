// Reads points and similarity matrices from standard input, fits both kinds of model, and prints
// what Python should have found too.
#include <iomanip>
#include <iostream>
#include <softroot/softroot.hpp>

namespace {

softroot::Matrix read_matrix() {
  softroot::Index rows = 0, cols = 0;
  std::cin >> rows >> cols;
  softroot::Matrix matrix(rows, cols);
  for (double& value : matrix.values) std::cin >> value;
  return matrix;
}

template <class Values>
void print_line(const Values& values) {
  for (const auto value : values) std::cout << std::setprecision(17) << value << ' ';
  std::cout << '\n';
}

}  // namespace

int main() {
  const softroot::Matrix points = read_matrix(), stacked = read_matrix();

  softroot::FuzzyCMeansOptions fuzzy;
  fuzzy.n_clusters = 3;
  fuzzy.run.seed = 7;
  const softroot::FuzzyFit fitted = softroot::fit(softroot::Points(points), fuzzy);
  softroot::FuzzyModel rebuilt;
  rebuilt.centers = fitted.model.centers;
  rebuilt.m = fitted.model.m;
  print_line(rebuilt.centers.values);
  print_line(softroot::predict(rebuilt, softroot::Points(points)).memberships.values);

  softroot::RootClusOptions threeway;
  threeway.n_clusters = 3;
  threeway.proximity = softroot::Proximity::similarity;
  threeway.run.seed = 7;
  const softroot::ProximityView view{stacked.values.data(), stacked.rows / stacked.cols,
                                     stacked.cols};
  const softroot::RootClusResult roots = softroot::fit(view, threeway);
  print_line(roots.model.root_labels);
  print_line(roots.model.subject_weights);
}
