// Fits planted ROOTCLUS and INDCLUS problems of odd sizes through the C++ interface.
#include <cmath>
#include <stdexcept>
#include <vector>

#include "softroot/indclus.hpp"
#include "softroot/rootclus.hpp"
#include "testing.hpp"

using namespace softroot;

namespace {

constexpr Index kSubjects = 3, kObjects = 9;
constexpr double kTolerance = 1e-7;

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

TEST(rootclus_recovers_exact_data) {
  const std::vector<double> values = matrices(rooted);
  auto options = two_clusters<RootClusOptions>();
  const auto [model, report] = fit(view(values), options);
  CHECK_NEAR(report.vaf, 1, kTolerance);
  CHECK(report.converged);
  CHECK(model.root_labels == kRoots);
  CHECK(model.labels == kLabels);
  CHECK_NEAR(model.root_weights[1], 0.75, kTolerance);
  CHECK_NEAR(model.subject_weights[5], 3, kTolerance);
  CHECK_NEAR(model.constants[2], 0.5, kTolerance);
  CHECK(predict(model, view(values)).labels == kLabels);

  options.search = RootClusSearch::als;
  options.diagonal = true;
  options.init_labels = kLabels;
  CHECK_NEAR(fit(view(values), options).report.loss, 0, kTolerance);

  options = two_clusters<RootClusOptions>();
  options.individual_penalty = 100;  // So high a price roots everything.
  const RootClusModel consensus = fit(view(values), options).model;
  for (const Index root : consensus.root_labels) CHECK(root >= 0);
}

// Twelve subjects sort the objects into two piles, and each of the first nine misplaces one.
std::vector<double> sortings_with_dissent() {
  std::vector<double> values;
  for (Index h = 0; h < 12; ++h) {
    const auto pile = [&](Index i) { return (i < 5) != (i == h); };
    for (Index cell = 0; cell < kObjects * kObjects; ++cell) {
      values.push_back(pile(cell / kObjects) == pile(cell % kObjects));
    }
  }
  return values;
}

TEST(default_roots_survive_dissent) {
  const std::vector<double> values = sortings_with_dissent();
  auto options = two_clusters<RootClusOptions>();
  const auto [model, report] = fit({values.data(), 12, kObjects}, options);
  CHECK(model.root_labels == std::vector<Index>{0, 0, 0, 0, 0, 1, 1, 1, 1});
  CHECK_NEAR(report.agreement.root_support[0], 10.0 / 12, kTolerance);
  CHECK_NEAR(report.agreement.subject_agreement[11], 1, kTolerance);

  options.individual_penalty = 0;
  CHECK(fit({values.data(), 12, kObjects}, options).model.root_labels ==
        std::vector<Index>(kObjects, -1));
}

TEST(given_roots_are_kept) {
  const std::vector<double> values = sortings_with_dissent();
  const ProximityView data{values.data(), 12, kObjects};
  auto options = two_clusters<RootClusOptions>();
  options.roots = {1, 1, 1, -1, 0, 0, -1, -1, -1};
  CHECK(fit(data, options).model.root_labels == options.roots);
  options.roots[4] = -1;
  CHECK_THROWS(std::invalid_argument, "at least 2 objects", fit(data, options));
  options.roots.pop_back();
  CHECK_THROWS(std::invalid_argument, "9 entries", fit(data, options));
}

TEST(missing_dissimilarities_are_left_out) {
  const std::vector<double> values = matrices([](Index h, Index i, Index l) {
    const bool missing = (h == 1 && (i == 8 || l == 8)) || (h == 0 && i + l == 1);
    return missing ? std::nan("") : 10 - rooted(h, i, l);
  });
  auto options = two_clusters<RootClusOptions>();
  options.proximity = Proximity::dissimilarity;
  options.run.n_threads = 1;
  const auto [model, report] = fit(view(values), options);
  std::vector<Index> expected = kLabels;
  expected[kObjects + 8] = -1;  // An object that a subject never judged has no label.
  CHECK(model.labels == expected);
  CHECK_NEAR(report.vaf, 1, kTolerance);
  CHECK(report.n_observed == 3 * 36 - 9);
  options.run.n_threads = 2;
  CHECK(fit(view(values), options).model.constants == model.constants);
}

TEST(indclus_recovers_overlapping_clusters) {
  const auto holds = [](Index k, Index i) { return k == 0 ? i < 5 : i >= 3 && i < 7; };
  const std::vector<double> values = matrices([&](Index h, Index i, Index l) {
    if (h == 0 && i + l == 1) return std::nan("");
    return 0.5 + (2.0 + h) * (holds(0, i) && holds(0, l)) + (holds(1, i) && holds(1, l));
  });
  const auto options = two_clusters<IndClusOptions>();
  const auto [model, report] = fit(view(values), options);
  CHECK_NEAR(report.vaf, 1, kTolerance);
  for (Index cell = 0; cell < 2 * kObjects; ++cell) {
    CHECK(model.memberships[cell] == holds(cell % 2, cell / 2));
  }
  const ProximityView last{values.data() + 2 * kObjects * kObjects, 1, kObjects};
  const IndClusModel other = predict(model, last);
  CHECK_NEAR(other.subject_weights[0], 4, kTolerance);
  CHECK_NEAR(other.constants[0], 0.5, kTolerance);
  CHECK_NEAR(fit(last, options).report.vaf, 1, kTolerance);
}

template <class Options>
void check_refusals() {
  std::vector<double> values = matrices(rooted);
  const auto refuses = [&](const char* words, const auto& change) {
    Options options = two_clusters<Options>();
    change(options);
    CHECK_THROWS(std::invalid_argument, words, fit(view(values), options));
  };
  refuses("proximity", [](Options& options) { options.proximity.reset(); });
  refuses("n_clusters", [](Options& options) { options.n_clusters = 0; });
  refuses("n_init", [](Options& options) { options.n_init = 0; });
  refuses("tol", [](Options& options) { options.tol = -1; });

  const Options options = two_clusters<Options>();
  CHECK_THROWS(std::invalid_argument, "subjects", fit(ProximityView{}, options));
  const auto model = fit(view(values), options).model;
  CHECK_THROWS(std::invalid_argument, "objects", predict(model, {values.data(), 1, 1}));
  values[1] += 1;
  CHECK(find_asymmetry(view(values)));
  CHECK_THROWS(std::invalid_argument, "symmetric", fit(view(values), options));
  values[1] = values[kObjects] = HUGE_VAL;
  CHECK_THROWS(std::invalid_argument, "finite", fit(view(values), options));
}

TEST(rootclus_refuses_bad_input) { check_refusals<RootClusOptions>(); }
TEST(indclus_refuses_bad_input) { check_refusals<IndClusOptions>(); }

}  // namespace
