// Fits planted ROOTCLUS and INDCLUS problems of odd sizes through the C++ interface.
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "softroot/indclus.hpp"
#include "softroot/rootclus.hpp"

using namespace softroot;

namespace {

constexpr Index kSubjects = 3, kObjects = 9;
int n_failures = 0;

void check(bool holds, const char* what) {
  if (holds) return;
  std::printf("FAILED: %s\n", what);
  ++n_failures;
}

template <class Call>
bool is_refused(const Call& call) {
  try {
    call();
  } catch (const std::invalid_argument&) {
    return true;
  }
  return false;
}

bool near(double a, double b) { return std::abs(a - b) < 1e-7; }

template <class Similarity>
std::vector<double> matrices(const Similarity& similarity) {
  std::vector<double> values;
  for (Index h = 0; h < kSubjects; ++h) {
    for (Index i = 0; i < kObjects; ++i) {
      for (Index l = 0; l < kObjects; ++l) values.push_back(similarity(h, i, l));
    }
  }
  return values;
}

ProximityView view(const std::vector<double>& values) {
  return {values.data(), kSubjects, kObjects};
}

template <class Options>
Options two_clusters() {
  Options options;
  options.proximity = Proximity::similarity;
  options.n_init = 2;
  options.run.seed = 0;
  return options;
}

const std::vector<Index> kRoots{0, 0, 0, 1, 1, -1, -1, -1, -1};
const std::vector<Index> kLabels{0, 0, 0, 1, 1, 0, 0, 1, 1,  //
                                 0, 0, 0, 1, 1, 1, 0, 0, 1,  //
                                 0, 0, 0, 1, 1, 1, 1, 1, 0};

double rooted(Index h, Index i, Index l) {
  const bool in_cluster = kLabels[h * kObjects + i] == kLabels[h * kObjects + l];
  return 0.25 * h + in_cluster * (1.0 + h) + 0.75 * (kRoots[i] == kRoots[l] && kRoots[i] >= 0);
}

void test_rootclus() {
  const std::vector<double> values = matrices(rooted);
  auto options = two_clusters<RootClusOptions>();
  const auto [model, report] = fit(view(values), options);
  check(near(report.vaf, 1) && report.converged, "ROOTCLUS fits exact data");
  check(model.root_labels == kRoots && model.labels == kLabels, "the partitions are recovered");
  check(near(model.root_weights[1], 0.75) && near(model.subject_weights[5], 3) &&
            near(model.constants[2], 0.5),
        "the weights are recovered");
  check(predict(model, view(values)).labels == kLabels, "predict places the same subjects alike");

  options.search = RootClusSearch::als;
  options.diagonal = true;
  options.init_labels = kLabels;
  check(near(fit(view(values), options).report.loss, 0), "ALS keeps an exact start");

  options = two_clusters<RootClusOptions>();
  options.individual_penalty = 100;
  const RootClusModel consensus = fit(view(values), options).model;
  for (const Index root : consensus.root_labels) check(root >= 0, "a high price roots everything");
}

void test_missing_dissimilarities() {
  const std::vector<double> values = matrices([](Index h, Index i, Index l) {
    const bool missing = (h == 1 && (i == 8 || l == 8)) || (h == 0 && i + l == 1);
    return missing ? std::nan("") : 10 - rooted(h, i, l);
  });
  auto options = two_clusters<RootClusOptions>();
  options.proximity = Proximity::dissimilarity;
  options.run.n_threads = 1;
  const auto [model, report] = fit(view(values), options);
  std::vector<Index> expected = kLabels;
  expected[kObjects + 8] = -1;
  check(model.labels == expected, "an object that a subject never judged has no label");
  check(near(report.vaf, 1) && report.n_observed == 3 * 36 - 9, "missing cells are left out");
  options.run.n_threads = 2;
  check(fit(view(values), options).model.constants == model.constants, "threads change nothing");
}

void test_indclus() {
  const auto holds = [](Index k, Index i) { return k == 0 ? i < 5 : i >= 3 && i < 7; };
  const std::vector<double> values = matrices([&](Index h, Index i, Index l) {
    if (h == 0 && i + l == 1) return std::nan("");
    return 0.5 + (2.0 + h) * (holds(0, i) && holds(0, l)) + (holds(1, i) && holds(1, l));
  });
  const auto options = two_clusters<IndClusOptions>();
  const auto [model, report] = fit(view(values), options);
  check(near(report.vaf, 1), "INDCLUS fits exact data");
  for (Index cell = 0; cell < 2 * kObjects; ++cell) {
    check(model.memberships[cell] == holds(cell % 2, cell / 2), "overlapping clusters are found");
  }
  const ProximityView last{values.data() + 2 * kObjects * kObjects, 1, kObjects};
  const IndClusModel other = predict(model, last);
  check(near(other.subject_weights[0], 4) && near(other.constants[0], 0.5), "predict weighs");
  check(near(fit(last, options).report.vaf, 1), "one matrix is ADCLUS");
}

template <class Options>
void test_refusals() {
  std::vector<double> values = matrices(rooted);
  const auto refuses = [&](const auto& change) {
    Options options = two_clusters<Options>();
    change(options);
    return is_refused([&] { fit(view(values), options); });
  };
  check(refuses([](Options& options) { options.proximity.reset(); }), "proximity must be stated");
  check(refuses([](Options& options) { options.n_clusters = 0; }), "no clusters are refused");
  check(refuses([](Options& options) { options.n_init = 0; }), "no runs are refused");
  check(refuses([](Options& options) { options.tol = -1; }), "a negative tol is refused");

  const Options options = two_clusters<Options>();
  check(is_refused([&] { fit(ProximityView{}, options); }), "no data are refused");
  const auto model = fit(view(values), options).model;
  check(is_refused([&] { predict(model, {values.data(), 1, 1}); }), "other objects are refused");
  values[1] += 1;
  check(find_asymmetry(view(values)) && refuses([](Options&) {}), "asymmetry is refused");
  values[1] = values[kObjects] = HUGE_VAL;
  check(refuses([](Options&) {}), "infinity is refused");
}

}  // namespace

int main() {
  test_rootclus();
  test_missing_dissimilarities();
  test_indclus();
  test_refusals<RootClusOptions>();
  test_refusals<IndClusOptions>();
  return n_failures != 0;
}
