#include "convert.hpp"

namespace softroot::bindings {

void bind_threeway(py::module_&) {}

}  // namespace softroot::bindings
