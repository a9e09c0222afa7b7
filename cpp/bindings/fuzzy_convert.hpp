// The fuzzy core's points, models and outputs, to and from Python.
#pragma once

#include "convert.hpp"
#include "softroot/fuzzy.hpp"

namespace softroot::bindings {

// Borrows the array, which must be aligned, in native byte order and of one or two axes.
MatrixView to_view(const py::handle& array);

// Borrows the dictionary's arrays.
Points to_points(const py::dict& points);

// A dictionary of arrays, numbers and text. Empty arrays are left out. A kernel function is
// borrowed from the dictionary.
py::dict to_dict(FuzzyModel model);
py::dict to_dict(const FitReport& report);
py::dict to_dict(const Request& request);
py::dict to_dict(const Tally& tally);
FuzzyModel to_model(const py::dict& fields);
Request to_request(const py::dict& fields);
Tally to_tally(const py::dict& fields);
KernelFunction to_kernel_function(const py::handle& function);

void read_options(Params& params, const py::dict& run, FuzzyOptions& options);
void read_options(Params& params, RuleOptions& options);

// Allocates the outputs named in `wanted` into `arrays`.
Destination allocate(const py::tuple& wanted, Index n_rows, Index n_clusters, Dtype data_type,
                     py::dict& arrays);

}  // namespace softroot::bindings
