#include "fuzzy/models/predict.hpp"

#include "fuzzy/data/frame.hpp"
#include "fuzzy/data/occupied_columns.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/models/checks.hpp"
#include "fuzzy/pass/assign.hpp"
#include "fuzzy/pass/fractions.hpp"
#include "fuzzy/pass/guidance.hpp"
#include "runtime/checks.hpp"
#include "runtime/memory.hpp"

namespace softroot {
namespace fuzzy {

double assign(const FuzzyModel& model, const Points& points, const ColumnStats& stats,
              const Destination& out, Executor& executor) {
  check_guidance(points, model.n_clusters());
  if (has_typicalities(model)) refuse_guidance(points, "a possibilistic model");
  const Frame frame = choose_frame(stats, model, traits_of(model), model.n_clusters());
  const TiledData data({model, traits_of(model), frame, points, executor});
  const Prototypes prototypes = data.geometry().from_model();
  const auto costs_of = [&](const Tile& tile, Cursor& cursor) {
    return cursor.costs(tile, prototypes, is_absolute(model));
  };
  return assign(data, costs_of, out,
                out.fractions ? costs_between(data.geometry(), prototypes.state) : State());
}

}  // namespace fuzzy

double predict_into(const FuzzyModel& model, const Points& points, const Destination& destination,
                    const RunOptions& run) {
  fuzzy::check_model(model, points.cols());
  if (const auto columns = fuzzy::OccupiedColumns::of(points);
      columns && fuzzy::traits_of(model).allows_sparse) {
    FuzzyModel narrow;
    static_cast<Rule&>(narrow) = model;
    narrow.metric = model.metric;
    narrow.merged_into = model.merged_into;
    narrow.centers = columns->narrowed(model.centers);
    return predict_into(narrow, columns->points(), destination, run);
  }
  Executor executor(run);
  const fuzzy::ColumnStats stats(fuzzy::measure_columns(points, fuzzy::traits_of(model), executor),
                                 points.cols());
  return points.rows() == 0 ? 0 : fuzzy::assign(model, points, stats, destination, executor);
}

Prediction predict(const FuzzyModel& model, const Points& points, const RunOptions& run) {
  fuzzy::check_model(model, points.cols());
  require(points.rows() >= 0, "The number of rows", points.rows(), "non-negative");
  require_memory(8.0 * points.rows() * model.n_clusters(), "Keeping the memberships",
                 "Use predict_into() on part of the rows at a time.");
  Prediction prediction{Matrix(points.rows(), model.n_clusters()),
                        std::vector<std::int32_t>(points.rows())};
  Destination destination;
  destination.memberships = prediction.memberships.values.data();
  destination.labels = prediction.labels.data();
  prediction.objective = predict_into(model, points, destination, run);
  return prediction;
}

}  // namespace softroot
