#include "runtime/checks.hpp"
#include "runtime/memory.hpp"
#include "softroot/rootclus.hpp"
#include "threeway/rootclus/anneal.hpp"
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
  // Each thread holds two states, each with sums and counts for clusters and for roots.
  const double tables = 8.0 * data.n_subjects * data.n_objects * n_clusters;
  require_memory(
      8 * tables * std::min(executor.n_threads(), 5) + 4.0 * data.n_objects * data.n_objects,
      text("ROOTCLUS with ", n_clusters, " clusters"), "Use fewer clusters, subjects or threads.");
  Problem problem{data, executor, n_clusters, 0, 0, std::vector<char>(data.n_objects)};
  for (const Matrix& matrix : data.subjects) {
    for (Index i = 0; i < data.n_objects; ++i) problem.judged[i] |= matrix.judged[i];
  }
  return problem;
}

// Past the point where a penalty outweighs any error only the two penalties' ratio matters, and
// larger prices would drown the error in rounding.
void set_prices(Problem& problem, const RootClusOptions& options) {
  const Similarities& data = problem.data;
  const double decisive = 2 * data.variation;
  const double root = options.penalty * data.squares;
  const double individual = options.individual_penalty * data.variation / data.n_objects;
  const double shrink = std::max(1.0, std::min(root, individual) / (100 * decisive));
  problem.individual_price = std::min(individual / shrink, decisive + root / shrink);
  problem.root_price =
      std::min(root / shrink, decisive + problem.individual_price * data.n_objects);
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
State conventional_state(const Problem& problem, Solution solution) {
  if (solution.descent.converged) {
    State state(problem, solution);
    settle_root_ties(state);
    solution = state.solution(solution.descent);
  }
  order_roots(solution, problem.n_clusters);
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
  for (const auto& [name, value] : {std::pair{"penalty", options.penalty},
                                    std::pair{"individual_penalty", options.individual_penalty}}) {
    require(value >= 0 && value <= 1e100, name, value, "between 0 and 1e100");
  }
  Executor executor(options.run);
  const Similarities data = checked_data(view, options, executor);
  Problem problem = pose(data, options.n_clusters, executor);
  set_prices(problem, options);

  RootClusResult result;
  auto& [model, report] = result;
  const State state = conventional_state(problem, search(problem, options, report));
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

  double penalties = options.individual_penalty * data.variation / data.squares *
                     state.individual_objects().size() / data.n_objects;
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

  const Effort effort(problem);
  executor.begin_stage("placing subjects", data.n_subjects);
  std::vector<Labels> labels(data.n_subjects);
  executor.for_each(data.n_subjects, [&](Index h, int) {
    Subject best = state.subjects[h];
    for (Index start = 0; start < 8; ++start) {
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
