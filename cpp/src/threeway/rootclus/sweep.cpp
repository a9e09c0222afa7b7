#include "threeway/rootclus/sweep.hpp"

#include <limits>

namespace softroot::threeway {
namespace {

// What one object gains from each of its choices, net of penalties.
class Choices {
 public:
  explicit Choices(const Problem& problem)
      : size_(problem.n_clusters),
        by_subject_(problem.data.n_subjects * size_),
        overall(size_ + 1) {}

  // Leaves the last entry of `overall`, staying individual, for the subjects' gains to be added.
  template <Weights weights>
  void judge(const State& state, Index i) {
    const Problem& problem = state.problem();
    if (i % 16 == 0) problem.executor.checkpoint();
    const Index own_root = state.roots()[i];
    for (Index j = 0; j < size_; ++j) {
      // An object alone in a root pays like one outside, until a second joins it.
      const Index others = state.root_size(j) - (own_root == j);
      overall[j] = others == 0   ? -problem.root_price - problem.individual_price
                   : others == 1 ? problem.individual_price
                                 : 0;
      if (!problem.judged[i] || problem.has_fixed_roots()) {
        overall[j] = -std::numeric_limits<double>::infinity();
      }
    }
    overall[size_] = -problem.individual_price;

    for (Index h = 0; h < problem.data.n_subjects; ++h) {
      const Subject& subject = state.subjects[h];
      const Groups& roots = state.root_groups(h);
      double* gains = of_subject(h);
      for (Index j = 0; j < size_; ++j) {
        const double weight = state.root_weight(j), pairs = roots.link_pairs(j, i, own_root == j);
        const double lift = weight * pairs, present_lift = own_root == j ? lift : 0;
        gains[j] = subject.gain<weights>(i, j, 0, present_lift);
        overall[j] += subject.gain<weights>(i, j, lift, present_lift) +
                      weight * (2 * (roots.link(j, i) - subject.constant() * pairs) - lift);
      }
    }
  }

  double* of_subject(Index h) { return &by_subject_[h * size_]; }

 private:
  Index size_;
  std::vector<double> by_subject_;

 public:
  std::vector<double> overall;  // Each root, then staying individual.
};

bool is_held(const State& state, Index i) {
  return state.problem().has_fixed_roots() && state.roots()[i] != kNone;
}

Index best_of(const double* gains, Index count, Index present, double tolerance) {
  const Index best = std::max_element(gains, gains + count) - gains;
  return present != kNone && gains[best] <= gains[present] + tolerance ? present : best;
}

// Turns gains into cumulative odds against the best of them, which it returns.
double to_odds(double* gains, Index count, double temperature) {
  const double best = *std::max_element(gains, gains + count), coldness = 1 / temperature;
  double total = 0;
  for (Index j = 0; j < count; ++j) {
    const double exponent = (gains[j] - best) * coldness;
    if (exponent > -8) total += exponent == 0 ? 1 : std::exp(static_cast<float>(exponent));
    gains[j] = total;
  }
  return best;
}

Index draw(const double* odds, Index count, Random& random) {
  const double point = random.uniform() * odds[count - 1];
  Index j = 0;
  for (Index k = 0; k < count - 1; ++k) j += odds[k] <= point;
  return j;
}

}  // namespace

bool sweep(State& state, Weights weights) {
  const Problem& problem = state.problem();
  const Index size = problem.n_clusters, n_subjects = problem.data.n_subjects;
  const double tolerance = problem.data.tolerance;
  Choices choices(problem);
  Labels wanted(n_subjects);
  bool moved = false;
  for (Index i = 0; i < problem.data.n_objects; ++i) {
    if (is_held(state, i)) continue;
    weights == Weights::held ? choices.judge<Weights::held>(state, i)
                             : choices.judge<Weights::refitted>(state, i);
    for (Index h = 0; h < n_subjects; ++h) {
      const double* gains = choices.of_subject(h);
      wanted[h] = best_of(gains, size, state.subjects[h].labels()[i], tolerance / n_subjects);
      choices.overall[size] += gains[wanted[h]];
    }
    const Index present = state.roots()[i] == kNone ? size : state.roots()[i];
    const Index choice = best_of(choices.overall.data(), size + 1, present, tolerance);
    moved |= choice != present;
    state.set_root(i, choice == size ? kNone : choice);
    if (choice != size) continue;
    for (Index h = 0; h < n_subjects; ++h) {
      moved |= wanted[h] != state.subjects[h].labels()[i];
      state.subjects[h].place(i, wanted[h]);
    }
  }
  return moved;
}

void hot_sweep(State& state, double temperature, Random& random) {
  const Problem& problem = state.problem();
  const Index size = problem.n_clusters, n_subjects = problem.data.n_subjects;
  Choices choices(problem);
  for (Index i = 0; i < problem.data.n_objects; ++i) {
    if (is_held(state, i)) continue;
    choices.judge<Weights::refitted>(state, i);
    // The mean of a subject's odds, not their sum: the sheer number of ways to be individual would
    // otherwise melt every root.
    double product = 1;
    for (Index h = 0; h < n_subjects; ++h) {
      choices.overall[size] += to_odds(choices.of_subject(h), size, temperature);
      product *= choices.of_subject(h)[size - 1] / size;
      if (product < 1e-200 || h + 1 == n_subjects) {
        choices.overall[size] += temperature * std::log(product);
        product = 1;
      }
    }
    to_odds(choices.overall.data(), size + 1, temperature);
    const Index choice = draw(choices.overall.data(), size + 1, random);
    state.set_root(i, choice == size ? kNone : choice);
    if (choice != size) continue;
    for (Index h = 0; h < n_subjects; ++h) {
      state.subjects[h].place(i, draw(choices.of_subject(h), size, random));
    }
  }
}

void descend(State& state) {
  state.fit_weights();
  for (Index round = 0; round < 100 && sweep(state, Weights::refitted); ++round) {
    state.fit_weights();
  }
}

}  // namespace softroot::threeway
