// Applying a rule to a tile of costs. Here a Rule's costs are in the frame's units.
#pragma once

#include "kernels/kernels.hpp"
#include "softroot/fuzzy_model.hpp"

namespace softroot::fuzzy {

inline Rule power_rule(double m) {
  Rule rule;
  rule.m = m;
  return rule;
}

inline Rule hard_rule(double noise_cost) {
  Rule rule = power_rule(1);
  rule.noise_cost = noise_cost;
  return rule;
}

inline bool has_noise(const Rule& rule) { return rule.noise_cost > 0; }
inline bool has_typicalities(const Rule& rule) { return !rule.scales.empty(); }

// Whether the size of a point's costs matters, and not only their ratios.
inline bool is_absolute(const Rule& rule) {
  return has_noise(rule) || has_typicalities(rule) || rule.rule == RuleKind::entropy;
}

// The same rule with all of its costs multiplied by `factor`.
Rule rescaled(Rule rule, double factor);

// The functions below work in place on rows_needed(k) rows, of which the first k hold costs.
constexpr Index rows_needed(Index k) { return 2 * k + 1; }

// Leaves the weights g in the first k rows and returns the tile's objective. The Gath-Geva rule
// also adds its sums of w u to `shares`.
double to_weights(const Kernels& kernels, const Rule& rule, TileRow* rows, Index k,
                  const TileRow& weight, int count, double* shares);

// Leaves memberships in the first k rows, followed by the noise membership or by k typicalities
// if the rule has them. Returns how many rows that is.
Index to_memberships(const Kernels& kernels, const Rule& rule, TileRow* rows, Index k, int count);

}  // namespace softroot::fuzzy
