#include "runtime/checks.hpp"
#include "runtime/memory.hpp"
#include "softroot/rootclus.hpp"
#include "threeway/rootclus/anneal.hpp"
#include "threeway/rootclus/consensus.hpp"
#include "threeway/rootclus/conventions.hpp"
#include "threeway/rootclus/search.hpp"
#include "threeway/rootclus/subject_search.hpp"

namespace softroot {
namespace {

using namespace threeway;

Problem pose(const Similarities& data, Index n_clusters, Executor& executor) {
  if (n_clusters > data.n_objects) {
    refuse("n_clusters must be at most the number of objects, ", data.n_objects, ", got ",
           n_clusters, ".");
  }
  // Each thread holds two states, each with sums and counts for clusters and for roots. The pairs
  // have a tally in the co-occurrences and another in the linkage.
  const double tables = 8.0 * data.n_subjects * data.n_objects * n_clusters;
  require_memory(8 * tables * std::min(executor.n_threads(), 5) +
                     2.0 * sizeof(Tally) * data.n_objects * data.n_objects,
                 text("ROOTCLUS with ", n_clusters, " clusters"),
                 "Use fewer clusters, subjects or threads.");
  Problem problem{data, executor, n_clusters, 0, 0, std::vector<char>(data.n_objects)};
  for (const Matrix& matrix : data.subjects) {
    for (Index i = 0; i < data.n_objects; ++i) problem.judged[i] |= matrix.judged[i];
  }
  return problem;
}

// Past the point where a penalty outweighs any error only the two penalties' ratio matters, and
// larger prices would drown the error in rounding.
void set_prices(Problem& problem, double penalty, double individual_penalty) {
  const Similarities& data = problem.data;
  const double decisive = 2 * data.variation;
  const double root = penalty * data.squares;
  const double individual = individual_penalty * data.variation / data.n_objects;
  const double shrink = std::max(1.0, std::min(root, individual) / (100 * decisive));
  problem.individual_price = std::min(individual / shrink, decisive + root / shrink);
  problem.root_price =
      std::min(root / shrink, decisive + problem.individual_price * data.n_objects);
}

// Fixed roots cost the same in every fit, so the search needs no prices.
void fix_roots(Problem& problem, Labels roots) {
  for (std::size_t i = 0; i < roots.size(); ++i) problem.judged[i] |= roots[i] != kNone;
  problem.fixed_roots = std::move(roots);
  problem.root_price = problem.individual_price = 0;
}

void check_roots(const Labels& roots, const Problem& problem) {
  const Index n_roots = *std::max_element(roots.begin(), roots.end()) + 1;
  if (n_roots > problem.n_clusters) {
    refuse("n_clusters must be at least the number of roots, ", n_roots, ", got ",
           problem.n_clusters, ".");
  }
  check_labels(roots, "roots", problem.data.n_objects, problem.n_clusters);
  const std::vector<Members> members = members_of(roots, n_roots);
  for (Index j = 0; j < n_roots; ++j) {
    if (members[j].size() > 1) continue;
    refuse("roots must each have at least 2 objects, but root ", j, " has ", members[j].size(),
           ".");
  }
}

// Least squares only proposes the roots of "auto", and under fixed roots the subjects are separate,
// easy problems. Brief runs serve for both, unless the caller asks for a number of full ones.
RootClusOptions briefly(RootClusOptions options) {
  const bool is_default = options.search == RootClusSearch::anneal && !options.n_init;
  if (is_default) options.search = RootClusSearch::brief;
  return options;
}

// The fit of individual_penalty="auto". It leaves the chosen roots fixed in `problem`.
Solution search_shared_roots(Problem& problem, const RootClusOptions& options,
                             const std::optional<Solution>& start, const Cooccurrence& cooccurrence,
                             RootClusReport& report) {
  const Similarities& data = problem.data;
  // With two values a root's pairs cannot stand out from the rest of their cluster, and one
  // dissenter breaks it. Least squares then has no roots to propose.
  if (is_two_valued(data)) {
    fix_roots(problem, consensus_roots(problem, cooccurrence, nullptr));
    return search(problem, options, start, report);
  }
  // One brief run is enough to measure the noise.
  RootClusOptions glance = options;
  glance.search = RootClusSearch::brief;
  glance.n_init = 1;
  ThreeWayReport free_runs, priced_runs;
  const State free_fit(problem, search(problem, glance, start, free_runs));
  report.individual_penalty = price_of_free_choice(free_fit) * data.n_objects / data.variation;
  set_prices(problem, options.penalty, report.individual_penalty);

  const Solution proposal = search(problem, options, start, priced_runs);
  const State priced_fit(problem, proposal);
  fix_roots(problem, consensus_roots(problem, cooccurrence, &priced_fit));
  Solution solution = search(problem, options, proposal, report);
  // The runs that looked for roots say more than those that only placed the subjects.
  report.n_runs = priced_runs.n_runs;
  report.n_best_runs = priced_runs.n_best_runs;
  return solution;
}

void write_subjects(const State& state, RootClusModel& model) {
  const Similarities& data = state.problem().data;
  for (Index h = 0; h < data.n_subjects; ++h) {
    const Subject& subject = state.subjects[h];
    for (Index i = 0; i < data.n_objects; ++i) {
      const bool known = subject.matrix().judged[i] || state.roots()[i] != kNone;
      model.labels.push_back(known ? subject.labels()[i] : kNone);
    }
    for (Index j = 0; j < subject.n_clusters(); ++j) {
      model.subject_weights.push_back(data.raw_weight(subject.weight(j)));
    }
    model.constants.push_back(data.raw_constant(h, subject.constant()));
  }
}

// The best solution under the conventions. Ties are settled only once the search has converged,
// so that a fit cut short shows just where it stood.
State conventional_state(const Problem& problem, Solution solution, bool keep_numbers) {
  if (solution.descent.converged && !problem.has_fixed_roots()) {
    State state(problem, solution);
    settle_root_ties(state);
    solution = state.solution(solution.descent);
  }
  if (!keep_numbers) order_roots(solution, problem.n_clusters);
  if (solution.descent.converged) {
    State state(problem, solution);
    for (Subject& subject : state.subjects) settle_weightless_clusters(subject, state.roots());
    solution = state.solution({});
  }
  align_rootless_clusters(solution.labels, solution.roots, problem.n_clusters);
  State state(problem, solution);
  give_shared_weight_to_roots(state);
  return state;
}

}  // namespace

RootClusResult fit(ProximityView view, const RootClusOptions& options) {
  const double individual_penalty = options.individual_penalty.value_or(0);
  for (const auto& [name, value] : {std::pair{"penalty", options.penalty},
                                    std::pair{"individual_penalty", individual_penalty}}) {
    require(value >= 0 && value <= 1e100, name, value, "between 0 and 1e100");
  }
  Executor executor(options.run);
  const Similarities data = checked_data(view, options, executor);
  Problem problem = pose(data, options.n_clusters, executor);
  set_prices(problem, options.penalty, individual_penalty);
  const std::optional<Solution> start = given_start(problem, options);
  const Cooccurrence cooccurrence(data, executor);

  RootClusResult result;
  auto& [model, report] = result;
  report.individual_penalty = individual_penalty;
  const bool has_roots = !options.roots.empty(), only_weights = start && options.max_iter == 0;
  Solution solution;
  if (has_roots) {
    check_roots(options.roots, problem);
    fix_roots(problem, options.roots);
    solution = search(problem, briefly(options), start, report);
  } else if (options.individual_penalty || only_weights) {
    solution = search(problem, options, start, report);
  } else {
    solution = search_shared_roots(problem, briefly(options), start, cooccurrence, report);
  }
  const State state = conventional_state(problem, std::move(solution), has_roots);
  model = {*options.proximity, options.diagonal, data.offset, state.roots(), {}, {}, {}, {}};
  write_subjects(state, model);
  const auto fitted = [&](Index h, Index i, Index l) {
    const Subject& subject = state.subjects[h];
    const Index j = subject.labels()[i];
    if (j != subject.labels()[l]) return subject.constant();
    const bool in_root = state.roots()[i] == j && state.roots()[l] == j;
    return subject.constant() + subject.weight(j) + (in_root ? state.root_weight(j) : 0);
  };
  data.measure(fitted, report, executor);

  report.agreement = cooccurrence.agreement_with(state.roots(), options.n_clusters);
  for (const Members& root : members_of(state.roots(), options.n_clusters)) {
    report.root_vaf += cooccurrence.worth(root) / data.variation;
  }

  double penalties =
      individual_penalty * report.variance_share * state.n_unshared() / data.n_objects;
  for (Index j = 0; j < options.n_clusters; ++j) {
    model.root_weights.push_back(data.raw_weight(state.root_weight(j)));
    if (state.root_size(j) > 0) penalties += options.penalty;
  }
  report.objective += penalties;
  // The search may have worked with lower prices.
  for (double& value : report.objective_history) {
    value += penalties - state.penalties() / data.squares;
  }
  return result;
}

RootClusModel predict(const RootClusModel& model, ProximityView view, const RunOptions& run) {
  const auto n_objects = static_cast<Index>(model.root_labels.size());
  const auto n_clusters = static_cast<Index>(model.root_weights.size());
  require(n_clusters >= 1, "The number of root_weights", n_clusters, "at least 1");
  if (view.n_objects != n_objects) {
    refuse("The model has ", n_objects, " objects, but the data have ", view.n_objects, ".");
  }
  Executor executor(run);
  Similarities data(view, model.proximity, model.diagonal, executor);
  data.offset = model.offset;
  check_labels(model.root_labels, "root_labels", n_objects, n_clusters);
  check_labels(model.labels, "labels", model.labels.size() / n_objects * n_objects, n_clusters);
  Problem problem = pose(data, n_clusters, executor);
  problem.judged.assign(n_objects, true);  // The roots hold whatever these subjects judged.

  State state(problem);
  state.set_roots(model.root_labels);
  std::vector<double> weights;
  for (const double weight : model.root_weights) {
    require(weight >= 0 && weight / data.unit < 1e100, "root_weights", weight,
            "at least 0 and on the scale of the data");
    weights.push_back(weight / data.unit);
  }
  state.set_root_weights(weights);

  const Effort effort = RootClusBudget(data, n_clusters).full;
  executor.begin_stage("placing subjects", data.n_subjects);
  std::vector<Labels> labels(data.n_subjects);
  executor.for_each(data.n_subjects, [&](Index h, int) {
    Subject best = state.subjects[h];
    for (Index start = 0; start < kPlacingStarts; ++start) {
      Random random(start);  // The same for all, so that no subject's result depends on the others.
      SubjectSearch search(state, random);
      Subject subject = state.subjects[h];
      search.descend(subject);
      search.shake(subject, 2 * effort.subject_patience);
      if (start == 0 || subject.error() < best.error() - data.tolerance / data.n_subjects)
        best = subject;
    }
    settle_weightless_clusters(best, model.root_labels);
    labels[h] = best.labels();
    executor.advance();
  });
  align_rootless_clusters(labels, model.root_labels, n_clusters, rows_of(model.labels, n_objects));
  executor.for_each(data.n_subjects, [&](Index h, int) {
    for (Index i = 0; i < n_objects; ++i) state.subjects[h].place(i, labels[h][i]);
    state.subjects[h].fit_weights();
  });

  RootClusModel placed{model.proximity,
                       model.diagonal,
                       model.offset,
                       model.root_labels,
                       model.root_weights,
                       {},
                       {},
                       {}};
  write_subjects(state, placed);
  return placed;
}

}  // namespace softroot
