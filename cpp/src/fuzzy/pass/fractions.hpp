// Fully constrained least squares (Heinz and Chang 2001): the mixture of the prototypes, with
// non-negative fractions that sum to 1, that lies nearest to a point.
#pragma once

#include <map>
#include <vector>

#include "fuzzy/pass/geometry.hpp"

namespace softroot::fuzzy {

// The costs between the prototypes. Refuses a geometry in which points cannot be mixed.
State costs_between(const Geometry& geometry, const State& state);

// With a point's costs D and those between the prototypes E, the mixture a is off by a'D - a'Ea
// / 2. So an active-set method needs no features, and the points share each active set's
// factorisation.
class Unmixer {
 public:
  Unmixer(const State& between, const Kernels& kernels);

  // From k rows of costs to k rows of fractions, in place.
  void unmix(TileRow* rows, int count);

 private:
  // The prototypes that have a share.
  struct Face {
    std::vector<Index> members;
    State inverse;               // Of the Gram matrix of the edges from the first member.
    std::vector<Face*> toggled;  // The face with each prototype added or removed, once known.
  };

  template <class Real>
  void unmix_lanes(TileRow* rows, int count);
  void solve();
  Index best_newcomer(const Face& face) const;
  Index move_within(const Face& face);
  Face& toggle(Face& face, Index j);

  const State& between_;
  const Kernels& kernels_;
  Index k_;
  std::map<std::vector<Index>, Face> faces_;
  std::vector<double> costs_, fractions_, pulls_, target_;
};

}  // namespace softroot::fuzzy
