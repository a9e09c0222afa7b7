// From costs to memberships. Each rule measures a point's costs against its least one, so that
// nothing overflows however small m - 1 or the temperature is.
#pragma once

#include "kernels/leaf/math.hpp"
#include "kernels/leaf/prefetch.hpp"

namespace softroot {
namespace {

#define SOFTROOT_EACH(u) SOFTROOT_UNROLL for (int u = 0; u < kUnroll; ++u)

// Calls body(lane, least cost of each point) for each strip, and sums what it returns.
template <class Body>
SOFTROOT_INLINE double for_strips(const Row* costs, Index k, int count, const Body& body) {
  Prefetcher prefetcher;
  Vec objective{};
  for (int lane = 0; lane < count; lane += kStep) {
    Strip nearest;
    SOFTROOT_EACH(u) nearest[u] = read(costs[0], lane + u * kLanes);
    for (Index j = 1; j < k; ++j) {
      prefetcher.step();
      SOFTROOT_EACH(u) nearest[u] = min(nearest[u], read(costs[j], lane + u * kLanes));
    }
    objective += body(lane, nearest, prefetcher);
  }
  return sum(objective);
}

SOFTROOT_INLINE void rescale(Row* rows, Index k, int lane, const Strip& factor) {
  for (Index j = 0; j < k; ++j) {
    SOFTROOT_EACH(u)
    write(rows[j], lane + u * kLanes, read(rows[j], lane + u * kLanes) * factor[u]);
  }
}

// In [0, 1]. Clusters at cost 0 all get 1 and the others 0, which shares the point between them.
SOFTROOT_INLINE Vec closeness(Vec nearest, Vec cost) {
  return cost > nearest ? nearest / cost : splat(1);
}

// With r = closeness, q = r^(1 / (m - 1)) and Q their sum: u = q / Q and u^m = q r Q^-m.
template <bool kWeighted, class Power>
double power_rule_with(const Power& power, const Row* costs, Index k, double m, const Row* weight,
                       int count, Row* out) {
  const AnyPower shrink{static_cast<Real>(m - 1)};
  return for_strips(costs, k, count, [&](int lane, const Strip& nearest, Prefetcher& prefetcher) {
    Strip total{};
    for (Index j = 0; j < k; ++j) {
      prefetcher.step();
      Strip r, q;
      SOFTROOT_EACH(u) q[u] = r[u] = closeness(nearest[u], read(costs[j], lane + u * kLanes));
      power(q);
      SOFTROOT_EACH(u) total[u] += q[u];
      SOFTROOT_EACH(u) write(out[j], lane + u * kLanes, kWeighted ? q[u] * r[u] : q[u]);
    }
    Strip factor, share;
    Vec objective{};
    SOFTROOT_EACH(u) share[u] = factor[u] = 1 / total[u];
    if constexpr (kWeighted) {
      if constexpr (!std::is_same_v<Power, FirstPower>) shrink(share);
      SOFTROOT_EACH(u) {
        share[u] *= read(*weight, lane + u * kLanes);
        objective += share[u] * nearest[u];
        factor[u] *= share[u];
      }
    }
    rescale(out, k, lane, factor);
    return objective;
  });
}

double power_rule(const Row* costs, Index k, double m, const Row* weight, int count, Row* out) {
  return with_power(1 / (m - 1), [&](const auto& power) {
    return weight ? power_rule_with<true>(power, costs, k, m, weight, count, out)
                  : power_rule_with<false>(power, costs, k, m, weight, count, out);
  });
}

SOFTROOT_INLINE Vec weight_or_one(const Row* weight, int lane) {
  return weight ? read(*weight, lane) : splat(1);
}

double hard_rule(const Row* costs, Index k, double, const Row* weight, int count, Row* out) {
  return for_strips(costs, k, count, [&](int lane, const Strip& nearest, Prefetcher&) {
    Strip unclaimed;  // The first of the nearest clusters takes it all.
    Vec objective{};
    SOFTROOT_EACH(u) {
      unclaimed[u] = weight_or_one(weight, lane + u * kLanes);
      objective += unclaimed[u] * nearest[u];
    }
    for (Index j = 0; j < k; ++j) {
      SOFTROOT_EACH(u) {
        const Vec taken = read(costs[j], lane + u * kLanes) > nearest[u] ? Vec{} : unclaimed[u];
        unclaimed[u] -= taken;
        write(out[j], lane + u * kLanes, taken);
      }
    }
    return objective;
  });
}

double entropy_rule(const Row* costs, Index k, double temperature, const Row* weight, int count,
                    Row* out) {
  const double exact_rate = kLog2E / temperature;
  const Real rate = exact_rate < kHuge ? static_cast<Real>(exact_rate) : kHuge;
  return for_strips(costs, k, count, [&](int lane, const Strip& nearest, Prefetcher& prefetcher) {
    Strip total{}, factor;
    for (Index j = 0; j < k; ++j) {
      prefetcher.step();
      SOFTROOT_EACH(u) {
        const Vec q = exp2((nearest[u] - read(costs[j], lane + u * kLanes)) * rate);
        total[u] += q;
        write(out[j], lane + u * kLanes, q);
      }
    }
    Vec objective{};
    SOFTROOT_EACH(u) {
      const Vec w = weight_or_one(weight, lane + u * kLanes);
      objective += w * (nearest[u] - log2(total[u]) / rate);
      factor[u] = w / total[u];
    }
    rescale(out, k, lane, factor);
    return objective;
  });
}

// With the c nearest clusters in play, u = (r level - b) / (1 - b), where level = (1 + (c - 1) b)
// over their total closeness. Dropping those with u <= 0 until none is left finds c with no sort.
double polynomial_rule(const Row* costs, Index k, double parameter, const Row* weight, int count,
                       Row* out) {
  const auto b = static_cast<Real>(parameter);
  return for_strips(costs, k, count, [&](int lane, const Strip& nearest, Prefetcher& prefetcher) {
    for (Index j = 0; j < k; ++j) {
      prefetcher.step();
      SOFTROOT_EACH(u) {
        write(out[j], lane + u * kLanes, closeness(nearest[u], read(costs[j], lane + u * kLanes)));
      }
    }
    Strip level;
    SOFTROOT_EACH(u) level[u] = splat(1);  // Its value for c = 1, and an upper bound.
    for (Index round = 0; round < k; ++round) {
      Strip total{}, n_in_play{};
      for (Index j = 0; j < k; ++j) {
        SOFTROOT_EACH(u) {
          const Vec r = read(out[j], lane + u * kLanes);
          total[u] = r * level[u] >= b ? total[u] + r : total[u];
          n_in_play[u] = r * level[u] >= b ? n_in_play[u] + 1 : n_in_play[u];
        }
      }
      Vec moved{};
      SOFTROOT_EACH(u) {
        const Vec lowered = min((1 + (n_in_play[u] - 1) * b) / total[u], level[u]);
        moved += level[u] - lowered;
        level[u] = lowered;
      }
      if (sum(moved) == 0) break;
    }
    Vec objective{};
    for (Index j = 0; j < k; ++j) {
      SOFTROOT_EACH(u) {
        const Vec r = read(out[j], lane + u * kLanes);
        Vec value = min(max((r * level[u] - b) * (1 / (1 - b)), Vec{}), splat(1));
        if (weight) {
          value *= ((1 - b) * value + 2 * b) * (1 / (1 + b)) * read(*weight, lane + u * kLanes);
          objective += value * nearest[u] / max(r, splat(kTiny));
        }
        write(out[j], lane + u * kLanes, value);
      }
    }
    return objective;
  });
}

// t = 1 / (1 + (D / scale)^(1 / (e - 1))) is the power rule between D and a constant cost.
double typicality_1993(const Row& costs, double scale, double exponent, const Row* weight,
                       int count, Row& out) {
  Row pair[2];
  for (int lane = 0; lane < count; lane += kStep) {
    SOFTROOT_EACH(u) write(pair[0], lane + u * kLanes, read(costs, lane + u * kLanes));
    SOFTROOT_EACH(u) write(pair[1], lane + u * kLanes, splat(static_cast<Real>(scale)));
  }
  const double objective = power_rule(pair, 2, exponent, weight, count, pair);
  out = pair[0];
  return objective;
}

// At t = exp(-D / scale), the objective t D + scale (t ln t - t) is -scale t.
double typicality_1996(const Row& costs, double scale, double, const Row* weight, int count,
                       Row& out) {
  const auto rate = static_cast<Real>(-kLog2E / scale);
  Vec total{};
  for (int lane = 0; lane < count; lane += kStep) {
    SOFTROOT_EACH(u) {
      const int at = lane + u * kLanes;
      const Vec t = exp2(read(costs, at) * rate) * weight_or_one(weight, at);
      total += t;
      write(out, at, t);
    }
  }
  return -scale * sum(total);
}

}  // namespace
}  // namespace softroot
