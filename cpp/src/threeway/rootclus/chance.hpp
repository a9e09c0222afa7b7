// Whether subjects could have agreed on a set of objects by chance.
#pragma once

#include "threeway/rootclus/labels.hpp"
#include "threeway/similarities.hpp"

namespace softroot::threeway {

// Suppose that each subject's objects were relabelled at random, which keeps everyone's own
// structure and leaves nothing shared. This is minus the log of about how many sets of this size
// would then be as close-knit as these members. Above 0, chance is not expected to give one.
double evidence_against_chance(const Similarities& data, const Members& members,
                               Executor& executor);

// Under the same relabelling: by how many standard deviations the subjects' matrices are more alike
// than chance makes them. This is Mantel's statistic, summed over all pairs of subjects. It sees
// agreement that is spread over many pairs of objects, even if no one set stands out.
double concordance(const Similarities& data, Executor& executor);

}  // namespace softroot::threeway
