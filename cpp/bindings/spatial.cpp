#include "softroot/spatial.hpp"

#include "fuzzy_convert.hpp"

namespace softroot::bindings {
namespace {

// Borrows an array whose last axis is the channels.
GridView to_grid(const py::object& object) {
  GridView grid;
  if (!object) return grid;
  const auto array = object.cast<py::array>();
  if (array.ndim() < 2) refuse("Expected an array with its channels last.");
  grid.data = array.data();
  grid.dtype = to_view(py::array(array.dtype(), 0)).dtype;
  for (py::ssize_t axis = 0; axis < array.ndim(); ++axis) {
    grid.shape.push_back(array.shape(axis));
    grid.strides.push_back(array.strides(axis) / array.itemsize());
  }
  grid.channels = grid.shape.back();
  grid.channel_stride = grid.strides.back();
  grid.shape.pop_back();
  grid.strides.pop_back();
  return grid;
}

// Borrows the dictionary's arrays.
Image to_image(const py::dict& fields) {
  Image image;
  Params::read_all(fields, [&](Params& params) {
    image.values = to_grid(params.take_given("values"));
    image.mask = to_grid(params.take_given("mask"));
    image.missing = to_grid(params.take_given("missing"));
    params.read("spacing", image.spacing);
    if (const py::object graph = params.take_given("neighbors")) {
      image.neighbors = to_points(graph).sparse;
    }
  });
  return image;
}

void read_settings(Params& params, SpatialSettings& settings) {
  params.read("method", settings.method);
  params.read("alpha", settings.alpha);
  params.read("window", settings.window);
  params.read("connectivity", settings.connectivity);
  params.read("include_center", settings.include_center);
  std::optional<int> degree;
  params.read("bias_degree", degree, nullptr);
  settings.bias_degree = degree.value_or(0);
}

SpatialDestination allocate_for(const GridView& values, const py::tuple& wanted, Index k,
                                py::dict& arrays) {
  SpatialDestination out;
  static_cast<Destination&>(out) = allocate(wanted, values.size(), k, values.dtype, arrays);
  const auto like_image = [&](const char* name) {
    if (!wanted.contains(name)) return Floats();
    py::dict one;
    const Destination made =
        allocate(py::make_tuple("distances"), values.size(), values.channels, values.dtype, one);
    arrays[name] = one["distances"];
    return made.distances;
  };
  out.bias_field = like_image("bias_field");
  out.corrected_image = like_image("corrected_image");
  return out;
}

// Returns the model, the report, the outputs, the method and alpha.
py::tuple fit_spatial(const py::dict& input, const py::dict& values, const py::dict& run,
                      const py::tuple& wanted) {
  SpatialOptions options;
  Params::read_all(values, [&](Params& params) {
    read_options(params, run, options);
    read_options(params, options);
    params.read("metric", options.metric);
    read_settings(params, options);
  });
  const Image image = to_image(input);
  py::dict arrays;
  // For any other number of clusters the core has the better message.
  const bool plausible = options.n_clusters >= 1 && options.n_clusters <= image.values.size();
  const SpatialDestination out =
      plausible ? allocate_for(image.values, wanted, options.n_clusters, arrays)
                : SpatialDestination();
  const SpatialFit result = without_gil([&] { return fit(image, options, out); });
  return py::make_tuple(to_dict(result.model.clusters), to_dict(result.report), arrays,
                        name_of(*result.model.method), *result.model.alpha);
}

py::dict predict_spatial(const py::dict& clusters, const py::dict& settings, const py::dict& input,
                         const py::dict& run, const py::tuple& wanted) {
  SpatialModel model;
  model.clusters = to_model(clusters);
  Params::read_all(settings, [&](Params& params) {
    read_settings(params, model);
    params.read("max_iter", model.max_iter);
    params.read("tol", model.tol);
  });
  const Image image = to_image(input);
  const RunOptions options = to_run_options(run);
  py::dict arrays;
  const SpatialDestination out =
      allocate_for(image.values, wanted, model.clusters.n_clusters(), arrays);
  arrays["objective"] = without_gil([&] { return predict_into(model, image, out, options); });
  return arrays;
}

}  // namespace

void bind_spatial(py::module_& module) {
  export_names<SpatialMethod>(module, "SpatialMethod");
  module.def("fit_spatial", &fit_spatial);
  module.def("predict_spatial", &predict_spatial);
}

}  // namespace softroot::bindings
