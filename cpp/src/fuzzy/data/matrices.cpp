#include "fuzzy/data/matrices.hpp"

namespace softroot::fuzzy {

State product(const State& a, const State& b) { return a * b; }

}  // namespace softroot::fuzzy
