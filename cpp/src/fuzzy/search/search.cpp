#include "fuzzy/search/search.hpp"

#include <algorithm>
#include <cmath>

#include "fuzzy/search/auto_scales.hpp"
#include "fuzzy/search/fuzzifier.hpp"
#include "fuzzy/solve/seeding.hpp"

namespace softroot::fuzzy {
namespace {

constexpr int kDefaultStarts = 10;
constexpr double kRoughTolerance = 2e-3;
constexpr int kRoughIterations = 100;
// Clusters closer than this are not worth telling apart: about a tenth of their own radius.
constexpr double kTooClose = 0.02;
// A sample cannot rank optima within a few per cent, so up to this many get a trial on all rows.
constexpr std::size_t kFinalists = 3;

State draw_seeds(const FuzzyOptions& options, const Nursery& where, bool run_k_means,
                 Random& random) {
  const TiledData& data = *where.data;
  const Index k = options.n_clusters;
  State seeds = options.init == Init::random ? random_seeds(data, k, random)
                : options.init == Init::random_memberships
                    ? random_membership_seeds(data, k, random)
                    : spread_seeds(data, k, where.noise_cost, random);
  if (!run_k_means) return seeds;
  return descend(data, data, hard_rule(where.noise_cost), starting_at(seeds),
                 {kRoughIterations, 1, false})
      .state;
}

// Returns false when the rule is as crisp as it can usefully be.
bool sharpen(Rule& rule, int& rounds_left) {
  const double before = rule.m;
  if (rule.rule == RuleKind::power) {
    rule.m = lower_fuzzifier(rule.m);
    return rule.m < before;
  }
  rule.temperature /= 1.5;
  return --rounds_left > 0;
}

}  // namespace

int Search::n_starts() const {
  const bool one_answer = !options.initial_centers.empty() || options.n_clusters == 1;
  return one_answer ? 1 : options.n_init.value_or(kDefaultStarts * (nurseries.empty() ? 1 : 2));
}

Stopping Search::rough() const {
  // Random memberships start beside the grand mean, where a loose tolerance would stop at once.
  const double tol = options.init == Init::random_memberships ? 1e-6 : kRoughTolerance;
  return {std::min(options.max_iter, kRoughIterations), std::max(options.tol, tol),
          options.accelerate};
}

State Search::draw_start(const Rule& rule, Index restart) const {
  const Geometry& geometry = sample.geometry();
  if (!options.initial_centers.empty()) {
    return geometry.from_centers(as_eigen(options.initial_centers));
  }
  Random random(seed, restart);
  if (!nurseries.empty()) return draw_shaped_start(restart, random);
  State start =
      draw_seeds(options, {&sample, rule.noise_cost}, options.init == Init::k_means, random);
  // In very many dimensions a point is about as far from every seed, and at the m that this calls
  // for, clusters freeze on the spot. They form better near the m at which they would merge.
  if (rule.rule == RuleKind::power && rule.m > 1 && rule.m < 1.06 && geometry.smooth &&
      restart < 2) {
    Rule warmer = rule;
    for (const double factor : {5.5, 4.0, 2.8, 2.0, 1.4}) {
      warmer.m = 1 + factor * (rule.m - 1);
      Descent warm = descend(sample, sample, warmer, starting_at(start), rough());
      if (merged_clusters(sample, warm.state, warmer, kTooClose).empty())
        return std::move(warm.state);
    }
  }
  return start;
}

// The first is the best of several k-means runs. After it, every other start takes its shapes from
// the seeds' surroundings, which finds clusters that cross.
State Search::draw_shaped_start(Index restart, Random& random) const {
  const bool local = restart % 2 == 1;
  const Nursery& nursery = nurseries[restart / 2 % 2];
  const TiledData& data = *nursery.data;
  const State seeds =
      restart == 0 && n_starts() > 1
          ? pilot(data, {}, options.n_clusters, nursery.noise_cost)
          : draw_seeds(options, nursery,
                       options.init == Init::k_means || (!local && restart % 8 < 4), random);
  return transplant(
      data, seeds, hard_rule(local ? cost_quantile(data, seeds, 0.2) : nursery.noise_cost), sample);
}

Search::Attempt Search::attempt_from(State start, const Rule& rule) const {
  Descent descent = descend(sample, sample, rule, starting_at(start), rough());
  sample.executor().advance(rough().max_iter - descent.n_iter);
  const double objective =
      sample.sums(sample.geometry().prepare(descent.state), rule, false).objective();
  return {std::move(start), std::move(descent), objective};
}

// With many clusters, every start is likely to put two in one group and one across two others.
// Moving the least useful cluster to the worst served point mends that, one fault at a time.
void Search::improve_by_swaps(std::vector<Attempt>& attempts, const Rule& rule) const {
  for (int swap = 0; swap < options.n_clusters / 8; ++swap) {
    const State& best = attempts[0].descent.state;
    Attempt trial = attempt_from(reseed(sample, best, {least_useful_cluster(sample, best)}), rule);
    const double gain = attempts[0].objective - trial.objective;
    if (gain < 1e-3 * std::abs(trial.objective)) return;
    attempts.insert(attempts.begin(), std::move(trial));
  }
}

// Best first. A lone start that has no sample to go through is left for polish().
std::vector<Search::Attempt> Search::explore(const Rule& rule) const {
  const int n = n_starts();
  const bool straight_on = n == 1 && (&rows == &sample || !options.initial_centers.empty());
  Executor& executor = sample.executor();
  executor.begin_stage("starts", Index{n} * rough().max_iter);
  std::vector<Attempt> attempts(n);
  const auto attempt = [&](Index restart, int) {
    const State start = draw_start(rule, restart);
    attempts[restart] =
        straight_on ? Attempt{start, starting_at(start)} : attempt_from(start, rule);
  };
  // Large passes use the threads themselves, and more evenly than a handful of starts would.
  executor.for_each(n, attempt, sample.n_blocks(options.n_clusters) < 16 * executor.n_threads());
  if (n == 1) return attempts;

  // The first start has the sturdiest origin. Another must beat it by more than luck would, and
  // without a degenerate cluster, which can lower the objective at will.
  const Geometry& geometry = sample.geometry();
  const double first = attempts[0].objective;
  const double weight =
      nurseries.empty()
          ? 0
          : sample.sums(geometry.prepare(geometry.seed(0)), hard_rule(0), false).masses()[0];
  const double luck = geometry.luck(first, options.n_clusters, sample.points().rows(), weight);
  const auto doubtful = [&](const Attempt& a) {
    return (luck > 0 && a.objective > first - luck) || geometry.degenerate(a.descent.state);
  };
  attempts.erase(std::remove_if(attempts.begin() + 1, attempts.end(), doubtful), attempts.end());
  std::stable_sort(attempts.begin(), attempts.end(),
                   [](const Attempt& a, const Attempt& b) { return a.objective < b.objective; });
  if (nurseries.empty()) improve_by_swaps(attempts, rule);
  return attempts;
}

Descent Search::polish(const Rule& rule, const std::vector<Attempt>& attempts) const {
  sample.executor().begin_stage("iterations", options.max_iter);
  Descent best = attempts[0].descent;
  if (&rows != &sample) {
    std::vector<const Attempt*> finalists{&attempts[0]};
    const double size = std::abs(attempts[0].objective);
    for (const Attempt& attempt : attempts) {
      const bool contends = attempt.objective - attempts[0].objective < 0.03 * size;
      const bool differs = attempt.objective - finalists.back()->objective > 2e-4 * size;
      if (contends && differs && finalists.size() < kFinalists) finalists.push_back(&attempt);
    }
    best = starting_at(best.state);
    for (std::size_t i = 0; finalists.size() > 1 && i < finalists.size(); ++i) {
      Descent trial = descend(rows, sample, rule, starting_at(finalists[i]->descent.state),
                              {std::min(options.max_iter, 4), 0, options.accelerate});
      if (i == 0 || trial.history.back() < best.history.back()) best = std::move(trial);
    }
  }
  return descend(rows, sample, rule, std::move(best), stopping_for(options));
}

bool Search::has_merged(const Descent& descent, const Rule& rule) const {
  const bool had_time = descent.converged || descent.n_iter >= kRoughIterations;
  return had_time && !merged_clusters(sample, descent.state, rule, kTooClose).empty();
}

// Given centres that all lie far from the data come in together, at any m.
void Search::part_if_possible(Descent& descent, const Rule& rule) const {
  const auto merged_into = merged_clusters(sample, descent.state, rule, kIndistinguishable);
  std::vector<Index> spare;
  for (Index j = 0; j < static_cast<Index>(merged_into.size()); ++j) {
    if (merged_into[j] != j) spare.push_back(j);
  }
  if (spare.empty() || !descent.converged) return;
  Descent trial = descend(rows, sample, rule, starting_at(reseed(sample, descent.state, spare)),
                          stopping_for(options));
  if (trial.history.back() < descent.history.back() - 1e-6 * std::abs(trial.history.back()))
    descent = std::move(trial);
}

Descent Search::run(Rule& rule, bool adaptive) const {
  adaptive &= options.tol > 0 && options.n_clusters > 1;
  for (int rounds_left = 15;;) {
    const std::vector<Attempt> attempts = explore(rule);
    if (!adaptive || !has_merged(attempts[0].descent, rule)) {
      Descent best = polish(rule, attempts);
      if (!options.initial_centers.empty() && options.tol > 0) part_if_possible(best, rule);
      if (!adaptive || !has_merged(best, rule)) return best;
    }
    // One start is enough to see which rules are not worth all of them.
    do {
      adaptive = sharpen(rule, rounds_left);
    } while (
        adaptive &&
        has_merged(descend(sample, sample, rule, starting_at(attempts[0].start), rough()), rule));
  }
}

}  // namespace softroot::fuzzy
