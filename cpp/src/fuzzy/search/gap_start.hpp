// Groups that empty space separates, whatever their shape.
//
// On rings or moons the kernel objective is often lower for a straight cut than for the true
// groups, though both are local optima. So a kernel fit first tries the groups that the data's
// gaps suggest, and keeps them if the iteration does.
#pragma once

#include <optional>
#include <vector>

#include "fuzzy/solve/driver.hpp"

namespace softroot::fuzzy {

struct Groups {
  Points points;               // Some of the fit's points,
  std::vector<Index> members;  // and the group of each. Empty if there are no clear groups.
};

// Single linkage on a kernel matrix's distances, ignoring stragglers: k sizeable groups whose gaps
// are clearly wider than any gap inside them, or nothing.
std::vector<Index> separated_groups(const MatrixView& kernel, const MatrixView& weights, Index k,
                                    Executor& executor);

// The local optimum that keeps the groups, if there is one. With `adaptive`,
// the rule's m is lowered a few times in search of it, and left there only on success.
std::optional<State> keep_groups(const Groups& groups, const GeometryContext& context,
                                 GeometryFactory make, Index k, Rule& rule, bool adaptive);

}  // namespace softroot::fuzzy
