#include "fuzzy/data/frame.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/models/checks.hpp"
#include "fuzzy/models/options.hpp"
#include "fuzzy/models/ordering.hpp"
#include "fuzzy/models/predict.hpp"
#include "fuzzy/models/whitening.hpp"
#include "fuzzy/spatial/alpha.hpp"
#include "fuzzy/spatial/bias.hpp"
#include "fuzzy/spatial/flicm.hpp"
#include "fuzzy/spatial/output.hpp"
#include "runtime/checks.hpp"

namespace softroot {

using namespace fuzzy;
using namespace fuzzy::spatial;

namespace {

void check_settings(const SpatialSettings& settings, const FuzzyModel& model,
                    const SpatialDestination& out) {
  const double alpha = settings.alpha.value_or(0);
  require(alpha >= 0 && alpha <= 1e6, "alpha", alpha, "from 0 to 1e6, or 'auto'");
  require(settings.bias_degree >= 0 && settings.bias_degree <= Field::kHighestDegree, "bias_degree",
          settings.bias_degree, "from 0 to 8");
  if (const Traits& traits = traits_of(model);
      !traits.has_plain_centers() || !traits.squared || traits.has_categories) {
    refuse("metric must be 'euclidean', 'seuclidean' or 'mahalanobis' in a spatial model, got '",
           name_of(model.metric), "'.");
  }
  if (settings.method == SpatialMethod::flicm && model.rule != RuleKind::power) {
    refuse("method='flicm' needs membership='power', got '", name_of(model.rule), "'.");
  }
  if (!out.runs.empty()) refuse("A SpatialDestination takes no runs: it has a row for each pixel.");
  if ((out.bias_field || out.corrected_image) && settings.bias_degree == 0) {
    refuse("Only a model with a bias_degree has a bias field and a corrected image.");
  }
}

bool is_flicm(const SpatialSettings& settings) {
  return settings.method == SpatialMethod::flicm && settings.alpha != 0.0;
}

Signal unblended(const Neighborhood& neighborhood, Executor& executor) {
  return Blender(neighborhood, {}, SpatialMethod::mean, 0).blend_all(executor);
}

// Block by block, so that no copy of the image lies beside the results.
double segment(const SpatialModel& model, const Neighborhood& neighborhood,
               const SpatialDestination& out, Executor& executor) {
  const Pixels& pixels = neighborhood.pixels;
  const FuzzyModel& clusters = model.clusters;
  const Blender blender(neighborhood, clusters, *model.method, *model.alpha);
  Eigen::VectorXd objectives(pixels.blocks.size());
  executor.begin_stage("memberships", objectives.size());
  executor.for_each(objectives.size(), [&](Index b, int) {
    const Block& block = pixels.blocks[b];
    const Signal signal = blender.blend(block);
    const ColumnStats found(measure_columns(signal.points, traits_of(clusters), executor),
                            pixels.n_channels());
    objectives[b] =
        assign(clusters, signal.points, found, scattered(out, block.first, block.last), executor);
    write_surroundings(pixels, block, clusters.n_clusters(), out);
    executor.advance();
  });
  return objectives.sum() * (1 + *model.alpha);
}

// The metric is scaled by the pixels themselves: blending narrows noisy channels more than others.
FuzzyModel with_metric(FuzzyModel model, const Neighborhood& neighborhood,
                       const FuzzyOptions& options, Executor& executor) {
  if (!traits_of(model).uses_moments()) return model;
  const Signal signal = unblended(neighborhood, executor);
  Frame frame = choose_frame(stats_for_fit(signal.points, model, options, executor), model,
                             traits_of(model), options.n_clusters);
  adopt_moments(moments({model, traits_of(model), frame, signal.points, executor}), model, frame);
  return model;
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

}  // namespace

SpatialFit fit(const Image& image, const SpatialOptions& options, const SpatialDestination& out) {
  FitSpec spec = spec_for(Points(), options);
  check_settings(options, spec.model, out);
  Executor executor(options.run);
  Pixels pixels(image, traits_of(spec.model), executor);
  SpatialFit result{{options, {}, options.max_iter, options.tol}, {}};
  SpatialModel& model = result.model;
  if (!model.method) model.method = image.neighbors ? SpatialMethod::mean : SpatialMethod::median;
  const Neighborhood neighborhood(pixels, model);
  const Index k = options.n_clusters;
  if (pixels.n_points() < k) {
    refuse("n_clusters=", k, " needs at least as many points, but only ", pixels.n_points(), " of ",
           image.values.size(), " hold data", image.mask ? " and lie inside the mask." : ".");
  }
  if (options.bias_degree > 0)
    pixels.bias = estimate_bias(neighborhood, options.bias_degree, k, executor);

  if (is_flicm(options)) {
    model.alpha = options.alpha.value_or(1);
    const Signal signal = unblended(neighborhood, executor);
    start_flicm(result, signal.points, spec, options, executor);
    fit_flicm(result, neighborhood, signal.points, options.initial_centers.empty(), out, executor);
    return result;
  }
  if (options.alpha != 0.0) {
    spec.model = with_metric(spec.model, neighborhood, options, executor);
    if (!model.alpha) model.alpha = default_alpha(neighborhood, {pixels, spec.model}, executor);
  }

  const double alpha = *model.alpha;
  {
    // A blended signal is done with before the memberships are written, so it borrows their array.
    const Signal signal =
        Blender(neighborhood, spec.model, *model.method, alpha)
            .blend_all(executor, alpha > 0 ? out.memberships : Floats(), image.values.size() * k);
    const ColumnStats found = stats_for_fit(signal.points, spec.model, options, executor);
    FuzzyFit fitted = solve(signal.points, found, spec, options, executor);
    finish(fitted, signal.points, found, options,
           alpha > 0 ? Destination() : for_points(pixels, out), executor);
    model.clusters = std::move(fitted.model);
    result.report = std::move(fitted.report);
  }
  if (alpha == 0) {
    write_surroundings(pixels, k, out, executor);
    return result;
  }
  result.report.objective = segment(model, neighborhood, out, executor);
  for (double& objective : result.report.history) objective *= 1 + alpha;
  return result;
}

double predict_into(const SpatialModel& model, const Image& image, const SpatialDestination& out,
                    const RunOptions& run) {
  check_settings(model, model.clusters, out);
  if (!model.method || !model.alpha) refuse("A spatial model needs its method and its alpha.");
  require(model.tol >= 0, "tol", model.tol, "at least 0");
  Executor executor(run);
  Pixels pixels(image, traits_of(model.clusters), executor);
  check_model(model.clusters, pixels.n_channels());
  const Neighborhood neighborhood(pixels, model);
  const Index k = model.clusters.n_clusters();
  if (pixels.n_points() == 0) {
    write_surroundings(pixels, k, out, executor);
    return 0;
  }
  if (model.bias_degree > 0)
    pixels.bias = estimate_bias(neighborhood, model.bias_degree, k, executor);
  if (!is_flicm(model)) return segment(model, neighborhood, out, executor);
  return apply_flicm(model, neighborhood, unblended(neighborhood, executor).points, out, executor);
}

}  // namespace softroot
