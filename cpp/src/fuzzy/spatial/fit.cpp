// Fitting a spatial model: to an image in memory, or to its chunks.
#include "fuzzy/data/frame.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/models/answer.hpp"
#include "fuzzy/models/ordering.hpp"
#include "fuzzy/models/whitening.hpp"
#include "fuzzy/spatial/alpha.hpp"
#include "fuzzy/spatial/bias/bias.hpp"
#include "fuzzy/spatial/bias/brightness.hpp"
#include "fuzzy/spatial/flicm/flicm.hpp"
#include "fuzzy/spatial/output.hpp"
#include "fuzzy/spatial/segment.hpp"
#include "fuzzy/spatial/settings.hpp"
#include "runtime/checks.hpp"

namespace softroot {

using namespace fuzzy;
using namespace fuzzy::spatial;

namespace {

// The blended pixels of all chunks, as rows.
class BlendedChunks final : public Source {
 public:
  BlendedChunks(ChunkSource& chunks, const SpatialSettings& settings, const FuzzyModel& metric,
                double alpha)
      : chunks_(chunks), request_{settings, metric, 0, {}} {
    request_.settings.alpha = alpha;
  }

  Index n_features() const override { return chunks_.n_channels(); }

  Tally total(const Request& request) override {
    request_.request = request;
    return chunks_.total(request_);
  }

