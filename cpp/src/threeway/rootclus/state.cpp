#include "threeway/rootclus/state.hpp"

#include "threeway/nnls.hpp"

namespace softroot::threeway {
namespace {

// With each subject's weights and constant fitted, the error is a convex, piecewise quadratic
// function of the root weights. This writes the normal equations of the present piece.
void write_root_equations(const State& state, NonNegativeSolver& solver) {
  const Index size = state.problem().n_clusters;
  std::fill(solver.gram.begin(), solver.gram.end(), 0.0);
  std::fill(solver.rhs.begin(), solver.rhs.end(), 0.0);
  std::vector<Index> pooled;  // Rooted clusters of weight 0, which share the constant.
  for (Index h = 0; h < state.problem().data.n_subjects; ++h) {
    const Subject& subject = state.subjects[h];
    const Groups& roots = state.root_groups(h);
    double pooled_pairs = subject.matrix().pairs;
    pooled.clear();
    for (Index j = 0; j < size; ++j) {
      const double pairs = roots.pairs(j), weight = subject.weight(j);
      if (weight > 0) pooled_pairs -= subject.groups().pairs(j);
      if (pairs == 0) continue;
      solver.rhs[j] += roots.sum(j) - pairs * (subject.constant() + weight + state.root_weight(j));
      solver.gram[j * size + j] +=
          weight > 0 ? pairs * (1 - pairs / subject.groups().pairs(j)) : pairs;
      if (weight == 0) pooled.push_back(j);
    }
    for (const Index j : pooled) {
      for (const Index k : pooled) {
        solver.gram[j * size + k] -= roots.pairs(j) * roots.pairs(k) / pooled_pairs;
      }
    }
  }
  for (Index j = 0; j < size; ++j) {
    for (Index k = 0; k < size; ++k)
      solver.rhs[j] += solver.gram[j * size + k] * state.root_weight(k);
  }
}

}  // namespace

State::State(const Problem& problem)
    : problem_(&problem),
      roots_(problem.data.n_objects, kNone),
      root_sizes_(problem.n_clusters),
      root_weights_(problem.n_clusters) {
  for (const Matrix& matrix : problem.data.subjects) {
    subjects.emplace_back(matrix, problem.n_clusters);
    root_groups_.emplace_back(matrix, problem.n_clusters);
  }
}

State::State(const Problem& problem, const Solution& solution) : State(problem) {
  const Index n_objects = problem.data.n_objects;
  for (Index h = 0; h < problem.data.n_subjects; ++h) {
    problem.executor.checkpoint();
    for (Index i = 0; i < n_objects; ++i) subjects[h].place(i, solution.labels[h][i]);
  }
  for (Index i = 0; i < n_objects; ++i) set_root(i, solution.roots[i]);
  fit_weights();
}

Solution State::solution(Descent descent) const {
  Solution solution{roots_, {}, std::move(descent)};
  for (const Subject& subject : subjects) solution.labels.push_back(subject.labels());
  return solution;
}

std::vector<Index> State::individual_objects() const {
  std::vector<Index> objects;
  for (Index i = 0; i < problem_->data.n_objects; ++i) {
    if (roots_[i] == kNone) objects.push_back(i);
  }
  return objects;
}

void State::set_root(Index i, Index j) {
  const Index old = roots_[i];
  if (old == j || !problem_->judged[i]) return;
  problem_->executor.checkpoint();
  roots_[i] = j;
  if (old != kNone) --root_sizes_[old];
  if (j != kNone) ++root_sizes_[j];
  for (Index h = 0; h < problem_->data.n_subjects; ++h) {
    if (old != kNone) {
      root_groups_[h].remove(old, i);
      subjects[h].set_root(old, root_groups_[h], root_weights_[old]);
    }
    if (j != kNone) {
      subjects[h].place(i, j);
      root_groups_[h].add(j, i);
      subjects[h].set_root(j, root_groups_[h], root_weights_[j]);
    }
  }
}

void State::set_roots(const Labels& roots) {
  for (Subject& subject : subjects) {
    problem_->executor.checkpoint();
    adopt(subject, Labels(subject.labels()), roots);
  }
  for (Index i = 0; i < problem_->data.n_objects; ++i) set_root(i, roots[i]);
}

void State::set_root_weights(const std::vector<double>& weights) {
  root_weights_ = weights;
  for (Index h = 0; h < problem_->data.n_subjects; ++h) {
    for (Index j = 0; j < problem_->n_clusters; ++j) {
      subjects[h].set_root(j, root_groups_[h], weights[j]);
    }
  }
}

// Newton's method on the root weights, which ends once it stays on one quadratic piece.
void State::fit_weights() {
  const Index size = problem_->n_clusters;
  const double tolerance = problem_->data.tolerance;
  const auto fit_subjects = [&] {
    for (Subject& subject : subjects) subject.fit_weights();
    return error();
  };
  NonNegativeSolver solver(size);
  double present = fit_subjects();
  for (Index round = 0; round < 100; ++round) {
    write_root_equations(*this, solver);
    const std::vector<double> start = root_weights_;
    std::vector<double> target = start;
    solver.solve(target.data(), tolerance);
    double promised = 0;
    for (Index j = 0; j < size; ++j) {
      promised += 2 * solver.rhs[j] * (target[j] - start[j]);
      for (Index k = 0; k < size; ++k) {
        promised -= solver.gram[j * size + k] * (target[j] * target[k] - start[j] * start[k]);
      }
    }
    const double before = present;
    for (Index halving = 0; halving < 50; ++halving) {
      set_root_weights(target);
      present = fit_subjects();
      if (present <= before + 1e-3 * tolerance) break;
      for (Index j = 0; j < size; ++j) target[j] = 0.5 * (target[j] + start[j]);
    }
    if (promised <= 1e-3 * tolerance || std::abs(before - present - promised) <= 1e-3 * tolerance) {
      break;
    }
  }
}

double State::error() const {
  double error = 0;
  for (const Subject& subject : subjects) error += subject.error();
  return error;
}

Index State::n_unshared() const {
  Index count = problem_->data.n_objects;
  for (const Index size : root_sizes_) count -= size > 1 ? size : 0;
  return count;
}

double State::penalties() const {
  const Index n_roots =
      problem_->n_clusters - std::count(root_sizes_.begin(), root_sizes_.end(), 0);
  return n_roots * problem_->root_price + n_unshared() * problem_->individual_price;
}

}  // namespace softroot::threeway
