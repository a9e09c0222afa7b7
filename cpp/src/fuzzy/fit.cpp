#include "fuzzy/fit.hpp"

#include <algorithm>
#include <cmath>

#include "fuzzy/assign.hpp"
#include "fuzzy/checks.hpp"
#include "fuzzy/collapse.hpp"
#include "fuzzy/ordering.hpp"
#include "fuzzy/possibilistic.hpp"
#include "fuzzy/tables.hpp"
#include "fuzzy/tuning.hpp"
#include "fuzzy/whitening.hpp"
#include "runtime/checks.hpp"
#include "runtime/memory.hpp"
#include "runtime/random.hpp"

namespace softroot::fuzzy {
namespace {

Tally ask(const Data& data, const Request& request, Executor& executor) {
  return data.source() ? data.source()->total(request) : answer(request, data.points(), executor);
}

bool needs_temperature(const Rule& rule) {
  return rule.rule == RuleKind::entropy && rule.temperature == 0;
}

double safe_m(const Tables& tables) {
  if (tables.nurseries.empty()) return safe_fuzzifier(tables.sample());
  // Shaped clusters that grow to the data's own covariance see it whitened, where centres merge far
  // sooner. They must stay short of that bound, though not by the usual margin.
  const double power = std::round(1 / (safe_fuzzifier(*tables.nurseries[1].table) - 1));
  return std::min(safe_fuzzifier(*tables.nurseries[0].table), 1 + 1 / std::ceil(power / 2));
}

// In the frame's units, with whatever the recipe leaves to the data filled in.
Rule starting_rule(const Tables& tables, const Recipe& recipe, Index k) {
  Rule rule = rescaled(recipe.model, 1 / tables.rows().geometry().cost_unit);
  if (recipe.auto_noise) rule.noise_cost = default_noise_cost(tables.sample(), tables.nurseries, k);
  if (needs_temperature(rule)) {
    rule.temperature = default_temperature(tables.sample(), tables.nurseries, k, rule.noise_cost);
  }
  if (recipe.auto_m && k > 1) rule.m = std::min(rule.m, safe_m(tables));
  return rule;
}

void report_merged_clusters(const Tables& tables, const Recipe& recipe, const Rule& rule,
                            const Descent& descent, FuzzyFit& fit) {
  if (!descent.converged && descent.n_iter < 100) return;
  // A large m flattens the memberships of even well separated clusters.
  const bool powered = rule.rule == RuleKind::power || recipe.second_rule;
  const Rule lens = powered ? power_rule(std::min(rule.m, 2.0)) : rule;
  fit.report.merged_into =
      merged_clusters(tables.sample(), descent.state, lens, kIndistinguishable);
  if (fit.report.merged_into.empty()) return;
  if (recipe.second_rule) fit.model.merged_into = fit.report.merged_into;
  if (powered && !recipe.auto_m && rule.m > 1) {
    const double safe = safe_m(tables);
    if (safe < rule.m || !recipe.second_rule) {
      fit.report.safe_m = safe < rule.m ? safe : 1 + (rule.m - 1) / 2;
    }
  }
}

}  // namespace

Recipe recipe_for(const FuzzyOptions& options) {
  check_options(options);
  Recipe recipe;
  recipe.model.m = options.m.value_or(2);
  recipe.auto_m = !options.m;
  return recipe;
}

Survey survey_for_fit(const Data& data, const FuzzyModel& model, const FuzzyOptions& options,
                      Executor& executor) {
  const Index k = options.n_clusters, d = data.n_features();
  check_rule(model);
  Request request;
  request.model = model;
  const Survey survey(ask(data, request, executor), d);
  if (survey.n_rows < k) {
    refuse("n_clusters=", k, " needs at least as many rows, but X has n_samples=", survey.n_rows,
           " and ", d, " features.", d >= k ? " If its columns are the samples, pass X.T." : "");
  }
  if (survey.largest_weight == 0) refuse("sample_weight must not be zero for every row.");
  for (Index f = 0; f < d; ++f) {
    if (survey.least[f] > survey.greatest[f]) refuse("Column ", f, " of X is all NaN. Drop it.");
  }
  if (!data.source()) require_distinct_rows(data.points(), k, executor);
  return survey;
}

FuzzyFit solve(const Data& data, const Survey& survey, const Recipe& recipe,
               const FuzzyOptions& options, Executor& executor) {
  const Index k = options.n_clusters, d = data.n_features();
  FuzzyModel model = recipe.model;
  const Matrix none, &starts = recipe.geometry ? none : options.initial_centers;
  if (!starts.empty()) {
    check_centers(starts, "init", k, d, model);
    const double size = std::max(
        {as_eigen(survey.greatest).maxCoeff(), -as_eigen(survey.least).minCoeff(), 1e-300});
    const double farthest = as_eigen(starts).cwiseAbs().maxCoeff();
    require(farthest / 1e100 < size || k == 1, "init", farthest,
            "within 100 orders of magnitude of X");
  }
  // A few dozen copies of the state live at once: the starts, the history and the blocks' sums.
  require_memory(8.0 * 40 * k * d * (is_shaped(model) ? d : 1),
                 text("Fitting ", k, " clusters in ", d, " features"),
                 "Reduce the features first, for instance by PCA.");
  Frame frame = choose_frame(survey, model, k, starts);
  if (uses_moments(model)) {
    adopt_moments(ask(data, {Task::moments, model, frame, {}, {}, {}, {}}, executor), model, frame);
    if (!recipe.model.feature_factors.empty()) model = recipe.model;  // It brought its own metric.
  }
  const Tables tables(data, survey, recipe, model, frame, options, executor);
  const Geometry& geometry = tables.rows().geometry();

  Rule rule = starting_rule(tables, recipe, k);
  const Search search{tables.rows(), tables.sample(), tables.nurseries, options,
                      seed_of(options.run)};
  const std::optional<State> kept =
      keep_groups(recipe.groups, {model, frame, recipe.groups.points, executor}, recipe.geometry, k,
                  rule, recipe.auto_m);
  Descent descent = kept ? descend(tables.rows(), tables.sample(), rule, starting_at(*kept),
                                   stopping_for(options))
                         : search.run(rule, recipe.auto_m || needs_temperature(recipe.model));
  if (recipe.second_rule)
    descent = go_possibilistic(tables, recipe, options, rule, std::move(descent.state));

  FuzzyFit fit{model, {}};
  static_cast<Rule&>(fit.model) = rescaled(rule, geometry.cost_unit);
  if (!descent.state.allFinite()) refuse_range();
  geometry.to_model(descent.state, fit.model);
  report_merged_clusters(tables, recipe, rule, descent, fit);
  if (data.source()) {
    const Sums last = tables.rows().sums(geometry.prepare(descent.state), rule);
    fit.report.objective = geometry.to_objective(last.objective());
  }
  for (double& objective : descent.history) objective = geometry.to_objective(objective);
  fit.report.history = std::move(descent.history);
  fit.report.n_iter = descent.n_iter;
  fit.report.converged = descent.converged;
  fit.report.n_starts = kept ? 1 : search.n_starts();
  fit.report.n_searched_rows =
      &tables.sample() == &tables.rows() ? survey.n_rows : tables.sample().points().rows();
  return fit;
}

void round_like_the_data(FuzzyModel& model, const Survey& survey) {
  if (!survey.single_precision) return;
  for (double& value : model.centers.values) value = static_cast<float>(value);
}

void finish(FuzzyFit& fit, const Data& data, const Survey& survey, const FuzzyOptions& options,
            const Destination& out, Executor& executor) {
  round_like_the_data(fit.model, survey);
  if (options.initial_centers.empty()) sort_clusters(fit);
  if (data.source()) return;
  fit.report.objective = assign(fit.model, data.points(), survey, out, executor);
}

FuzzyFit fit_recipe(const Data& data, const Recipe& recipe, const FuzzyOptions& options,
                    const Destination& out) {
  if (data.source() && (out.memberships || out.labels || out.distances)) {
    refuse("A fit to a source has no Destination: call predict_into() on each block afterwards.");
  }
  Executor executor(options.run);
  const Survey survey = survey_for_fit(data, recipe.model, options, executor);
  FuzzyFit fit = solve(data, survey, recipe, options, executor);
  finish(fit, data, survey, options, out, executor);
  return fit;
}

}  // namespace softroot::fuzzy
