#include "fuzzy/fit.hpp"

#include <algorithm>
#include <cmath>

#include "fuzzy/assign.hpp"
#include "fuzzy/checks.hpp"
#include "fuzzy/collapse.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/ordering.hpp"
#include "fuzzy/reduction.hpp"
#include "fuzzy/remote.hpp"
#include "fuzzy/search.hpp"
#include "fuzzy/tuning.hpp"
#include "fuzzy/whitening.hpp"
#include "runtime/checks.hpp"
#include "runtime/memory.hpp"
#include "runtime/random.hpp"

namespace softroot::fuzzy {
namespace {

// Clusters whose memberships are this alike are reported as one.
constexpr double kIndistinguishable = 1e-3;

Tally ask(const Data& data, const Request& request, Executor& executor) {
  return data.source() ? data.source()->total(request) : answer(request, data.points(), executor);
}

bool is_shaped(const FuzzyModel& model) {
  return model.kind == ModelKind::gustafson_kessel || model.kind == ModelKind::gath_geva;
}

void require_distinct_rows(const Points& points, Index k, Executor& executor) {
  const Index n_distinct = count_distinct_rows(points, k, executor);
  if (n_distinct == k) return;
  refuse("n_clusters=", k, " needs at least ", k, " distinct rows, but X has only ", n_distinct,
         " with data and a positive weight.");
}

// The rows of a fit, a sample of them to search on, and any nurseries: see Search.
class Tables {
 public:
  Tables(const Data& data, const Survey& survey, const Recipe& recipe, const FuzzyModel& model,
         const Frame& frame, Index k, Executor& executor) {
    const auto table_of = [&](const Points& points, GeometryFactory geometry) {
      auto table = std::make_unique<Table>(points, model, frame, executor, geometry);
      table->cache();
      return table;
    };
    if (data.source()) {
      remote_.emplace(*data.source(), model, frame, executor);
    } else {
      if (model.kind < ModelKind::kernel && !recipe.geometry)
        histogram_ = histogram_of(data.points(), survey, executor);
      local_ = table_of(histogram_ ? histogram_->view() : data.points(), recipe.geometry);
    }

    const Index size = sample_size(k, data.n_features(), survey.sparse);
    if (remote_ || (!recipe.geometry && local_->points().rows() > 2 * size)) {
      sampled_ = draw_sample(rows(), survey, size);
      if (remote_) require_distinct_rows(sampled_->view(), k, executor);
      // Data that is nearly all one value can leave a sample too few others to seed from.
      if (count_distinct_rows(sampled_->view(), k, executor) == k) {
        sample_ = table_of(sampled_->view(), nullptr);
      }
      if (remote_) remote_->use_witnesses(*sample_);
    }
    if (!is_shaped(model)) return;
    // Standardised columns suit round groups; whitened ones suit long groups side by side.
    for (const GeometryFactory plain : {make_standardized, make_mahalanobis}) {
      const Table& table = *plain_tables_.emplace_back(table_of(sample().points(), plain));
      nurseries.push_back(
          {&table, recipe.auto_noise || has_noise(model) ? default_noise_cost(table, {}, k) : 0});
    }
  }

  const Rows& rows() const { return remote_ ? static_cast<const Rows&>(*remote_) : *local_; }
  const Table& sample() const { return sample_ ? *sample_ : *local_; }
  const Table& plain_sample() const { return nurseries.empty() ? sample() : *nurseries[0].table; }

  std::vector<Nursery> nurseries;

