// An even sample of all the rows that a stream has brought, in bounded memory.
#pragma once

#include "fuzzy/data/owned_points.hpp"
#include "softroot/fuzzy_model.hpp"

namespace softroot::fuzzy {

// Adds the memory's share of the batch, and halves that share whenever there are more rows than k
// clusters need. `n_rows_seen` tells one batch's random choice from another's.
void remember_rows(StreamMemory& memory, const Points& batch, Index k, Index n_rows_seen);

// The rows, dense or sparse like `batch`, with weights that stand for the whole stream.
OwnedPoints remembered_rows(const StreamMemory& memory, const Points& batch);

}  // namespace softroot::fuzzy
