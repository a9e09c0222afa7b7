// The two halves of a sweep of FLICM in its usual form, each as one loop. Several short ones, as
// the other models use, take half as long again.
#pragma once

#include "kernels/leaf/transfer.hpp"

namespace softroot {
namespace {

// Squared distances to kK centres. kD is the number of channels, or 0 for any number.
template <int kK, int kD>
struct FlicmCosts {
  static constexpr int kRoom = kD ? kD : Flicm::kMostChannels;

  SOFTROOT_INLINE FlicmCosts(const Flicm& flicm, Index first)
      : points(static_cast<const Real*>(flicm.points.data) + first),
        stride(flicm.points.col_stride),
        n_channels(flicm.points.cols) {
    SOFTROOT_NO_UNROLL
    for (Index f = 0, n = d(); f < n; ++f) {
      into[f] = FrameView{flicm.origin, flicm.scale}[f];
      for (int j = 0; j < kK; ++j) {
        centers[f][j] = static_cast<const Real*>(flicm.centers)[j * d() + f];
      }
    }
  }

  SOFTROOT_INLINE Index d() const { return kD ? kD : n_channels; }
  SOFTROOT_INLINE Vec x(Index f, int i) const { return into[f](read(points + f * stride + i)); }

  SOFTROOT_INLINE void add(Index f, Vec x, Vec (&costs)[kK]) const {
    SOFTROOT_UNROLL
    for (int j = 0; j < kK; ++j) costs[j] += (x - centers[f][j]) * (x - centers[f][j]);
  }

  const Real* points;
  Index stride, n_channels;
  IntoFrame into[kRoom];
  Real centers[kRoom][kK];
};

template <class Body>
SOFTROOT_INLINE void with_sizes(const Flicm& flicm, const Body& body) {
  with_constant<Flicm::kMostClusters>(flicm.k, [&](auto k) {
    if (flicm.points.cols == 1) return body(k, std::integral_constant<int, 1>{});
    body(k, std::integral_constant<int, 0>{});
  });
}

template <int kK, int kD>
void pass_on(const Flicm& flicm, Index first, int count, const TileRow* memberships, Real* out,
             Index stride) {
  const FlicmCosts<kK, kD> distances(flicm, first);
  const Real* kept = lanes(*memberships) + first % kTileSize;
  for (int i = 0; i < count; i += kLanes) {
    Vec costs[kK] = {}, total{};
    SOFTROOT_NO_UNROLL
    for (Index f = 0, n = distances.d(); f < n; ++f) {
      __builtin_prefetch(distances.points + f * distances.stride + i + kTileSize);
      distances.add(f, distances.x(f, i), costs);
    }
    SOFTROOT_UNROLL
    for (int j = 0; j < kK - 1; ++j) {
      __builtin_prefetch(kept + (kK + j) * kTileSize + i);  // Where the next tile usually is.
      const Vec u = read(kept + j * kTileSize + i);
      total += u;
      write(out + j * stride + i, (1 - u) * (1 - u) * costs[j]);
    }
    write(out + (kK - 1) * stride + i, total * total * costs[kK - 1]);
  }
}

void flicm_pass_on(const Flicm& flicm, Index first, int count, const TileRow* memberships,
                   void* out, Index stride) {
  with_sizes(flicm, [&](auto k, auto d) {
    pass_on<k, d>(flicm, first, count, memberships, static_cast<Real*>(out), stride);
  });
}

template <int kK, int kD>
double update(const Flicm& flicm, Index first, int count, TileRow* rows, const TileRow* before,
              TileRow* after, double& objective_sum, double* mass_sums, double* moments) {
  const FlicmCosts<kK, kD> distances(flicm, first);
  // One loop for whole and part vectors, since a second copy of each body doubles the compile time.
  const auto for_vectors = [count](const auto& body) {
    Vec lane{};
    for (int l = 0; l < kLanes; ++l) lane[l] = static_cast<Real>(l);
    for (int i = 0; i < count; i += kLanes) {
      const auto inside = lane < splat(static_cast<Real>(count - i));
      body(i, [&](Vec value) { return inside ? value : Vec{}; });
    }
  };

  // Two loops, since the processor cannot overlap the long chains of a single one. Costs get a
  // floor, as in square_rule.
  TileRow totals;
  for_vectors([&](int i, const auto& within) {
    Vec costs[kK], total{};
    SOFTROOT_UNROLL
    for (int j = 0; j < kK; ++j) costs[j] = read(rows[j], i);
    SOFTROOT_NO_UNROLL
    for (Index f = 0, n = distances.d(); f < n; ++f)
      distances.add(f, within(distances.x(f, i)), costs);
    SOFTROOT_UNROLL
    for (int j = 0; j < kK; ++j) {
      const Vec q = 1 / max(costs[j], splat(kTiny * 0x1p20f));
      total += q;
      write(rows[j], i, q);
    }
    write(totals, i, total);
  });

  Vec objective{}, change{}, masses[kK] = {}, products[distances.kRoom][kK];
  SOFTROOT_NO_UNROLL
  for (Index f = 0, n = distances.d(); f < n; ++f) {
    for (Vec& product : products[f]) product = Vec{};
  }
  for_vectors([&](int i, const auto& within) {
    const Vec inverse = within(1 / max(read(totals, i), splat(kTiny)));
    Vec g[kK], moved{}, net{};
    objective += inverse;
    SOFTROOT_UNROLL
    for (int j = 0; j < kK; ++j) {
      const Vec u = read(rows[j], i) * inverse;
      write(rows[j], i, Vec{});
      masses[j] += g[j] = u * u;
      if (j == kK - 1) break;
      const Vec step = u - read(before[j], i);
      write(after[j], i, u);
      net += step;
      moved = max(moved, abs(step));
    }
    change = max(change, within(max(moved, abs(net))));
    SOFTROOT_NO_UNROLL
    for (Index f = 0, n = distances.d(); f < n; ++f) {
      const Vec x = within(distances.x(f, i));
      SOFTROOT_UNROLL
      for (int j = 0; j < kK; ++j) products[f][j] += g[j] * x;
    }
  });

  objective_sum += flicm.weight * sum(objective);
  SOFTROOT_UNROLL
  for (int j = 0; j < kK; ++j) {
    mass_sums[j] += flicm.weight * sum(masses[j]);
    SOFTROOT_NO_UNROLL
    for (Index f = 0, n = distances.d(); f < n; ++f) {
      moments[f * kK + j] += flicm.weight * sum(products[f][j]);
    }
  }
  return -least_lane(-change);
}

double flicm_update(const Flicm& flicm, Index first, int count, TileRow* rows,
                    const TileRow* before, TileRow* after, double& objective_sum, double* mass_sums,
                    double* moments) {
  double change = 0;
  with_sizes(flicm, [&](auto k, auto d) {
    change =
        update<k, d>(flicm, first, count, rows, before, after, objective_sum, mass_sums, moments);
  });
  return change;
}

}  // namespace
}  // namespace softroot
