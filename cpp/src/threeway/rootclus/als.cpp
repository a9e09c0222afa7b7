#include "threeway/rootclus/als.hpp"

#include "threeway/rootclus/sweep.hpp"

namespace softroot::threeway {
namespace {

void step_root_weights(State& state) {
  const Problem& problem = state.problem();
  std::vector<double> weights(problem.n_clusters);
  for (Index j = 0; j < problem.n_clusters; ++j) {
    double sum = 0, pairs = 0;
    for (Index h = 0; h < problem.data.n_subjects; ++h) {
      const Groups& roots = state.root_groups(h);
      const Subject& subject = state.subjects[h];
      sum += roots.sum(j) - roots.pairs(j) * (subject.constant() + subject.weight(j));
      pairs += roots.pairs(j);
    }
    if (pairs > 0) weights[j] = std::max(0.0, sum / pairs);
  }
  state.set_root_weights(weights);
}

// Moving one object never closes a root of two or more, and an empty root has no weight to attract
// one. So try each whole: dissolving a root that has a price, and opening one where there is none.
void try_whole_roots(State& state, const RootSeeder& seeder, Random& random) {
  const Problem& problem = state.problem();
  for (Index j = 0; j < problem.n_clusters; ++j) {
    Labels roots = state.roots();
    if (state.root_size(j) == 0) {
      seeder.open(roots, j, problem.data.n_objects, 0.7, random);
    } else if (problem.root_price > 0) {
      std::replace(roots.begin(), roots.end(), j, kNone);
    }
    if (roots == state.roots()) continue;
    State trial = state;
    trial.set_roots(roots);
    trial.fit_weights();
    if (trial.objective() < state.objective() - problem.data.tolerance) state = std::move(trial);
  }
}

}  // namespace

Descent alternate(State& state, const RootSeeder& seeder, const ThreeWayOptions& options,
                  Random& random) {
  const Similarities& data = state.problem().data;
  const double small = std::max(options.tol * data.variation, data.tolerance);
  state.fit_weights();
  Descent descent{{state.objective()}};
  for (Index iteration = 0; iteration < options.max_iter && !descent.converged; ++iteration) {
    const double before = descent.objective();
    const bool moved = sweep(state, Weights::held);
    step_root_weights(state);
    for (Subject& subject : state.subjects) {
      subject.fit_cluster_weights();
      subject.fit_constant();
    }
    // Alternating crawls where a root nearly fills its cluster, so finish the weights exactly.
    const bool stalled = !moved || before - state.objective() <= small;
    if (stalled || iteration + 1 == options.max_iter) state.fit_weights();
    if (stalled && !state.problem().has_fixed_roots()) try_whole_roots(state, seeder, random);
    descent.objectives.push_back(state.objective());
    descent.converged = before - descent.objective() <= small;
  }
  return descent;
}

}  // namespace softroot::threeway
