// From each model's options to a spec. Combinations that have no meaning are refused here.
#include "fuzzy/models/options.hpp"

#include <cmath>

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/geometries/landmarks.hpp"
#include "fuzzy/models/checks.hpp"
#include "fuzzy/models/square_matrix.hpp"
#include "runtime/checks.hpp"

namespace softroot {
namespace fuzzy {
namespace {

void add_rule(FitSpec& spec, const FuzzyOptions& common, const RuleOptions& options) {
  FuzzyModel& model = spec.model;
  const char* membership = name_of(options.membership);
  if (options.membership != Membership::power) {
    if (common.m) {
      refuse("m=", *common.m, " has no meaning with membership='", membership,
             "'. Leave m='auto' and set ",
             options.membership == Membership::entropy ? "temperature." : "crispness.");
    }
    spec.auto_m = false;
    model.rule =
        options.membership == Membership::entropy ? RuleKind::entropy : RuleKind::polynomial;
  }
  if (options.temperature) {
    require_positive("temperature", *options.temperature);
    if (options.membership != Membership::entropy) {
      refuse("temperature=", *options.temperature, " has no meaning with membership='", membership,
             "'. It belongs to membership='entropy'.");
    }
    model.temperature = *options.temperature;
  }
  if (options.crispness != model.crispness && options.membership != Membership::polynomial) {
    refuse("crispness=", options.crispness, " has no meaning with membership='", membership,
           "'. It belongs to membership='polynomial'.");
  }
  model.crispness = options.crispness;
  spec.auto_noise = options.noise && !options.noise_distance;
  if (options.noise_distance) {
    require_positive("noise", *options.noise_distance);
    model.noise_cost = std::pow(*options.noise_distance, traits_of(model).squared ? 2 : 1);
    require(std::isnormal(model.noise_cost), "noise", *options.noise_distance,
            "between 1e-150 and 1e150");
  }
}

void add_metric(FitSpec& spec, const Data& data, const MetricOptions& options) {
  spec.model.metric = options.metric;
  spec.model.columns = options.columns;
  check_columns(spec.model, data.n_features());
  const Traits& traits = traits_of(spec.model);
  if (!traits.summable) require_array(data, traits.name, "needs each whole column for its centres");
  if (data.points().heights && !traits.squared) {
    refuse("heights need a Euclidean metric, got metric='", name_of(options.metric), "'.");
  }
}

void add_resolution(FitSpec& spec, const ShapeOptions& options) {
  for (const double step : options.resolution) {
    require(std::isfinite(step) && step >= 0, "resolution", step, "finite and at least 0");
  }
  spec.model.resolution = options.resolution;
}

void require_fuzzy(const FitSpec& spec, const char* model) {
  if (spec.model.m == 1) refuse("m must be above 1 for ", model, ", got 1.");
}

FitSpec possibilistic_spec(const Data& data, const FuzzyOptions& common,
                           const ScaleOptions& options, RuleKind rule) {
  FitSpec spec = spec_for(common);
  require_fuzzy(spec, "a possibilistic model");
  add_metric(spec, data, options);
  require_positive("scale_factor", options.scale_factor);
  for (const double scale : options.scales) require_positive("scales", scale);
  const auto n_scales = static_cast<Index>(options.scales.size());
  if (n_scales > 1 && n_scales != common.n_clusters) {
    refuse("scales must hold one value, or one for each of the ", common.n_clusters,
           " clusters, got ", n_scales, ".");
  }
  spec.second_rule = rule;
  spec.scales = options;
  return spec;
}

FuzzyFit fit_dissimilarities(const Data& data, FitSpec spec, Dissimilarity metric,
                             const FuzzyOptions& options, const Destination& out) {
  require_array(data, "A relational or medoid model", "compares every pair of points");
  spec.model.dissimilarity = metric;
  const Traits& traits = traits_of(spec.model);
  if (traits.precomputed) return fit_precomputed(data.points(), spec, options, out);
  if (traits.has_medoids && traits.squared) {
    spec.geometry = make_nearest_point;
    return fit_spec(data, spec, options, out);
  }
  Executor executor(options.run);
  const ColumnStats stats = stats_for_fit(data, spec.model, options, executor);
  FuzzyFit fit = solve_from_features(data.points(), stats, spec, options, executor);
  finish(fit, data, stats, options, out, executor);
  return fit;
}

}  // namespace

void require_array(const Data& data, const std::string& model, const char* reason) {
  if (!data.source()) return;
  refuse(model, " ", reason,
         ", so it cannot be fitted block by block. Fit a sample that is in memory, "
         "or use a model whose pass is a sum, such as FuzzyCMeans.");
}

FitSpec spec_for(const Data& data, const FuzzyCMeansOptions& options) {
  FitSpec spec = spec_for(options);
  add_metric(spec, data, options);
  add_rule(spec, options, options);
  return spec;
}

FitSpec spec_for(const GustafsonKesselOptions& options) {
  FitSpec spec = spec_for(static_cast<const FuzzyOptions&>(options));
  require(options.shrinkage >= 0 && options.shrinkage <= 1, "shrinkage", options.shrinkage,
          "from 0 to 1");
  require(options.max_condition >= 1 && std::isfinite(options.max_condition), "max_condition",
          options.max_condition, "a finite number of at least 1");
  spec.model.kind = ModelKind::gustafson_kessel;
  spec.model.shrinkage = options.shrinkage;
  spec.model.max_condition = options.max_condition;
  add_resolution(spec, options);
  add_rule(spec, options, options);
  return spec;
}

FitSpec spec_for(const GathGevaOptions& options) {
  FitSpec spec = spec_for(static_cast<const FuzzyOptions&>(options));
  require_fuzzy(spec, "Gath-Geva");
  require_positive("ridge", options.ridge);
  spec.auto_m = false;  // At m = 2 a cluster is as wide as its points, which cannot collapse it.
  spec.model.kind = ModelKind::gath_geva;
  spec.model.rule = options.form == GathGevaForm::classic ? RuleKind::gath_geva : RuleKind::entropy;
  spec.model.temperature = spec.model.m - 1;
  spec.model.ridge = options.ridge;
  add_resolution(spec, options);
  return spec;
}

}  // namespace fuzzy

using namespace fuzzy;

FuzzyFit fit(const Data& data, const FuzzyCMeansOptions& options, const Destination& out) {
  return fit_spec(data, spec_for(data, options), options, out);
}

FuzzyFit fit(const Data& data, const GustafsonKesselOptions& options, const Destination& out) {
  return fit_spec(data, spec_for(options), options, out);
}

FuzzyFit fit(const Data& data, const GathGevaOptions& options, const Destination& out) {
  return fit_spec(data, spec_for(options), options, out);
}

FuzzyFit fit(const Data& data, const PossibilisticOptions& options, const Destination& out) {
  const RuleKind rule = options.form == PossibilisticForm::of_1993 ? RuleKind::possibilistic_1993
                                                                   : RuleKind::possibilistic_1996;
  return fit_spec(data, possibilistic_spec(data, options, options, rule), options, out);
}

FuzzyFit fit(const Data& data, const PossibilisticFuzzyOptions& options, const Destination& out) {
  FitSpec spec = possibilistic_spec(data, options, options, RuleKind::possibilistic_fuzzy);
  spec.model.a = options.a;
  spec.model.b = options.b;
  spec.model.typicality_exponent = options.typicality_exponent.value_or(2);
  spec.typicality_exponent = options.typicality_exponent;
  return fit_spec(data, spec, options, out);
}

FuzzyFit fit(const Data& data, const RelationalOptions& options, const Destination& out) {
  FitSpec spec = spec_for(options);
  spec.model.kind = ModelKind::relational;
  return fit_dissimilarities(data, spec, options.metric, options, out);
}

FuzzyFit fit(const Data& data, const MedoidsOptions& options, const Destination& out) {
  FitSpec spec = spec_for(options);
  spec.model.kind = ModelKind::medoids;
  // At m = 2 a medoid's own membership of 1 outweighs the others and pins it in place.
  spec.model.m = options.m.value_or(1.5);
  return fit_dissimilarities(data, spec, options.metric, options, out);
}

}  // namespace softroot
