#include "convert.hpp"

namespace softroot::bindings {

void bind_validity(py::module_&) {}

}  // namespace softroot::bindings
