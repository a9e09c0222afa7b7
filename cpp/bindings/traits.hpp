// The core's table of traits, by the names of a model's kind and of its metric or kernel.
#pragma once

#include "convert.hpp"
#include "fuzzy/geometries/catalog.hpp"

namespace softroot::bindings {

inline py::dict flags_of(const fuzzy::Traits& traits) {
  py::dict flags;
#define FLAG(name) flags[#name] = traits.name
  FLAG(centred), FLAG(allows_partial_rows), FLAG(allows_sparse), FLAG(precomputed);
  FLAG(has_categories), FLAG(squared), FLAG(standardizes), FLAG(whitens), FLAG(likelihood);
  FLAG(city_block), FLAG(angular), FLAG(centers_rows), FLAG(root_scale), FLAG(log_scale);
  FLAG(mean_update), FLAG(has_covariances), FLAG(has_landmarks), FLAG(has_kernel);
  FLAG(has_gamma), FLAG(has_graph), FLAG(has_medoids);
#undef FLAG
  using fuzzy::Domain;
  flags["positive_only"] =
      traits.domain == Domain::positive || traits.domain == Domain::non_negative;
  return flags;
}

// Adds a row for each value of the option that the kind's traits depend on.
template <class Enum>
void add_traits(py::dict& table, ModelKind kind, Enum FuzzyModel::* option) {
  FuzzyModel model;
  model.kind = kind;
  for (std::size_t i = 0; i < names(Enum{}).size(); ++i) {
    model.*option = static_cast<Enum>(i);
    table[py::make_tuple(name_of(kind), name_of(model.*option))] =
        flags_of(fuzzy::traits_of(model));
  }
}

inline py::dict table_of_traits() {
  py::dict table;
  for (std::size_t i = 0; i < names(ModelKind{}).size(); ++i) {
    FuzzyModel model;
    model.kind = static_cast<ModelKind>(i);
    const fuzzy::Traits& traits = fuzzy::traits_of(model);
    if (traits.has_kernel) {
      add_traits(table, model.kind, &FuzzyModel::kernel);
    } else if (traits.has_landmarks) {
      add_traits(table, model.kind, &FuzzyModel::dissimilarity);
    } else {
      add_traits(table, model.kind, &FuzzyModel::metric);
    }
  }
  return table;
}

}  // namespace softroot::bindings
