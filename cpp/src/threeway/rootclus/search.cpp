#include "threeway/rootclus/search.hpp"

#include "runtime/checks.hpp"
#include "threeway/rootclus/als.hpp"
#include "threeway/rootclus/anneal.hpp"

namespace softroot::threeway {
namespace {

State random_state(const Problem& problem, Random& random) {
  State state(problem);
  for (Index i = 0; i < problem.data.n_objects; ++i) {
    if (problem.has_fixed_roots()) {
      state.set_root(i, problem.fixed_roots[i]);
    } else if (random.below(2)) {
      state.set_root(i, random.below(problem.n_clusters));
    }
    if (state.roots()[i] != kNone) continue;
    problem.executor.checkpoint();
    for (Subject& subject : state.subjects) subject.place(i, random.below(problem.n_clusters));
  }
  return state;
}

// Gives each unplaced object the cluster that suits it best so far.
void place_the_rest(State& state, Random& random) {
  std::vector<Index> objects = state.individual_objects();
  random.shuffle(objects);
  state.fit_weights();
  for (Subject& subject : state.subjects) {
    state.problem().executor.checkpoint();
    for (const Index i : objects) {
      if (subject.labels()[i] == kNone) subject.place(i, subject.best_cluster(i, 0));
    }
  }
  state.fit_weights();
}

RunPlan plan_runs(const Problem& problem, const RootClusOptions& options, bool has_start,
                  const RootClusBudget& budget) {
  RunPlan plan = options.search == RootClusSearch::als ? kPlainAlsRuns : budget.runs;
  if (options.n_init) return {plan.wave, *options.n_init, {}};
  if (options.search != RootClusSearch::anneal && has_start) return {};
  if (options.search == RootClusSearch::als) return plan;
  if (options.search == RootClusSearch::brief) return {plan.wave, plan.wave, {}};
  // With prices, brief runs can agree on the wrong fit.
  plan.scouts = problem.individual_price == 0 && problem.root_price == 0;
  return plan;
}

}  // namespace

std::optional<Solution> given_start(const Problem& problem, const RootClusOptions& options) {
  if (options.init_root_labels.empty() && options.init_labels.empty()) return std::nullopt;
  const Index n_objects = problem.data.n_objects, n_cells = problem.data.n_subjects * n_objects;
  const Labels labels = options.init_labels.empty() ? Labels(n_cells, kNone) : options.init_labels;
  check_labels(labels, "init's labels", n_cells, problem.n_clusters);
  Solution start{options.init_root_labels, rows_of(labels, n_objects), {}};
  const bool infer_roots = start.roots.empty();
  if (infer_roots) start.roots = start.labels[0];
  check_labels(start.roots, "init's root labels", n_objects, problem.n_clusters);
  for (Index cell = 0; cell < n_cells; ++cell) {
    Index& root = start.roots[cell % n_objects];
    if (root == kNone || labels[cell] == kNone || labels[cell] == root) continue;
    if (!infer_roots) {
      refuse("init puts object ", cell % n_objects, " in root ", root, " but in cluster ",
             labels[cell], " of subject ", cell / n_objects, ". Cluster j must contain root j.");
    }
    root = kNone;
  }
  return start;
}

Solution search(const Problem& problem, const RootClusOptions& options,
                const std::optional<Solution>& given, ThreeWayReport& report) {
  const bool annealed = options.search != RootClusSearch::als;
  const auto init = options.init.value_or(annealed ? RootClusInit::mean : RootClusInit::random);
  const RootSeeder seeder(problem);
  const RootClusBudget budget(problem.data, problem.n_clusters);
  const RunPlan plan = plan_runs(problem, options, given.has_value(), budget);
  const std::uint64_t seed = seed_of(options.run);

  const auto run = [&](Random& random, Index number) {
    const bool is_brief =
        options.search == RootClusSearch::brief || (plan.scouts && number < plan.wave);
    // When individual objects have a price, cooling ends in large roots, from which small ones are
    // out of reach. So every second run begins without any.
    const bool rootless = annealed && problem.individual_price > 0 && number % 2 == 1;
    const bool from_mean = !given && init == RootClusInit::mean;
    State state = given       ? State(problem, *given)
                  : from_mean ? State(problem)
                              : random_state(problem, random);
    if (problem.has_fixed_roots()) {
      state.set_roots(problem.fixed_roots);
    } else if (from_mean && !rootless) {
      state.set_roots(seeder.first_roots(random));
    }
    place_the_rest(state, random);
    // Melting a given start could end worse than it began.
    if (annealed && !given && !rootless) anneal(state, random);
    if (annealed) refine(state, seeder, is_brief ? budget.brief : budget.full, random);
    return state.solution(alternate(state, seeder, options, random));
  };
  const auto exchange = [&](std::vector<Solution>& pool) {
    if (!annealed || pool.size() < 2) return;
    const std::vector<Solution> lenders = pool;
    problem.executor.for_each(pool.size(), [&](Index r, int) {
      Random random(~seed, r);
      State state(problem, pool[r]);
      borrow_partitions(state, lenders, random);
      if (state.objective() >= pool[r].descent.objective() - problem.data.tolerance) return;
      pool[r] = state.solution(alternate(state, seeder, options, random));
    });
  };
  return best_of_runs<Solution>(problem.data, plan, seed, problem.executor, report, run, exchange);
}

}  // namespace softroot::threeway
