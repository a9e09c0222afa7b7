// From each model's options to a recipe. Combinations that have no meaning are refused here.
#include "fuzzy/models.hpp"

#include <cmath>

#include "fuzzy/checks.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/geometries/landmarks.hpp"
#include "fuzzy/square_matrix.hpp"
#include "runtime/checks.hpp"

namespace softroot {
namespace fuzzy {
namespace {

void add_rule(Recipe& recipe, const FuzzyOptions& common, const RuleOptions& options) {
  FuzzyModel& model = recipe.model;
  const char* membership = name_of(options.membership);
  if (options.membership != Membership::power) {
    if (common.m) {
      refuse("m=", *common.m, " has no meaning with membership='", membership,
             "'. Leave m='auto' and set ",
             options.membership == Membership::entropy ? "temperature." : "crispness.");
    }
    recipe.auto_m = false;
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
  recipe.auto_noise = options.noise && !options.noise_distance;
  if (options.noise_distance) {
    require_positive("noise", *options.noise_distance);
    model.noise_cost = std::pow(*options.noise_distance, needs_of(model).squared ? 2 : 1);
    require(std::isnormal(model.noise_cost), "noise", *options.noise_distance,
            "between 1e-150 and 1e150");
  }
}

void add_metric(Recipe& recipe, const Data& data, Metric metric) {
  if (metric == Metric::manhattan) {
    require_array(data, "metric='manhattan'", "needs the median of each whole column");
  }
  recipe.model.metric = metric;
  if (data.points().heights && !needs_of(recipe.model).squared) {
    refuse("heights need a Euclidean metric, got metric='", name_of(metric), "'.");
  }
}

void require_fuzzy(const Recipe& recipe, const char* model) {
  if (recipe.model.m == 1) refuse("m must be above 1 for ", model, ", got 1.");
}

Recipe possibilistic_recipe(const Data& data, const FuzzyOptions& common,
                            const ScaleOptions& options, RuleKind rule) {
  Recipe recipe = recipe_for(common);
  require_fuzzy(recipe, "a possibilistic model");
  add_metric(recipe, data, options.metric);
  require_positive("scale_factor", options.scale_factor);
  for (const double scale : options.scales) require_positive("scales", scale);
  const auto n_scales = static_cast<Index>(options.scales.size());
  if (n_scales > 1 && n_scales != common.n_clusters) {
    refuse("scales must hold one value, or one for each of the ", common.n_clusters,
           " clusters, got ", n_scales, ".");
  }
  recipe.second_rule = rule;
  recipe.scales = options;
  return recipe;
}

FuzzyFit fit_dissimilarities(const Data& data, Recipe recipe, Dissimilarity metric,
                             const FuzzyOptions& options, const Destination& out) {
  require_array(data, "A relational or medoid model", "compares every pair of points");
  recipe.model.dissimilarity = metric;
  if (is_precomputed(recipe.model)) return fit_precomputed(data.points(), recipe, options, out);
  if (needs_of(recipe.model).make == make_nearest_point)
    return fit_recipe(data, recipe, options, out);
  Executor executor(options.run);
  const Survey survey = survey_for_fit(data, recipe.model, options, executor);
  FuzzyFit fit = solve_from_features(data.points(), survey, recipe, options, executor);
  finish(fit, data, survey, options, out, executor);
  return fit;
}

}  // namespace

void require_array(const Data& data, const std::string& model, const char* reason) {
  if (!data.source()) return;
  refuse(model, " ", reason,
         ", so it cannot be fitted block by block. Fit a sample that is in memory, "
         "or use a model whose pass is a sum, such as FuzzyCMeans.");
}

Recipe recipe_for(const Data& data, const FuzzyCMeansOptions& options) {
  Recipe recipe = recipe_for(options);
  add_metric(recipe, data, options.metric);
  add_rule(recipe, options, options);
  return recipe;
}

}  // namespace fuzzy

using namespace fuzzy;

FuzzyFit fit(const Data& data, const FuzzyCMeansOptions& options, const Destination& out) {
  return fit_recipe(data, recipe_for(data, options), options, out);
}

FuzzyFit fit(const Data& data, const GustafsonKesselOptions& options, const Destination& out) {
  Recipe recipe = recipe_for(options);
  require(options.shrinkage >= 0 && options.shrinkage <= 1, "shrinkage", options.shrinkage,
          "from 0 to 1");
  require(options.max_condition >= 1 && std::isfinite(options.max_condition), "max_condition",
          options.max_condition, "a finite number of at least 1");
  recipe.model.kind = ModelKind::gustafson_kessel;
  recipe.model.shrinkage = options.shrinkage;
  recipe.model.max_condition = options.max_condition;
  add_rule(recipe, options, options);
  return fit_recipe(data, recipe, options, out);
}

FuzzyFit fit(const Data& data, const GathGevaOptions& options, const Destination& out) {
  Recipe recipe = recipe_for(options);
  require_fuzzy(recipe, "Gath-Geva");
  require_positive("ridge", options.ridge);
  recipe.auto_m = false;  // At m = 2 a cluster is as wide as its points, which cannot collapse it.
  recipe.model.kind = ModelKind::gath_geva;
  recipe.model.rule =
      options.form == GathGevaForm::classic ? RuleKind::gath_geva : RuleKind::entropy;
  recipe.model.temperature = recipe.model.m - 1;
  recipe.model.ridge = options.ridge;
  return fit_recipe(data, recipe, options, out);
}

FuzzyFit fit(const Data& data, const PossibilisticOptions& options, const Destination& out) {
  const RuleKind rule = options.form == PossibilisticForm::of_1993 ? RuleKind::possibilistic_1993
                                                                   : RuleKind::possibilistic_1996;
  return fit_recipe(data, possibilistic_recipe(data, options, options, rule), options, out);
}

FuzzyFit fit(const Data& data, const PossibilisticFuzzyOptions& options, const Destination& out) {
  Recipe recipe = possibilistic_recipe(data, options, options, RuleKind::possibilistic_fuzzy);
  recipe.model.a = options.a;
  recipe.model.b = options.b;
  recipe.model.typicality_exponent = options.typicality_exponent.value_or(2);
  recipe.typicality_exponent = options.typicality_exponent;
  return fit_recipe(data, recipe, options, out);
}

FuzzyFit fit(const Data& data, const RelationalOptions& options, const Destination& out) {
  Recipe recipe = recipe_for(options);
  recipe.model.kind = ModelKind::relational;
  return fit_dissimilarities(data, recipe, options.metric, options, out);
}

FuzzyFit fit(const Data& data, const MedoidsOptions& options, const Destination& out) {
  Recipe recipe = recipe_for(options);
  recipe.model.kind = ModelKind::medoids;
  // At m = 2 a medoid's own membership of 1 outweighs the others and pins it in place.
  recipe.model.m = options.m.value_or(1.5);
  return fit_dissimilarities(data, recipe, options.metric, options, out);
}

}  // namespace softroot
