#include "fuzzy/models/possibilistic.hpp"

#include "fuzzy/models/ordering.hpp"
#include "fuzzy/search/auto_scales.hpp"
#include "fuzzy/search/fuzzifier.hpp"

namespace softroot::fuzzy {
namespace {

Eigen::VectorXd mean_costs(const PassSource& rows, const Rule& rule, const State& state) {
  const Sums sums = rows.sums(rows.geometry().prepare(state), rule, true);
  return (sums.spreads().array() / sums.masses().array().max(kLeastMass))
      .max(rows.geometry().least_cost());
}

// Gross outliers capture a cluster of the fuzzy start, or blow up every scale. Only then is the
// start replaced by one with a noise cluster, so that ordinary data gets the textbook model.
void resist_outliers(const FitData& data, const Pilot& pilot, const FuzzyOptions& options,
                     Rule& rule, State& start) {
  const TiledData& sample = data.sample();
  Rule noisy = rule;
  noisy.noise_cost = default_noise_cost(sample, pilot, start.rows());
  const auto objective = [&](const State& state) {
    return sample.sums(sample.geometry().prepare(state), noisy, false).objective();
  };
  const State robust =
      descend(sample, sample, noisy, starting_at(pilot(start.rows(), noisy.noise_cost)),
              stopping_for(options))
          .state;
  const bool captured = objective(start) > 1.25 * objective(robust);
  const bool blown_up =
      mean_costs(sample, rule, start).sum() > 6 * mean_costs(sample, noisy, robust).sum();
  if (!captured && !blown_up) return;
  rule = noisy;
  start = data.refine(rule, starting_at(robust), stopping_for(options)).state;
}

// Each cluster's scale is frozen at the fuzzy solution: estimating it again would change the
// objective. Restarts are ranked before this, since the possibilistic objective rewards putting
// every centre on the densest spot.
Descent descend_once(const FitData& data, const FitSpec& spec, const FuzzyOptions& options,
                     Rule& rule, State start) {
  const Geometry& geometry = data.all().geometry();
  const Index k = start.rows();
  const std::vector<double>& given = spec.scales.scales;
  Eigen::VectorXd scales(k);
  if (given.empty()) {
    scales = mean_costs(data.all(), rule, start);
  } else {
    const auto order = lexicographic_order(geometry.to_centers(start));
    for (Index j = 0; j < k; ++j) {
      scales[options.initial_centers.empty() ? order[j] : j] =
          given[j % given.size()] / geometry.cost_unit;
    }
  }
  rule.scales = to_vector(scales * spec.scales.scale_factor);
  rule.rule = *spec.second_rule;
  rule.noise_cost = 0;
  rule.typicality_exponent = spec.typicality_exponent.value_or(rule.m);
  return data.refine(rule, starting_at(std::move(start)), stopping_for(options));
}

}  // namespace

// Typicalities can pull together clusters that the fuzzy fit held apart. Where memberships are
// there to resist that, and m is ours to choose, a lower m is tried before giving in.
Descent go_possibilistic(const FitData& data, const Pilot& pilot, const FitSpec& spec,
                         const FuzzyOptions& options, Rule& rule, State start) {
  if (options.initial_centers.empty()) resist_outliers(data, pilot, options, rule, start);
  const auto merged = [&](const Descent& descent, double m) {
    return !merged_clusters(data.sample(), descent.state, power_rule(m), kIndistinguishable)
                .empty();
  };
  Rule fuzzy = rule;
  Descent first = descend_once(data, spec, options, rule, start);
  const bool resists = rule.rule == RuleKind::possibilistic_fuzzy && rule.a > 0;
  if (!resists || !spec.auto_m || options.tol == 0 || !merged(first, rule.m)) return first;
  Rule trial;
  Descent descent;
  const bool parted = sharpen_until(fuzzy, 4, [&](const Rule& sharper) {
    const Descent restart = data.refine(sharper, starting_at(start), stopping_for(options));
    descent = descend_once(data, spec, options, trial = sharper, restart.state);
    return !merged(descent, trial.m);
  });
  if (parted) rule = trial;
  return parted ? descent : first;
}

}  // namespace softroot::fuzzy
