#include "convert.hpp"
#include "runtime/memory.hpp"
#include "softroot/indclus.hpp"
#include "softroot/rootclus.hpp"

namespace softroot::bindings {
namespace {

using namespace py::literals;

ProximityView view_of(const Array<double>& values) {
  if (values.ndim() != 3 || values.shape(1) != values.shape(2)) {
    refuse("Proximities must have the shape (n_subjects, n_objects, n_objects).");
  }
  return {values.data(), values.shape(0), values.shape(1)};
}

void read_shared(Params& params, const py::dict& run, ThreeWayOptions& options) {
  params.read("n_clusters", options.n_clusters);
  params.read("proximity", options.proximity, nullptr);
  params.read("diagonal", options.diagonal);
  params.read("n_init", options.n_init);
  params.read("max_iter", options.max_iter);
  params.read("tol", options.tol);
  options.run = to_run_options(run);
}

// The fields that both models' results have.
template <class Result>
py::dict shared_fields(const Result& result, ProximityView view, Index n_clusters) {
  const auto& [model, report] = result;
  return py::dict(
      "proximity"_a = name_of(model.proximity), "diagonal"_a = model.diagonal,
      "offset"_a = model.offset,
      "subject_weights"_a = to_array(model.subject_weights, {view.n_subjects, n_clusters}),
      "constants"_a = to_array(model.constants, {view.n_subjects}), "loss"_a = report.loss,
      "objective"_a = report.objective, "vaf"_a = report.vaf,
      "variance_share"_a = report.variance_share,
      "subject_vaf"_a = to_array(report.subject_vaf, {view.n_subjects}),
      "objective_history"_a = to_array(report.objective_history, {report.n_iter + 1}),
      "n_observed"_a = report.n_observed, "n_runs"_a = report.n_runs,
      "n_best_runs"_a = report.n_best_runs, "n_iter"_a = report.n_iter,
      "converged"_a = report.converged);
}

py::dict fit_rootclus(const Array<double>& values, const py::dict& settings, const py::dict& run) {
  RootClusOptions options;
  Params::read_all(settings, [&](Params& params) {
    read_shared(params, run, options);
    params.read("penalty", options.penalty);
    params.read("individual_penalty", options.individual_penalty);
    params.read("roots", options.roots);
    params.read("search", options.search);
    params.read("init", options.init);
    params.read("init_root_labels", options.init_root_labels);
    params.read("init_labels", options.init_labels);
  });

  const ProximityView view = view_of(values);
  const RootClusResult result = without_gil([&] { return fit(view, options); });
  py::dict fields = shared_fields(result, view, options.n_clusters);
  fields["root_labels"] = to_array(result.model.root_labels, {view.n_objects});
  fields["root_weights"] = to_array(result.model.root_weights, {options.n_clusters});
  fields["labels"] = to_array(result.model.labels, {view.n_subjects, view.n_objects});
  fields["individual_penalty"] = result.report.individual_penalty;
  fields["root_vaf"] = result.report.root_vaf;
  const RootAgreement& agreement = result.report.agreement;
  fields["cooccurrence"] = to_array(agreement.cooccurrence, {view.n_objects, view.n_objects});
  fields["root_support"] = to_array(agreement.root_support, {options.n_clusters});
  fields["leans_to"] = to_array(agreement.leans_to, {view.n_objects});
  fields["object_agreement"] = to_array(agreement.object_agreement, {view.n_objects});
  fields["subject_support"] =
      to_array(agreement.subject_support, {view.n_subjects, options.n_clusters});
  fields["subject_agreement"] = to_array(agreement.subject_agreement, {view.n_subjects});
  fields["subject_separation"] = to_array(agreement.subject_separation, {view.n_subjects});
  return fields;
}

template <class Model>
Model model_from(const py::object& result) {
  Model model;
  model.proximity = Params::convert<Proximity>("proximity", result.attr("proximity"), "");
  model.diagonal = result.attr("diagonal").cast<bool>();
  model.offset = result.attr("offset").cast<double>();
  return model;
}

py::array predict_rootclus(const py::object& result, const Array<double>& values,
                           const py::dict& run) {
  auto model = model_from<RootClusModel>(result);
  model.root_labels = to_vector<Index>(result.attr("root_labels"));
  model.root_weights = to_vector<double>(result.attr("root_weights"));
  model.labels = to_vector<Index>(result.attr("labels"));
  const ProximityView view = view_of(values);
  const RunOptions options = to_run_options(run);
  return to_array(without_gil([&] { return predict(model, view, options).labels; }),
                  {view.n_subjects, view.n_objects});
}

py::dict fit_indclus(const Array<double>& values, const py::dict& settings, const py::dict& run) {
  IndClusOptions options;
  Params::read_all(settings, [&](Params& params) {
    read_shared(params, run, options);
    params.read("init_memberships", options.init_memberships);
  });
  const ProximityView view = view_of(values);
  const IndClusResult result = without_gil([&] { return fit(view, options); });
  py::dict fields = shared_fields(result, view, options.n_clusters);
  fields["memberships"] =
      Array<Index>(to_array(result.model.memberships, {view.n_objects, options.n_clusters}));
  return fields;
}

py::array predict_indclus(const py::object& result, const Array<double>& values,
                          const py::dict& run) {
  auto model = model_from<IndClusModel>(result);
  model.n_clusters = result.attr("memberships").cast<py::array>().shape(1);
  model.memberships = to_vector<std::uint8_t>(result.attr("memberships"));
  const ProximityView view = view_of(values);
  const RunOptions options = to_run_options(run);
  return to_array(without_gil([&] { return predict(model, view, options).subject_weights; }),
                  {view.n_subjects, model.n_clusters});
}

py::object asymmetric_cell(const Array<double>& values, const py::dict& run) {
  const ProximityView view = view_of(values);
  const RunOptions options = to_run_options(run);
  const auto cell = without_gil([&] { return find_asymmetry(view, options); });
  if (!cell) return py::none();
  return py::make_tuple(cell->subject, cell->row, cell->column);
}

}  // namespace

void bind_threeway(py::module_& module) {
  export_names<Proximity>(module, "Proximity");
  export_names<RootClusSearch>(module, "RootClusSearch");
  export_names<RootClusInit>(module, "RootClusInit");
  module.def("find_asymmetry", &asymmetric_cell);
  module.def("require_proximity_memory", [](Index n_subjects, Index n_objects) {
    require_memory(8.0 * n_subjects * n_objects * n_objects,
                   text("Holding ", n_subjects, " subjects x ", n_objects, " objects"),
                   "Check that these are the subjects and objects you mean, or use fewer.");
  });
  module.def("fit_indclus", &fit_indclus);
  module.def("predict_indclus", &predict_indclus);
  module.def("fit_rootclus", &fit_rootclus);
  module.def("predict_rootclus", &predict_rootclus);
}

}  // namespace softroot::bindings
