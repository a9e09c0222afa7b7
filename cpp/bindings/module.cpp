#include "convert.hpp"
#include "runtime/executor.hpp"

namespace py = pybind11;
using namespace py::literals;

PYBIND11_MODULE(_core, module, py::mod_gil_not_used()) {
  module.def("config", [] {
    const softroot::Config found = softroot::config();
    return py::dict("version"_a = found.version, "compiler"_a = found.compiler,
                    "eigen"_a = found.eigen, "isa"_a = found.isa, "best_isa"_a = found.best_isa,
                    "openmp"_a = found.openmp, "max_threads"_a = found.max_threads);
  });
  // Asked before every call, for which config() would take a tenth of a small fit.
  module.def("max_threads", &softroot::max_threads);
  module.def("release_threads", &softroot::release_threads);
  module.attr("option_names") = py::dict();

  softroot::bindings::bind_fuzzy(module);
  softroot::bindings::bind_spatial(module);
  softroot::bindings::bind_threeway(module);
  softroot::bindings::bind_validity(module);
}
