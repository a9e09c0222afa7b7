// Fuzzy c-means a batch at a time. Each centre moves toward its batch's mean by that batch's share
// of the cluster's weight. A sample of the rows so far is fitted in full: at the start, and again
// whenever a stream has grown or changed enough that other clusters might suit it better.
#include <cmath>
#include <numeric>

#include "fuzzy/data/frame.hpp"
#include "fuzzy/data/owned_points.hpp"
#include "fuzzy/data/stream_sample.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/models/checks.hpp"
#include "fuzzy/models/options.hpp"
#include "fuzzy/models/ordering.hpp"
#include "fuzzy/models/predict.hpp"
#include "fuzzy/pass/guidance.hpp"
#include "fuzzy/pass/tiled_data.hpp"
#include "fuzzy/solve/driver.hpp"
#include "runtime/checks.hpp"
#include "runtime/dtypes.hpp"
#include "runtime/random.hpp"

namespace softroot {
namespace fuzzy {
namespace {

FitSpec stream_spec(const Data& data, const MiniBatchOptions& options) {
  require_array(data, "A mini-batch fit", "takes its batches one after another");
  refuse_guidance(data.points(), "a mini-batch fit");
  require(options.batch_size >= 1, "batch_size", options.batch_size, "at least 1");
  FitSpec spec = spec_for(data, options);
  if (const Traits& traits = traits_of(spec.model); !traits.mean_update) {
    refuse(traits.name,
           " has centres that are not means, so batches cannot be "
           "averaged. Use FuzzyCMeans.");
  }
  return spec;
}

Points slice(Points points, Index first, Index count) {
  for (MatrixView* view : {&points.dense, &points.weights, &points.heights}) {
    *view = rows_of(*view, first, count);
  }
  if (points.sparse) {
    points.sparse.row_starts += first;
    points.sparse.rows = count;
  }
  return points;
}

// One pass, in a random order of batches if `random` is given. Returns the sum of their objectives.
double absorb(FuzzyModel& model, const Points& points, const ColumnStats& stats, Index batch_size,
              Random* random, Executor& executor) {
  const Index k = model.n_clusters(), n = points.rows();
  const Frame frame = choose_frame(stats, model, traits_of(model), k);
  const TiledData whole({model, traits_of(model), frame, points, executor});
  const Geometry& geometry = whole.geometry();
  const Rule rule = rescaled(model, 1 / geometry.cost_unit);
  State state = geometry.from_model().state;
  auto masses = Eigen::ArrayXd::Map(model.masses.data(), k);

  std::vector<Index> order((n + batch_size - 1) / batch_size);
  std::iota(order.begin(), order.end(), 0);
  if (random) random->shuffle(order);
  double objective = 0;
  for (const Index batch : order) {
    const Index first = batch * batch_size, count = std::min(batch_size, n - first);
    const Sums sums =
        TiledData({model, geometry.traits, frame, slice(points, first, count), executor})
            .sums(geometry.prepare(state), rule, false);
    // A batch counts in proportion to its place in the stream, so early, rough ones fade.
    const double seen = static_cast<double>(model.n_rows_seen += count);
    const Eigen::ArrayXd added = sums.masses() / frame.weight_scale;
    masses = masses * ((seen - count) / seen) + added;
    const State target = iterated(geometry, rule, sums, state);
    for (Index j = 0; j < k; ++j) {
      if (sums.masses()[j] > kLeastMass)
        state.row(j) += added[j] / masses[j] * (target.row(j) - state.row(j));
    }
    objective += geometry.to_objective(sums.objective());
    executor.advance(count);
  }
  geometry.to_model(geometry.prepare(state).state, model);
  return objective;
}

// A full fit, which also settles m and any whitening.
FuzzyFit fit_in_full(const Points& points, const FitSpec& spec, MiniBatchOptions options) {
  options.max_iter = FuzzyOptions().max_iter;
  options.tol = 1e-4;
  return on_occupied_columns(points, options, [&](const Data& rows, const Matrix& starts) {
    options.initial_centers = starts;
    Executor executor(options.run);
    const ColumnStats stats = stats_for_fit(rows, spec.model, options, executor);
    FuzzyFit fit = solve(rows, stats, spec, options, executor);
    if (starts.empty()) sort_clusters(fit);
    // Measured by a pass that leaves the settled centres where they are.
    fit.model.masses.assign(options.n_clusters, 0);
    fit.report.objective = absorb(fit.model, rows.points(), stats, stats.n_rows, nullptr, executor);
    return fit;
  });
}

double weight_of(const Points& points) {
  double total = 0;
  for (Index i = 0; i < points.rows(); ++i) {
    if (counts(points, i)) total += points.weights ? cell(points.weights, i) : 1;
  }
  return total;
}

// Given centres are the only start that the user wants, so such a stream remembers nothing.
void begin_memory(FuzzyFit& fit, const Points& points, const MiniBatchOptions& options) {
  if (!options.initial_centers.empty()) return;
  StreamMemory& memory = fit.model.stream;
  remember_rows(memory, points, options.n_clusters, 0);
  memory.weight = weight_of(points);
  memory.usual_cost = fit.report.objective / memory.weight;
}

// Adds a batch that cost `objective` to the model's memory. Returns whether a search is due.
bool extend_memory(FuzzyModel& model, const Points& batch, double objective) {
  constexpr double kMostDrift = 0.01;  // As a share of the whole stream's objective.
  StreamMemory& memory = model.stream;
  if (memory.weight == 0) return false;
  const double weight = weight_of(batch);
  remember_rows(memory, batch, model.n_clusters(), model.n_rows_seen);
  memory.weight += weight;
  memory.drift += objective - weight * memory.usual_cost;
  const bool doubled = std::ilogb(model.n_rows_seen) > std::ilogb(model.n_rows_seen - batch.rows());
  return doubled ||
         std::abs(memory.drift) > kMostDrift * std::abs(memory.usual_cost) * memory.weight;
}

// The present centres have learnt from every row, so they stay unless the sample's are better by
// more than a sample can flatter its own. Each new cluster takes the number of the nearest old one.
void search_again(FuzzyFit& fit, const Points& batch, const FitSpec& spec,
                  const MiniBatchOptions& options, Executor& executor) {
  FuzzyModel& model = fit.model;
  const Index k = options.n_clusters;
  const OwnedPoints sample = remembered_rows(model.stream, batch);
  const Points rows = sample.view();
  if (count_distinct_rows(rows, k, executor) < k) return;
  FuzzyFit fresh = fit_in_full(rows, spec, options);
  Matrix distances(k, k);
  Destination nearness;
  nearness.distances = distances.values.data();
  predict_into(fresh.model, MatrixView(model.centers), nearness, options.run);
  reorder_clusters(fresh, matching_order(distances));

  FuzzyModel held = fresh.model;
  held.centers = model.centers;
  held.category_shares = model.category_shares;
  held.masses = model.masses;
  const double before = predict_into(held, rows, {}, options.run), after = fresh.report.objective;
  const double flattery = 3.0 * k / rows.rows() * (1 - model.stream.share);
  const bool better = before - after > flattery * std::abs(after);
  FuzzyModel& chosen = better ? fresh.model : held;
  chosen.n_rows_seen = model.n_rows_seen;
  chosen.stream = std::move(model.stream);
  chosen.stream.usual_cost = (better ? after : before) / weight_of(rows);
  chosen.stream.drift = 0;
  model = std::move(chosen);
  fit.report = std::move(fresh.report);
  fit.report.merged_into.clear();
}

FuzzyFit fit_by_batches(const Points& points, const FitSpec& spec, const MiniBatchOptions& options,
                        const Destination& out) {
  Executor executor(options.run);
  const ColumnStats stats = stats_for_fit(points, spec.model, options, executor);
  const Index k = options.n_clusters;
  const Index size = std::max<Index>(4 * sample_size(k, points.cols()), options.batch_size);
  OwnedPoints sample(points.cols());
  for (const Index row : sample_rows(points, points.rows() > size ? size : 0))
    sample.append(points, row);
  const bool sampled = count_distinct_rows(sample.view(), k, executor) == k;
  FuzzyFit fit = fit_in_full(sampled ? sample.view() : points, spec, options);

  FitReport& report = fit.report;
  report.history.clear();
  report.converged = false;
  Random random(seed_of(options.run));
  for (report.n_iter = 0; report.n_iter < options.max_iter && !report.converged; ++report.n_iter) {
    executor.begin_stage("rows", points.rows());
    // Data that was fitted whole has nothing to gain from being cut up.
    const Index batch_size = sampled ? options.batch_size : points.rows();
    const double objective = absorb(fit.model, points, stats, batch_size, &random, executor);
    report.converged = report.n_iter > 0 && std::abs(report.history.back() - objective) <=
                                                options.tol * std::abs(objective);
    report.history.push_back(objective);
  }
  finish(fit, points, stats, options, out, executor);
  return fit;
}

}  // namespace
}  // namespace fuzzy

using namespace fuzzy;

FuzzyFit fit(const Data& data, const MiniBatchOptions& options, const Destination& out) {
  const FitSpec spec = stream_spec(data, options);

  FuzzyFit fit = on_occupied_columns(data, options, [&](const Data& rows, const Matrix& starts) {
    MiniBatchOptions own = options;
    own.initial_centers = starts;
    return fit_by_batches(rows.points(), spec, own, out);
  });
  begin_memory(fit, data.points(), options);
  return fit;
}

FuzzyFit partial_fit(FuzzyModel model, const Points& batch, const MiniBatchOptions& options,
                     const Destination& out) {
  const FitSpec spec = stream_spec(batch, options);
  Executor executor(options.run);
  const bool first = model.centers.empty();
  FuzzyFit fit = first ? fit_in_full(batch, spec, options) : FuzzyFit{std::move(model), {}};
  check_model(fit.model, batch.cols());
  if (static_cast<Index>(fit.model.masses.size()) != fit.model.n_clusters() ||
      fit.model.n_rows_seen < 1) {
    refuse("partial_fit continues only a model that a mini-batch fit produced.");
  }
  if (fit.model.n_clusters() != options.n_clusters) {
    refuse("n_clusters=", options.n_clusters, ", but the stream began with ",
           fit.model.n_clusters(), ".");
  }
  const ColumnStats stats(fuzzy::measure_columns(batch, traits_of(fit.model), executor),
                          batch.cols());
  if (batch.rows() == 0) return fit;
  if (first) {
    begin_memory(fit, batch, options);
  } else {
    const double objective = absorb(fit.model, batch, stats, options.batch_size, nullptr, executor);
    if (extend_memory(fit.model, batch, objective))
      search_again(fit, batch, spec, options, executor);
    fit.report.history = {objective};
    fit.report.n_iter = 1;
    fit.report.converged = false;
  }
  round_like_the_data(fit.model, stats);
  fit.report.objective = batch.sparse ? predict_into(fit.model, batch, out, options.run)
                                      : assign(fit.model, batch, stats, out, executor);
  return fit;
}

}  // namespace softroot
