#include "threeway/rootclus/anneal.hpp"

#include "threeway/rootclus/subject_search.hpp"
#include "threeway/rootclus/sweep.hpp"
#include "threeway/rootclus/trials.hpp"

namespace softroot::threeway {
namespace {

// Twice the residual variance is the temperature at which draws follow the likelihood.
void cool(State& state, double heat, Index n_sweeps, Random& random) {
  const Similarities& data = state.problem().data;
  const double start = heat * 2 * std::max(state.error() / data.pairs, 1e-3);
  for (Index step = 0; step < n_sweeps; ++step) {
    hot_sweep(state, start * (1 - 0.8 * step / n_sweeps), random);
    state.fit_weights();
  }
  descend(state);
}

void shake_subjects(State& state, Index patience, Random& random) {
  SubjectSearch search(state, random);
  for (Subject& subject : state.subjects) search.shake(subject, patience);
  descend(state);
}

// A few objects are dealt again, by everyone.
void scatter(State& state, Random& random) {
  const Index size = state.problem().n_clusters;
  for (Index count = 2 + random.below(10); count > 0; --count) {
    const Index i = random.below(state.problem().data.n_objects);
    state.set_root(i, random.below(2) ? random.below(size) : kNone);
    if (state.roots()[i] != kNone) continue;
    for (Subject& subject : state.subjects) subject.place(i, random.below(size));
  }
  descend(state);
}

void move_roots(State& state, const RootSeeder& seeder, Trial kind, Random& random) {
  Labels roots = state.roots();
  const Index opened = propose(roots, state, seeder, kind, random);
  state.set_roots(roots);
  state.fit_weights();
  // The subjects adapt first, or the next sweep would simply undo the change.
  SubjectSearch search(state, random);
  for (Subject& subject : state.subjects) {
    search.descend(subject);
    if (opened != kNone) search.try_emptying(subject, opened);
    search.shake(subject, 2);
  }
  descend(state);
}

}  // namespace

void anneal(State& state, Random& random) {
  state.fit_weights();
  SubjectSearch search(state, random);
  for (Subject& subject : state.subjects) search.descend(subject);
  state.fit_weights();
  cool(state, 2, kCoolingSweeps, random);
}

void refine(State& state, const RootSeeder& seeder, const Effort& effort, Random& random) {
  const double tolerance = state.problem().data.tolerance;
  shake_subjects(state, effort.subject_patience, random);
  if (state.problem().has_fixed_roots()) return;
  State trial = state;
  for (Index count = 0, failures = 0;
       count < effort.most_root_trials && failures < effort.root_patience; ++count) {
    trial = state;
    const Trial kind = draw_trial(state.problem(), random);
    if (kind == Trial::reheat) {
      cool(trial, std::pow(4, random.uniform()), kCoolingSweeps / 4, random);
    } else if (kind == Trial::scatter) {
      scatter(trial, random);
    } else {
      move_roots(trial, seeder, kind, random);
    }
    // The incumbent's subjects have been searched for longer, so let a trial catch up while it can.
    while (trial.roots() != state.roots()) {
      const double before = trial.objective();
      shake_subjects(trial, 2, random);
      const double gain = before - trial.objective();
      if (gain <= tolerance || trial.objective() - 4 * gain > state.objective()) break;
    }
    const double before = state.objective();
    const Labels old_roots = state.roots();
    if (trial.objective() < before - tolerance) std::swap(state, trial);
    borrow_partitions(state, {trial.solution({})}, random);
    const bool progress = state.objective() < before - tolerance && state.roots() != old_roots;
    failures = progress ? 0 : failures + 1;
  }
  shake_subjects(state, effort.subject_patience, random);
}

void borrow_partitions(State& state, const std::vector<Solution>& solutions, Random& random) {
  const double before = state.error();
  SubjectSearch search(state, random);
  for (std::size_t h = 0; h < state.subjects.size(); ++h) {
    for (const Solution& other : solutions)
      search.try_partition(state.subjects[h], other.labels[h]);
  }
  if (state.error() < before) descend(state);
}

}  // namespace softroot::threeway
