// Fuzzy c-means a batch at a time. A sample, or the first rows of a stream, is fitted in full;
// after that each centre moves toward its batch's mean by that batch's share of the cluster's
// weight.
#include <cmath>
#include <numeric>

#include "fuzzy/data/frame.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/models/checks.hpp"
#include "fuzzy/models/options.hpp"
#include "fuzzy/models/ordering.hpp"
#include "fuzzy/models/predict.hpp"
#include "fuzzy/pass/tiled_data.hpp"
#include "fuzzy/search/sample.hpp"
#include "runtime/checks.hpp"
#include "runtime/dtypes.hpp"
#include "runtime/random.hpp"

namespace softroot {
namespace fuzzy {
namespace {

FitSpec stream_spec(const Data& data, const MiniBatchOptions& options) {
  require_array(data, "A mini-batch fit", "takes its batches one after another");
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
    const State target = geometry.update(sums, state);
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

// A full fit, which also settles m, any whitening and the order of the clusters for good.
FuzzyFit begin_stream(const Points& points, const FitSpec& spec, MiniBatchOptions options,
                      Executor& executor) {
  options.max_iter = FuzzyOptions().max_iter;
  options.tol = 1e-4;
  const ColumnStats stats = stats_for_fit(points, spec.model, options, executor);
  FuzzyFit fit = solve(points, stats, spec, options, executor);
  if (options.initial_centers.empty()) sort_clusters(fit);
  // Measured by a pass that leaves the settled centres where they are.
  fit.model.masses.assign(options.n_clusters, 0);
  absorb(fit.model, points, stats, points.rows(), nullptr, executor);
  return fit;
}

}  // namespace
}  // namespace fuzzy

using namespace fuzzy;

FuzzyFit fit(const Data& data, const MiniBatchOptions& options, const Destination& out) {
  const FitSpec spec = stream_spec(data, options);
  const Points& points = data.points();
  Executor executor(options.run);
  const ColumnStats stats = stats_for_fit(data, spec.model, options, executor);
  const Index k = options.n_clusters;
  const Index size =
      std::max<Index>(4 * sample_size(k, points.cols(), stats.sparse), options.batch_size);
  const OwnedPoints sample = spread_sample(points, points.rows() > size ? size : 0);
  const bool sampled = count_distinct_rows(sample.view(), k, executor) == k;
  FuzzyFit fit = begin_stream(sampled ? sample.view() : points, spec, options, executor);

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
  finish(fit, data, stats, options, out, executor);
  return fit;
}

FuzzyFit partial_fit(FuzzyModel model, const Points& batch, const MiniBatchOptions& options,
                     const Destination& out) {
  const FitSpec spec = stream_spec(batch, options);
  Executor executor(options.run);
  const bool first = model.centers.empty();
  FuzzyFit fit =
      first ? begin_stream(batch, spec, options, executor) : FuzzyFit{std::move(model), {}};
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
  if (!first) {
    fit.report.history = {absorb(fit.model, batch, stats, options.batch_size, nullptr, executor)};
    fit.report.n_iter = 1;
  }
  round_like_the_data(fit.model, stats);
  fit.report.objective = assign(fit.model, batch, stats, out, executor);
  return fit;
}

}  // namespace softroot
