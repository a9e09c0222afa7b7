#include "wide_centers.hpp"

#include <cstdlib>

#include "fuzzy_convert.hpp"

namespace softroot::bindings {

// The system maps a page of calloc's zeros only when it is used. Column by column, few are.
void widen_centers(py::dict& model, const fuzzy::OccupiedColumns& columns, Index width) {
  const auto narrow = model["centers"].cast<Array<double>>();
  const Index k = narrow.shape(0);
  auto* wide = static_cast<double*>(std::calloc(k * width, sizeof(double)));
  if (!wide) throw std::bad_alloc();
  const py::capsule owner(wide, [](void* memory) { std::free(memory); });
  const std::vector<Index> used(columns.occupied().begin(), columns.occupied().end());
  for (std::size_t f = 0; f < used.size(); ++f) {
    for (Index j = 0; j < k; ++j) wide[used[f] * k + j] = *narrow.data(j, f);
  }
  constexpr Index kBytes = sizeof(double);
  model["centers"] = py::array_t<double>({k, width}, {kBytes, k * kBytes}, wide, owner);
  model["used_columns"] = to_array(used, {static_cast<Index>(used.size())});
}

std::optional<FuzzyModel> narrow_model(const py::dict& model, const fuzzy::OccupiedColumns& columns,
                                       Index width) {
  if (!model.contains("used_columns")) return {};
  const MatrixView centers = to_view(model["centers"]);
  const auto used = to_vector<Index>(model["used_columns"]);
  const auto is_column = [&](Index f) { return f >= 0 && f < width; };
  if (centers.cols != width || !std::all_of(used.begin(), used.end(), is_column)) return {};
  py::dict rest = model.attr("copy")();
  rest.attr("pop")("centers");
  FuzzyModel narrow = to_model(rest);
  narrow.centers = columns.narrowed(centers, used);
  return narrow;
}

}  // namespace softroot::bindings
