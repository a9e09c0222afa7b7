#include "fuzzy/pass/rule.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/checks.hpp"

namespace softroot::fuzzy {
namespace {

// The rules whose memberships sum to 1. Noise is one more cluster, at a constant cost.
double share_out(const Kernels& kernels, const Rule& rule, TileRow* rows, Index k,
                 const TileRow* weight, int count) {
  if (has_noise(rule)) kernels.fill(rule.noise_cost, count, rows[k++]);
  switch (rule.rule) {
    case RuleKind::entropy:
    case RuleKind::gath_geva:
      return kernels.entropy_rule(rows, k, rule.temperature, weight, count, rows);
    case RuleKind::polynomial:
      return kernels.polynomial_rule(rows, k, rule.crispness, weight, count, rows);
    default:
      return (rule.m == 1 ? kernels.hard_rule : kernels.power_rule)(rows, k, rule.m, weight, count,
                                                                    rows);
  }
}

double typify(const Kernels& kernels, const Rule& rule, const TileRow* costs, Index k,
              const TileRow* weight, int count, TileRow* out) {
  const auto kernel =
      rule.rule == RuleKind::possibilistic_1996 ? kernels.typicality_1996 : kernels.typicality_1993;
  // b t^e D + scale (1 - t)^e is b times the 1993 objective at scale / b.
  const double b = rule.rule == RuleKind::possibilistic_fuzzy ? std::max(rule.b, 1e-30) : 1;
  double objective = 0;
  for (Index j = 0; j < k; ++j) {
    objective +=
        kernel(costs[j], rule.scales[j] / b, rule.typicality_exponent, weight, count, out[j]);
  }
  return objective;
}

}  // namespace

Rule rescaled(Rule rule, double factor) {
  const auto rescale = [factor](double& cost) {
    if (cost == 0) return;
    cost *= factor;
    if (!std::isnormal(cost)) {
      refuse(
          "noise, temperature and scales are costs, and at this data's scale one of them comes "
          "to ",
          cost, ", outside the range of a double. Rescale the data.");
    }
  };
  rescale(rule.temperature);
  rescale(rule.noise_cost);
  for (double& scale : rule.scales) rescale(scale);
  return rule;
}

double to_weights(const Kernels& kernels, const Rule& rule, TileRow* rows, Index k,
                  const TileRow& weight, int count, double* shares) {
  TileRow* spare = rows + k;
  switch (rule.rule) {
    case RuleKind::possibilistic_1993:
    case RuleKind::possibilistic_1996:
      return typify(kernels, rule, rows, k, &weight, count, rows);
    case RuleKind::possibilistic_fuzzy: {
      const double typical = typify(kernels, rule, rows, k, &weight, count, spare);
      const double fuzzy = share_out(kernels, rule, rows, k, &weight, count);
      for (Index j = 0; j < k; ++j) {
        if (rule.a != 1) kernels.affine(rows[j], rule.a, 0, count, rows[j]);
        kernels.add_scaled(rows[j], rule.b, spare[j], count, rows[j]);
      }
      return rule.a * fuzzy + rule.b * typical;
    }
    case RuleKind::gath_geva: {
      const double objective = share_out(kernels, rule, rows, k, &weight, count);
      kernels.add_totals(rows, k, count, shares);
      kernels.reciprocal(weight, count, spare[0]);
      for (Index j = 0; j < k; ++j) {  // w u times u^(m - 1)
        kernels.multiply(rows[j], spare[0], count, spare[1]);
        kernels.power(spare[1], rule.m - 1, count, spare[1]);
        kernels.multiply(rows[j], spare[1], count, rows[j]);
      }
      return objective;
    }
    default:
      return share_out(kernels, rule, rows, k, &weight, count);
  }
}

Index to_memberships(const Kernels& kernels, const Rule& rule, TileRow* rows, Index k, int count) {
  if (has_typicalities(rule)) {
    typify(kernels, rule, rows, k, nullptr, count, rows + k);
    if (rule.rule != RuleKind::possibilistic_fuzzy) {
      // These models have no memberships of their own. Sharing out the costs relative to the
      // scales ranks the clusters as the typicalities do, even where those underflow.
      const double least = *std::min_element(rule.scales.begin(), rule.scales.end());
      for (Index j = 0; j < k; ++j) {
        kernels.affine(rows[j], least / rule.scales[j], 0, count, rows[j]);
      }
    }
  }
  share_out(kernels, rule, rows, k, nullptr, count);
  return has_typicalities(rule) ? 2 * k : k + has_noise(rule);
}

}  // namespace softroot::fuzzy
