#include "threeway/indclus/search.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace softroot::threeway {
namespace {

// The residuals of object i's pairs, summed over the subjects.
void add_residuals(const Cover& cover, Index i, std::vector<double>& sums) {
  const Similarities& data = cover.data();
  std::vector<Index> clusters;
  for (Index k = 0; k < cover.n_clusters(); ++k) {
    if (cover.holds(i, k)) clusters.push_back(k);
  }
  for (Index h = 0; h < data.n_subjects; ++h) {
    for (Index l = 0; l < data.n_objects; ++l) {
      double residual = data.subjects[h].at(i, l) - cover.constant(h);
      for (const Index k : clusters) residual -= cover.holds(l, k) * cover.weight(h, k);
      if (l != i && !std::isnan(residual)) sums[l] += residual;
    }
  }
}

void disturb(Cover& cover, Random& random) {
  const Index size = cover.n_clusters(), n_objects = cover.data().n_objects;
  const Index k = random.below(size), a = random.below(size), b = random.below(size);
  const auto redefine = [&](Index cluster, const auto& holds) {
    for (Index i = 0; i < n_objects; ++i) cover.set(i, cluster, holds(i));
  };
  switch (random.below(10)) {
    case 0:
      return redefine(k, [&](Index i) { return cover.holds(i, a) || cover.holds(i, b); });
    case 1:
      return redefine(k, [&](Index i) { return cover.holds(i, a) && cover.holds(i, b); });
    case 2:
      return redefine(k, [&](Index i) { return cover.holds(i, a) && !cover.holds(i, b); });
    case 3:
      return redefine(k, [&](Index i) { return !cover.holds(i, a); });
    case 4:  // Two clusters merge, which frees one.
      redefine(a, [&](Index i) { return cover.holds(i, a) || cover.holds(i, k); });
      return regrow(cover, k, random);
    case 5:
      redefine(a, [](Index) { return false; });
      regrow(cover, k, random);
      return regrow(cover, a, random);
    case 6:
    case 7:
      for (Index count = 1 + random.below(4); count > 0; --count) {
        const Index i = random.below(n_objects), cluster = random.below(2) ? k : random.below(size);
        cover.set(i, cluster, !cover.holds(i, cluster));
      }
      return;
    default:
      return regrow(cover, k, random);
  }
}

}  // namespace

Descent alternate(Cover& cover, Index max_iter, double small, Random& random) {
  std::vector<Index> objects(cover.data().n_objects);
  std::iota(objects.begin(), objects.end(), 0);
  random.shuffle(objects);
  cover.fit_weights();
  Descent descent{{cover.error()}};
  for (Index iteration = 0; iteration < max_iter && !descent.converged; ++iteration) {
    bool changed = false;
    for (const Index i : objects) changed |= cover.improve_object(i);
    if (changed) cover.fit_weights();
    descent.converged = descent.objective() - cover.error() <= small;
    descent.objectives.push_back(cover.error());
  }
  return descent;
}

void regrow(Cover& cover, Index k, Random& random) {
  const Index n_objects = cover.data().n_objects;
  for (Index i = 0; i < n_objects; ++i) cover.set(i, k, false);
  cover.fit_weights();

  // The most underfitted pair in a few rows starts the cluster.
  std::vector<double> links(n_objects);
  Index next = 0;
  double largest = -std::numeric_limits<double>::infinity();
  for (Index tries = 1 + random.below(3); tries > 0; --tries) {
    const Index i = random.below(n_objects);
    add_residuals(cover, i, links);
    const double most = *std::max_element(links.begin(), links.end());
    if (most > largest) largest = most, next = i;
    std::fill(links.begin(), links.end(), 0.0);
  }

  // Newcomers must come this near to the cluster's mean residual; half is what least squares asks.
  const double strictness = 0.6 * random.uniform();
  double sum = 0;
  for (Index size = 1; size < n_objects; ++size) {
    cover.set(next, k, true);
    sum += links[next];
    links[next] = -std::numeric_limits<double>::infinity();
    add_residuals(cover, next, links);
    next = std::max_element(links.begin(), links.end()) - links.begin();
    if (size > 1 && links[next] <= strictness * 2 * std::max(sum, 0.0) / (size - 1)) return;
  }
}

void anneal(Cover& cover, Index n_trials, Random& random) {
  const Similarities& data = cover.data();
  alternate(cover, 100, data.tolerance, random);
  Cover present = cover, trial = cover;
  for (Index step = 0; step < n_trials && cover.error() > data.tolerance; ++step) {
    trial = present;
    disturb(trial, random);
    alternate(trial, 100, data.tolerance, random);
    // A disturbance changes about one cluster, so it is measured against one's share of the error.
    const double temperature =
        0.4 * cover.error() / cover.n_clusters() * (n_trials - step) / n_trials;
    if (trial.error() - present.error() > -temperature * std::log(1 - random.uniform())) continue;
    std::swap(present, trial);
    if (present.error() < cover.error() - data.tolerance) cover = present;
  }
}

}  // namespace softroot::threeway