 private:
  ChunkSource& chunks_;
  ChunkRequest request_;
};

SpatialFit unfitted(const SpatialOptions& options, bool on_graph) {
  SpatialFit result{{options, {}, options.max_iter, options.tol, {}}, {}};
  if (!options.method) result.model.method = on_graph ? SpatialMethod::mean : SpatialMethod::median;
  return result;
}

// The metric is scaled by the pixels themselves: blending narrows noisy channels more than others.
FuzzyModel with_metric(FuzzyModel model, const Data& pixels, const ColumnStats& stats, Index k,
                       Executor& executor) {
  Frame frame = choose_frame(stats, model, traits_of(model), k);
  const Request request{Task::moments, model, frame, {}, {}, {}, {}};
  adopt_moments(ask(pixels, request, executor), model, frame);
  return model;
}

// Clusters with covariances find their own metric in the blend.
FitSpec under_metric(FitSpec spec, const FuzzyModel& metric) {
  if (!traits_of(metric).has_covariances) spec.model = metric;
  return spec;
}

// The report's objectives become those of the papers.
void fit_blend(SpatialFit& result, const Data& blend, const FitSpec& spec,
               const FuzzyOptions& options, const Destination& out, Executor& executor) {
  const ColumnStats found = stats_for_fit(blend, spec.model, options, executor);
  FuzzyFit fitted = solve(blend, found, spec, options, executor);
  finish(fitted, blend, found, options, out, executor);
  result.model.clusters = std::move(fitted.model);
  result.report = std::move(fitted.report);
  result.report.objective *= 1 + *result.model.alpha;
  for (double& objective : result.report.history) objective *= 1 + *result.model.alpha;
}

// A plain fit settles m, the metric and the noise, and gives the centres unless the user has.
void start_flicm(SpatialFit& fit, const Points& points, const FitSpec& spec, FuzzyOptions options,
                 Executor& executor) {
  const bool given = !options.initial_centers.empty();
  if (given) options.max_iter = 1;
  const ColumnStats found = stats_for_fit(points, spec.model, options, executor);
  FuzzyFit plain = solve(points, found, spec, options, executor);
  if (given) {
    plain.model.centers = options.initial_centers;
  } else {
    sort_clusters(plain);
  }
  fit.model.clusters = std::move(plain.model);
  fit.report = std::move(plain.report);
}

void fit_pixels(SpatialFit& result, Scene& scene, const FitSpec& spec,
                const SpatialOptions& options, const SpatialDestination& out, Executor& executor) {
  SpatialModel& model = result.model;
  const Pixels& pixels = scene.pixels;
  const Neighborhood& neighborhood = scene.neighborhood;
  const Index k = options.n_clusters;
  if (is_flicm(options)) {
    model.alpha = options.alpha.value_or(1);
    const Signal signal = unblended(neighborhood, executor);
    start_flicm(result, signal.points, spec, options, executor);
    fit_flicm(result, neighborhood, signal.points, options.initial_centers.empty(), out, executor);
    return;
  }
  FuzzyModel metric = spec.model;
  if (options.alpha != 0.0 && traits_of(metric).uses_moments()) {
    const Signal signal = unblended(neighborhood, executor);
    const ColumnStats stats = stats_for_fit(signal.points, metric, options, executor);
    metric = with_metric(metric, signal.points, stats, k, executor);
  }
  if (!model.alpha) {
    model.alpha = default_alpha(neighborhood, {pixels, metric}, executor);
    scene.prepare_to_blend(*model.alpha, metric, executor);
  }

  const bool blends = *model.alpha > 0;
  {
    // A blended signal is done with before the memberships are written, so it borrows their array.
    const Signal signal = Blender(neighborhood, metric, *model.method, *model.alpha)
                              .blend_all(executor, blends ? out.memberships : Floats(),
                                         pixels.image.values.size() * k);
    fit_blend(result, signal.points, under_metric(spec, metric), options,
              blends ? Destination() : for_points(pixels, out), executor);
  }
  if (!blends) return write_surroundings(pixels, k, out, executor);
  const double objective = segment(model, neighborhood, out, executor);
  if (!pixels.image.known_labels) result.report.objective = objective;
}

}  // namespace

SpatialFit fit(const Image& image, const SpatialOptions& options, const SpatialDestination& out) {
  const FitSpec spec = spatial_spec(options);
  const Index k = options.n_clusters;
  check_settings(options, spec.model);
  check_job(options, image, out, k);
  check_channels(spec.model, image);
  Executor executor(options.run);
  SpatialFit result = unfitted(options, bool(image.neighbors));
  SpatialModel& model = result.model;
  Scene scene(image, model, spec.model, executor);
  if (const Index n = scene.pixels.n_points(); n < k) {
    refuse("n_clusters=", k, " needs at least as many points, but only ", n, " of ",
           image.values.size(), " hold data", image.mask ? " and lie inside the mask." : ".");
  }
  std::optional<Bias> bias;
  if (options.bias_degree > 0) {
    bias = estimate_bias(scene.neighborhood, options.bias_degree, k, executor);
    scene.pixels.bias = bias->field;
  }
  write_outputs(model, scene.neighborhood, out, k, executor, [&](const SpatialDestination& to) {
    fit_pixels(result, scene, spec, options, to, executor);
  });
  if (bias) {
    const std::vector<double> ones(scene.pixels.n_channels(), 1);
    model.brightness = brightness_of(bias->sample, model.clusters.centers, ones);
  }
  return result;
}

SpatialFit fit(ChunkSource& chunks, const SpatialOptions& options) {
  const FitSpec spec = spatial_spec(options);
  check_settings(options, spec.model);
  check_for_chunks(options);
  Executor executor(options.run);
  SpatialFit result = unfitted(options, false);
  SpatialModel& model = result.model;
  FuzzyModel metric = spec.model;
  const bool scales = options.alpha != 0.0 && traits_of(metric).uses_moments();
  if (scales || !model.alpha) {
    BlendedChunks pixels(chunks, model, metric, 0);
    const ColumnStats stats = stats_for_fit(pixels, metric, options, executor);
    if (scales) metric = with_metric(metric, pixels, stats, options.n_clusters, executor);
    if (!model.alpha) {
      const Index d = chunks.n_channels();
      model.alpha =
          alpha_from(chunks.total({model, metric, noise_stride(stats.n_rows, d), {}}).rows, d);
    }
  }
  BlendedChunks blend(chunks, model, metric, *model.alpha);
  fit_blend(result, blend, under_metric(spec, metric), options, {}, executor);
  return result;
}

Tally answer(const ChunkRequest& request, const Image& chunk, const RunOptions& run) {
  const SpatialSettings& settings = request.settings;
  check_settings(settings, request.metric);
  check_channels(request.metric, chunk);
  check_for_chunks(settings);
  if (!chunk.placement) refuse("A chunk needs its placement in the whole image.");
  if (chunk.known_labels || chunk.priors || chunk.neighbors) {
    refuse("known_labels, priors and neighbors cannot be used in a fit chunk by chunk.");
  }
  Executor executor(run);
  const Scene scene(chunk, settings, request.metric, executor);
  Tally tally;
  if (scene.pixels.n_points() == 0) return tally;
  if (request.noise_stride > 0) {
    const MetricMap metric(scene.pixels, request.metric);
    tally.rows = measure_noise(scene.neighborhood, metric, request.noise_stride, executor);
    return tally;
  }
  const Blender blender(scene.neighborhood, request.metric, settings.method.value(),
                        settings.alpha.value());
  return fuzzy::answer(request.request, blender.blend_all(executor).points, executor);
}

}  // namespace softroot
