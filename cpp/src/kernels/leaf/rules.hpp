// From costs to memberships. Each rule measures a point's costs against its least one, so that
// nothing overflows however small m - 1 or the temperature is.
#pragma once

#include "kernels/leaf/math.hpp"
#include "kernels/leaf/pointwise.hpp"
#include "kernels/leaf/prefetch.hpp"

namespace softroot {
namespace {

// Calls body(lane, least cost of each point) for each strip, and sums what it returns.
template <class Body>
SOFTROOT_INLINE double for_strips(const TileRow* costs, Index k, int count, const Body& body) {
  Prefetcher prefetcher;
  Vec objective{};
  for (int lane = 0; lane < count; lane += kStep) {
    Strip nearest = Strip::at(costs[0], lane);
    for (Index j = 1; j < k; ++j) {
      prefetcher.step();
      nearest = least(nearest, Strip::at(costs[j], lane));
    }
    objective += body(lane, nearest, prefetcher).folded();
  }
  return sum(objective);
}

SOFTROOT_INLINE void rescale(TileRow* rows, Index k, int lane, const Strip& factor) {
  for (Index j = 0; j < k; ++j) (Strip::at(rows[j], lane) * factor).put(rows[j], lane);
}

SOFTROOT_INLINE Strip weight_or_one(const TileRow* weight, int lane) {
  return weight ? Strip::at(*weight, lane) : Strip::all(1);
}

// Sharing the work between the divider and the multipliers is faster than either alone. The last
// bit then depends on a point's place in the tile, so only sums may use it.
template <bool kForSums>
SOFTROOT_INLINE Strip divide(const Strip& a, const Strip& b) {
  Strip result;
  if constexpr (kForSums && kDouble && kVectorBytes == 32) {
    // AVX2 has no estimate of a reciprocal, but one division serves two vectors, unless their
    // product leaves the range of a double.
    const Vec both = b[0] * b[1];
    if (all_between(both, 1e-300, 1e300)) {
      const Vec inverse = 1 / both;
      result[0] = a[0] * (inverse * b[1]);
      result[1] = a[1] * (inverse * b[0]);
      return result;
    }
  }
  SOFTROOT_EACH(u) result[u] = kForSums && u % 2 ? divide_by_multiplying(a[u], b[u]) : a[u] / b[u];
  return result;
}

// In [0, 1]. Clusters at cost 0 all get 1 and the others 0, which shares the point between them.
template <bool kForSums = false>
SOFTROOT_INLINE Strip closeness(const Strip& nearest, const Strip& cost) {
  return where_above(cost, nearest, divide<kForSums>(nearest, cost), Strip::all(1));
}

// With r = closeness, q = r^(1 / (m - 1)) and Q their sum: u = q / Q and u^m = q r Q^-m.
template <bool kWeighted, class Power>
double power_rule_with(const Power& power, const TileRow* costs, Index k, double m,
                       const TileRow* weight, int count, TileRow* out) {
  // Several short loops, since the processor cannot overlap the long chains of a single one.
  TileRow least_costs, totals;
  for_strips(costs, k, count, [&](int lane, const Strip& nearest, Prefetcher& prefetcher) {
    Strip total{};
    const auto keep = [&](Index j, const Strip& r, const Strip& q) {
      prefetcher.step();
      total = total + q;
      (kWeighted ? q * r : q).put(out[j], lane);
    };
    if constexpr (std::is_same_v<Power, AnyPower>) {
      constexpr Index kBatch = 16;
      for (Index first = 0; first < k; first += kBatch) {
        const Index n = k - first < kBatch ? k - first : kBatch;
        Strip r[kBatch], logarithm[kBatch];
        for (Index j = 0; j < n; ++j)
          r[j] = closeness<kWeighted>(nearest, Strip::at(costs[first + j], lane));
        for (Index j = 0; j < n; ++j) logarithm[j] = power.logarithm(r[j]);
        for (Index j = 0; j < n; ++j) keep(first + j, r[j], exp2(logarithm[j]));
      }
    } else {
      for (Index j = 0; j < k; ++j) {
        const Strip r = closeness<kWeighted>(nearest, Strip::at(costs[j], lane));
        keep(j, r, power(r));
      }
    }
    nearest.put(least_costs, lane);
    total.put(totals, lane);
    return Strip{};
  });

  const AnyPower shrink{static_cast<Real>(m - 1)};
  Vec objective{};
  for (int lane = 0; lane < count; lane += kStep) {
    Strip factor = divide<kWeighted>(Strip::all(1), Strip::at(totals, lane));
    if constexpr (kWeighted) {
      const Strip share = Strip::at(*weight, lane) * shrink(factor);
      objective += (share * Strip::at(least_costs, lane)).folded();
      factor = factor * share;
    }
    factor.put(totals, lane);
  }
  for (Index j = 0; j < k; ++j) pointwise::binary<(operator*)>(out[j], totals, count, out[j]);
  return sum(objective);
}

// The weights at m = 2, the commonest case by far. Plain reciprocals cannot overflow once costs
// have a floor, which is far below anything that the frame resolves.
double square_rule(const TileRow* costs, Index k, const TileRow& weight, int count, TileRow* out) {
  Prefetcher prefetcher;
  Vec objective{};
  const auto finish = [&](int lane, const Strip& total) {
    const Strip inverse = divide<true>(Strip::all(1), greatest(total, kTiny));
    const Strip share = Strip::at(weight, lane) * inverse;
    objective += share.folded();
    for (Index j = 0; j < k; ++j) {
      prefetcher.step();
      const Strip q = Strip::at(out[j], lane);
      (q * inverse * (q * share)).put(out[j], lane);
    }
  };
  // Each strip is finished one turn late, when its total has long been ready.
  Strip pending{};
  int lane = 0;
  for (; lane < count; lane += kStep) {
    Strip total{};
    for (Index j = 0; j < k; ++j) {
      prefetcher.step();
      const Strip q =
          divide<true>(Strip::all(1), greatest(Strip::at(costs[j], lane), kTiny * 0x1p20f));
      total = total + q;
      q.put(out[j], lane);
    }
    if (lane > 0) finish(lane - kStep, pending);
    pending = total;
  }
  finish(lane - kStep, pending);
  return sum(objective);
}

double power_rule(const TileRow* costs, Index k, double m, const TileRow* weight, int count,
                  TileRow* out) {
  if (m == 2 && weight) return square_rule(costs, k, *weight, count, out);
  return with_power(1 / (m - 1), [&](const auto& power) {
    return weight ? power_rule_with<true>(power, costs, k, m, weight, count, out)
                  : power_rule_with<false>(power, costs, k, m, weight, count, out);
  });
}

double hard_rule(const TileRow* costs, Index k, double, const TileRow* weight, int count,
                 TileRow* out) {
  return for_strips(costs, k, count, [&](int lane, const Strip& nearest, Prefetcher& prefetcher) {
    const Strip w = weight_or_one(weight, lane);
    Strip unclaimed = w;  // The first of the nearest clusters takes it all.
    for (Index j = 0; j < k; ++j) {
      prefetcher.step();
      const Strip taken = where_above(Strip::at(costs[j], lane), nearest, {}, unclaimed);
      unclaimed = unclaimed - taken;
      taken.put(out[j], lane);
    }
    return w * nearest;
  });
}

double entropy_rule(const TileRow* costs, Index k, double temperature, const TileRow* weight,
                    int count, TileRow* out) {
  const double exact_rate = kLog2E / temperature;
  const Real rate = exact_rate < kHuge ? static_cast<Real>(exact_rate) : kHuge;
  return for_strips(costs, k, count, [&](int lane, const Strip& nearest, Prefetcher& prefetcher) {
    Strip total{};
    for (Index j = 0; j < k; ++j) {
      prefetcher.step();
      const Strip q = exp2((nearest - Strip::at(costs[j], lane)) * rate);
      total = total + q;
      q.put(out[j], lane);
    }
    const Strip w = weight_or_one(weight, lane);
    rescale(out, k, lane, w / total);
    return w * (nearest - log2(total) * (1 / rate));
  });
}

// With the c nearest clusters in play, u = (r level - b) / (1 - b), where level = (1 + (c - 1) b)
// over their total closeness. Dropping those with u < 0 until none is left finds c with no sort.
double polynomial_rule(const TileRow* costs, Index k, double parameter, const TileRow* weight,
                       int count, TileRow* out) {
  const Real b = parameter < 1 - 1e-6 ? static_cast<Real>(parameter) : static_cast<Real>(1 - 1e-6);
  return for_strips(costs, k, count, [&](int lane, const Strip& nearest, Prefetcher& prefetcher) {
    for (Index j = 0; j < k; ++j) {
      prefetcher.step();
      closeness(nearest, Strip::at(costs[j], lane)).put(out[j], lane);
    }
    Strip level = Strip::all(1);  // Its value for c = 1, and an upper bound.
    for (Index round = 0; round < k; ++round) {
      Strip total{}, n_others = Strip::all(-1);
      for (Index j = 0; j < k; ++j) {
        const Strip r = Strip::at(out[j], lane), pull = r * level;
        total = where_above(pull, Strip::all(b), total + r, total);
        n_others = where_above(pull, Strip::all(b), n_others + 1, n_others);
      }
      const Strip before = level;
      level = least((1 + n_others * b) / total, level);
      if (sum((before - level).folded()) == 0) break;
    }
    const Strip w = weight_or_one(weight, lane);
    Strip total{};
    for (Index j = 0; j < k; ++j) {
      const Strip u = least(greatest((Strip::at(out[j], lane) * level - b) * (1 / (1 - b)), 0), 1);
      const Strip h = ((1 - b) * u + 2 * b) * (1 / (1 + b)) * u;
      // In play, D = nearest level / ((1 - b) u + b); elsewhere h is 0.
      if (weight) total = total + divide<true>(h, greatest((1 - b) * u + b, kTiny));
      (weight ? w * h : u).put(out[j], lane);
    }
    return w * total * nearest * level;
  });
}

// t = 1 / (1 + (D / scale)^(1 / (e - 1))) is the power rule between D and a constant cost.
double typicality_1993(const TileRow& costs, double scale, double exponent, const TileRow* weight,
                       int count, TileRow& out) {
  TileRow pair[2];
  pair[0] = costs;
  pointwise::fill(scale, count, pair[1]);
  const double objective = power_rule(pair, 2, exponent, weight, count, pair);
  out = pair[0];
  return objective;
}

// At t = exp(-D / scale), the objective t D + scale (t ln t - t) is -scale t.
double typicality_1996(const TileRow& costs, double scale, double, const TileRow* weight, int count,
                       TileRow& out) {
  const Real rate = pointwise::constant(-kLog2E / scale);
  Vec total{};
  for (int lane = 0; lane < count; lane += kStep) {
    const Strip t = exp2(Strip::at(costs, lane) * rate) * weight_or_one(weight, lane);
    total += t.folded();
    t.put(out, lane);
  }
  return -scale * sum(total);
}

}  // namespace
}  // namespace softroot