 private:
  std::optional<OwnedPoints> histogram_, sampled_;
  std::optional<RemoteRows> remote_;
  std::unique_ptr<Table> local_, sample_;
  std::vector<std::unique_ptr<Table>> plain_tables_;
};

// Each cluster's scale is frozen at the fuzzy solution: estimating it again would change the
// objective. Restarts are ranked before this, since the possibilistic objective rewards putting
// every centre on the densest spot.
Descent go_possibilistic(const Tables& tables, const Recipe& recipe, const FuzzyOptions& options,
                         Rule& rule, State start) {
  const Geometry& geometry = tables.rows().geometry();
  const Index k = start.rows();
  const std::vector<double>& given = recipe.scales.scales;
  Eigen::VectorXd scales(k);
  if (given.empty()) {
    const Sums sums = tables.rows().sums(geometry.prepare(start), rule, true);
    scales = (sums.extras().array() / sums.masses().array().max(kLeastMass)).max(1e-30);
  } else {
    const auto order = lexicographic_order(geometry.to_centers(start));
    for (Index j = 0; j < k; ++j) {
      scales[options.initial_centers.empty() ? order[j] : j] =
          given[j % given.size()] / geometry.cost_unit;
    }
  }
  rule.scales = to_vector(scales * recipe.scales.scale_factor);
  rule.rule = *recipe.second_rule;
  rule.typicality_exponent = recipe.typicality_exponent.value_or(rule.m);
  return descend(tables.rows(), tables.sample(), rule, starting_at(std::move(start)),
                 stopping_for(options));
}

// Typicalities can pull together clusters that the fuzzy fit held apart. Where memberships are
// there to resist that, and m is ours to choose, a lower m is tried before giving in.
Descent go_possibilistic_apart(const Tables& tables, const Recipe& recipe,
                               const FuzzyOptions& options, Rule& rule, const State& start) {
  const auto merged = [&](const Descent& descent, double m) {
    return !merged_clusters(tables.sample(), descent.state, power_rule(m), kIndistinguishable)
                .empty();
  };
  Rule fuzzy = rule;
  Descent first = go_possibilistic(tables, recipe, options, rule, start);
  const bool resists = rule.rule == RuleKind::possibilistic_fuzzy && rule.a > 0;
  if (!resists || !recipe.auto_m || options.tol == 0 || !merged(first, rule.m)) return first;
  for (int attempt = 0; attempt < 4; ++attempt) {
    fuzzy.m = lower_fuzzifier(fuzzy.m);
    Rule trial = fuzzy;
    const Descent restart =
        descend(tables.rows(), tables.sample(), fuzzy, starting_at(start), stopping_for(options));
    Descent descent = go_possibilistic(tables, recipe, options, trial, restart.state);
    if (merged(descent, trial.m)) continue;
    rule = trial;
    return descent;
  }
  return first;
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
    const double safe = safe_fuzzifier(tables.plain_sample());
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
  if (!starts.empty()) check_centers(starts, "init", k, d, model);
  // A few dozen copies of the state live at once: the starts, the history and the blocks' sums.
  require_memory(8.0 * 40 * k * d * (is_shaped(model) ? d : 1),
                 text("Fitting ", k, " clusters in ", d, " features"),
                 "Reduce the features first, for instance by PCA.");
  Frame frame = choose_frame(survey, model, k, starts);
  if (uses_moments(model)) {
    adopt_moments(ask(data, {Task::moments, model, frame, {}, {}, {}, {}}, executor), model, frame);
    if (!recipe.model.feature_factors.empty()) model = recipe.model;  // It brought its own metric.
  }
  const Tables tables(data, survey, recipe, model, frame, k, executor);
  const Geometry& geometry = tables.rows().geometry();

  Rule rule = rescaled(model, 1 / geometry.cost_unit);
  const bool auto_temperature = rule.rule == RuleKind::entropy && rule.temperature == 0;
  if (recipe.auto_noise) rule.noise_cost = default_noise_cost(tables.sample(), tables.nurseries, k);
  if (auto_temperature) {
    rule.temperature = default_temperature(tables.sample(), tables.nurseries, k, rule.noise_cost);
  }
  if (recipe.auto_m && k > 1) rule.m = std::min(rule.m, safe_fuzzifier(tables.plain_sample()));

  const Search search{tables.rows(), tables.sample(), tables.nurseries, options,
                      seed_of(options.run)};
  std::optional<State> kept;
  if (!recipe.groups.members.empty()) {
    Table table(recipe.groups.points, model, frame, executor, recipe.geometry);
    table.cache();
    kept = keep_groups(table, recipe.groups.members, k, rule, recipe.auto_m);
  }
  Descent descent = kept ? descend(tables.rows(), tables.sample(), rule, starting_at(*kept),
                                   stopping_for(options))
                         : search.run(rule, recipe.auto_m || auto_temperature);
  if (recipe.second_rule) {
    descent = go_possibilistic_apart(tables, recipe, options, rule, descent.state);
  }

  FuzzyFit fit{model, {}};
  static_cast<Rule&>(fit.model) = rescaled(rule, geometry.cost_unit);
  if (!descent.state.allFinite()) refuse_range();
  geometry.to_model(descent.state, fit.model);
  report_merged_clusters(tables, recipe, rule, descent, fit);
  if (data.source()) {
    descent.history.push_back(
        tables.rows().sums(geometry.prepare(descent.state), rule).objective());
  }
  for (double& objective : descent.history) objective = geometry.to_objective(objective);
  if (data.source()) {
    fit.report.objective = descent.history.back();
    descent.history.pop_back();
  }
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
  if (!data.source())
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
