#include "fuzzy/pass/fractions.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/checks.hpp"

namespace softroot::fuzzy {
namespace {

// With more prototypes than dimensions, many mixtures fit equally well. Charging the costs this
// much more, which is just above their rounding, picks the one of the nearest prototypes.
double preference_for_near(const Kernels& kernels) {
  return kernels.dtype == Dtype::f32 ? 2e-5 : 1e-9;
}

constexpr std::size_t kMostFaces = 4096;  // Bounds the memory, where k is large.

// A set of edges that is not independent gets a ridge, and then points far along its null space.
State inverse_of_gram(State gram) {
  for (double ridge = 1e-13; ridge < 1e3; ridge *= 100) {
    gram.diagonal() *= 1 + ridge;
    if (cholesky(gram)) break;
  }
  return inverse_of_positive(gram);
}

}  // namespace

State costs_between(const Geometry& geometry, const State& state) {
  if (geometry.frame.has_partial_rows) {
    refuse("unmix needs whole rows, but some of X lack a part of their cells. Fill or drop them.");
  }
  if (geometry.space == Space::other) {
    refuse(
        "unmix needs a metric in which points can be mixed, such as 'euclidean' or 'cosine', "
        "got ",
        geometry.traits.name, ". FuzzyCMeans.from_centers takes this model's centres.");
  }
  const double factor = geometry.space == Space::sphere ? kSphereRadius * kSphereRadius : 1;
  State between = State::Zero(state.rows(), state.rows());
  for (Index f = 0; f < state.cols(); ++f) {
    for (Index j = 0; j < state.rows(); ++j) {
      between.col(j).array() += factor * (state.col(f).array() - state(j, f)).square();
    }
  }
  return between;
}

Unmixer::Unmixer(const State& between, const Kernels& kernels)
    : between_(between),
      kernels_(kernels),
      k_(between.rows()),
      costs_(k_),
      fractions_(k_),
      pulls_(k_),
      target_(k_) {}

void Unmixer::unmix(TileRow* rows, int count) {
  kernels_.dtype == Dtype::f32 ? unmix_lanes<float>(rows, count) : unmix_lanes<double>(rows, count);
}

template <class Real>
void Unmixer::unmix_lanes(TileRow* rows, int count) {
  const double factor = 1 + preference_for_near(kernels_);
  const auto lanes = [rows](Index j) { return reinterpret_cast<Real*>(rows[j].bytes); };
  for (int i = 0; i < count; ++i) {
    for (Index j = 0; j < k_; ++j) costs_[j] = factor * lanes(j)[i];
    solve();
    for (Index j = 0; j < k_; ++j) lanes(j)[i] = static_cast<Real>(fractions_[j]);
  }
}

void Unmixer::solve() {
  if (faces_.size() > kMostFaces) faces_.clear();
  if (faces_.empty()) faces_[{}].toggled.resize(k_);
  const Index nearest = std::min_element(costs_.begin(), costs_.end()) - costs_.begin();
  for (Index j = 0; j < k_; ++j) fractions_[j] = j == nearest;
  Face* face = &toggle(faces_.begin()->second, nearest);
  // The limit ends a cycle that rounding might cause.
  for (Index step = 0; step < 4 * k_; ++step) {
    const Index newcomer = best_newcomer(*face);
    if (newcomer < 0) return;
    face = &toggle(*face, newcomer);
    for (Index leaver; (leaver = move_within(*face)) >= 0;) {
      if (leaver == newcomer) return;
      face = &toggle(*face, leaver);
    }
  }
}

// The prototype towards which the error falls fastest, or -1 if it falls towards none.
Index Unmixer::best_newcomer(const Face& face) const {
  if (static_cast<Index>(face.members.size()) == k_) return -1;
  const auto slope = [&](Index j) {
    double value = costs_[j];
    for (const Index member : face.members) value -= fractions_[member] * between_(member, j);
    return value;
  };
  const Index first = face.members[0];
  double least = slope(first) - 1e-12 * costs_[first];
  Index best = -1;
  for (Index j = 0; j < k_; ++j) {
    if (fractions_[j] > 0) continue;
    if (const double own = slope(j); own < least) least = own, best = j;
  }
  return best;
}

// Moves towards the best mixture of the members. Returns one that reached 0 on the way, or -1.
Index Unmixer::move_within(const Face& face) {
  const Index* members = face.members.data();
  const Index n = static_cast<Index>(face.members.size()), first = members[0];
  for (Index a = 1; a < n; ++a) {
    pulls_[a] = (between_(members[a], first) - (costs_[members[a]] - costs_[first])) / 2;
  }
  target_[0] = 1;
  for (Index a = 1; a < n; ++a) {
    double share = 0;
    for (Index b = 1; b < n; ++b) share += face.inverse(b - 1, a - 1) * pulls_[b];
    target_[a] = share;
    target_[0] -= share;
  }
  double length = 1;
  Index leaver = -1;
  for (Index a = 0; a < n; ++a) {
    if (target_[a] > 0) continue;
    const double now = fractions_[members[a]], room = now > 0 ? now / (now - target_[a]) : 0;
    if (room <= length) length = room, leaver = members[a];
  }
  for (Index a = 0; a < n; ++a) {
    double& fraction = fractions_[members[a]];
    fraction =
        members[a] == leaver ? 0 : std::max(fraction + length * (target_[a] - fraction), 0.0);
  }
  return leaver;
}

Unmixer::Face& Unmixer::toggle(Face& face, Index j) {
  if (face.toggled[j]) return *face.toggled[j];
  std::vector<Index> members = face.members;
  const auto place = std::lower_bound(members.begin(), members.end(), j);
  place != members.end() && *place == j ? members.erase(place) : members.insert(place, j);
  Face& other = faces_[members];
  if (other.toggled.empty()) {
    const Index n_edges = static_cast<Index>(members.size()) - 1, first = members[0];
    State gram(n_edges, n_edges);
    for (Index a = 0; a < n_edges; ++a) {
      for (Index b = 0; b < n_edges; ++b) {
        const Index p = members[a + 1], q = members[b + 1];
        gram(a, b) = (between_(first, p) + between_(first, q) - between_(p, q)) / 2;
      }
    }
    other = {std::move(members), n_edges ? inverse_of_gram(gram) : gram, std::vector<Face*>(k_)};
  }
  return *(face.toggled[j] = &other);
}

}  // namespace softroot::fuzzy
