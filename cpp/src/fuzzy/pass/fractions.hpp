// Fully constrained least squares (Heinz and Chang 2001): the mixture of the prototypes, with
// non-negative fractions that sum to 1, that lies nearest to a point.
#pragma once

#include <map>
#include <vector>

#include "fuzzy/pass/geometry.hpp"

namespace softroot::fuzzy {

// The costs between the prototypes. Refuses a geometry in which points cannot be mixed.
State costs_between(const Geometry& geometry, const State& state);

// With a point's costs D and those between the prototypes E, the mixture a has the squared error
// a'D - a'Ea / 2. So an active-set method needs no features, and points share its factorisations.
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
  template <int kWidth, class Real>
  int pivot(TileRow* rows, int* lanes, int count);
  const double* conditions_for(unsigned set, int width);
  void solve();
  double slope(const Face& face, const double* fractions, Index j) const;
  void find_target(const Face& face);
  Index best_newcomer(const Face& face) const;
  Index move_within(const Face& face);
  Face& toggle(Face& face, Index j);
  Face face_of(std::vector<Index> members) const;

  const State& between_;
  const Kernels& kernels_;
  Index k_;
  std::map<std::vector<Index>, Face> faces_;
  // For few and independent prototypes, by the bits of a set: the affine map from a point's costs
  // to the members' fractions and the others' slopes. The set is the right one if none is negative.
  std::vector<std::vector<double>> conditions_;
  std::vector<double> costs_, fractions_, pulls_, target_;
};

}  // namespace softroot::fuzzy
