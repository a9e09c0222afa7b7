#include "convert.hpp"

namespace softroot::bindings {

void bind_fuzzy(py::module_&) {}

}  // namespace softroot::bindings
