#include "threeway/rootclus/trials.hpp"

#include <array>

namespace softroot::threeway {

Trial draw_trial(const Problem& problem, Random& random) {
  constexpr std::array kinds{Trial::dissolve, Trial::reopen,  Trial::carve,
                             Trial::merge,    Trial::shift,   Trial::shift,
                             Trial::follow,   Trial::scatter, Trial::reheat};
  // Small roots are worth half of all trials, but only if individual objects have a price.
  if (problem.individual_price > 0 && random.below(2)) return Trial::restart;
  return kinds[random.below(kinds.size())];
}

Index propose(Labels& roots, const State& state, const RootSeeder& seeder, Trial kind,
              Random& random) {
  const Index size = state.problem().n_clusters, n_objects = state.problem().data.n_objects;
  const Index j = random.below(size);
  const auto reopen = [&] {
    const auto n_tries = static_cast<Index>(std::pow(n_objects + 1.0, random.uniform()));
    seeder.open(roots, j, n_tries, 0.4 + 0.6 * random.uniform(), random);
    return j;
  };
  const Index object = random.below(n_objects), home = roots[object];
  switch (kind) {
    case Trial::dissolve:
      std::replace(roots.begin(), roots.end(), j, kNone);
      return kNone;
    case Trial::reopen:  // Among the objects that were in no root.
      std::replace(roots.begin(), roots.end(), j, size);
      reopen();
      std::replace(roots.begin(), roots.end(), size, kNone);
      return j;
    case Trial::carve: {  // Anywhere, even inside another root.
      const Labels old = roots;
      std::fill(roots.begin(), roots.end(), kNone);
      reopen();
      for (Index i = 0; i < n_objects; ++i) {
        if (roots[i] == kNone && old[i] != j) roots[i] = old[i];
      }
      return j;
    }
    case Trial::merge:  // Then reopen.
      std::replace(roots.begin(), roots.end(), j, home == j ? kNone : home);
      return reopen();
    case Trial::follow: {  // One subject's cluster becomes a root, or all of them do.
      const Labels& leader = state.subjects[random.below(state.subjects.size())].labels();
      const bool all = state.problem().individual_price > 0 && random.below(2);
      for (Index i = 0; i < n_objects; ++i) {
        if (all || leader[i] == j) roots[i] = leader[i];
      }
      return kNone;
    }
    case Trial::restart: {  // A root starts again from a close pair.
      const Index k = home != kNone && random.below(2) ? home : j;
      std::replace(roots.begin(), roots.end(), k, kNone);
      roots[object] = k;
      roots[seeder.nearest(object)] = k;
      return kNone;
    }
    default: {  // An object and its nearest neighbours leave their root, or join one.
      Index target = kNone;
      if (home == kNone || random.below(4) == 0) {
        target = state.subjects[random.below(state.subjects.size())].labels()[object];
        if (target == home) target = j;
      }
      std::vector<Index> peers;
      for (Index i = 0; i < n_objects; ++i) {
        if (roots[i] == home && i != object) peers.push_back(i);
      }
      std::stable_sort(peers.begin(), peers.end(), [&](Index a, Index b) {
        return seeder.similarity(object, a) > seeder.similarity(object, b);
      });
      const double most = std::min<double>(peers.size(), n_objects / size + 1);
      peers.resize(static_cast<Index>(std::pow(most + 1, random.uniform())) - 1);
      roots[object] = target;
      for (const Index i : peers) roots[i] = target;
      return kNone;
    }
  }
}

}  // namespace softroot::threeway
