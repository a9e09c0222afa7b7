// The keys of a fuzzy model in Python and in saved files. They are public and never change,
// whatever the members that they stand for are called. A new key must be one that a file can do
// without.
#pragma once

#include "fuzzy/geometries/catalog.hpp"
#include "softroot/fuzzy_model.hpp"

namespace softroot::bindings {

template <class Visit>
void for_fields(Rule& rule, const Visit& visit) {
  visit("rule", rule.rule);
  visit("m", rule.m);
  visit("temperature", rule.temperature);
  visit("crispness", rule.crispness);
  visit("noise_cost", rule.noise_cost);
  visit("scales", rule.scales);
  visit("a", rule.a);
  visit("b", rule.b);
  visit("typicality_exponent", rule.typicality_exponent);
}

template <class Visit>
void for_fields(FuzzyModel& model, const Visit& visit) {
  for_fields(static_cast<Rule&>(model), visit);
  visit("kind", model.kind);
  visit("metric", model.metric);
  visit("centers", model.centers);
  visit("merged_into", model.merged_into);
  visit("feature_factors", model.feature_factors);
  visit("whitening", model.whitening);
  visit("coloring", model.coloring);
  visit("masses", model.masses);
  visit("n_rows_seen", model.n_rows_seen);
  if (model.n_rows_seen > 0) {
    visit("stream_rows", model.stream.rows);
    visit("stream_share", model.stream.share);
    visit("stream_weight", model.stream.weight);
    visit("stream_usual_cost", model.stream.usual_cost);
    visit("stream_drift", model.stream.drift);
  }
  // These three traits follow from the kind and the metric, which have been read by now.
  const fuzzy::Traits& traits = fuzzy::traits_of(model);
  if (traits.has_categories) {
    visit("n_categories", model.columns.n_categories);
    visit("ordered_columns", model.columns.ordered);
    visit("column_weights", model.columns.weights);
    visit("category_shares", model.category_shares);
  }
  if (traits.has_covariances) {
    visit("covariances", model.covariances);
    visit("priors", model.priors);
    visit("log_volume", model.log_volume);
    visit("shrinkage", model.shrinkage);
    visit("max_condition", model.max_condition);
    visit("ridge", model.ridge);
    visit("resolution", model.resolution);
  }
  if (traits.has_landmarks) {
    visit("landmarks", model.landmarks);
    visit("coefficients", model.coefficients);
    visit("constants", model.constants);
    visit("kernel", model.kernel);
    visit("gamma", model.gamma);
    visit("degree", model.degree);
    visit("coef0", model.coef0);
    visit("dissimilarity", model.dissimilarity);
    visit("spread", model.spread);
    visit("medoids", model.medoids);
  }
  if (fuzzy::traits_of(model).has_graph) visit("n_neighbors", model.n_neighbors);
}

}  // namespace softroot::bindings
