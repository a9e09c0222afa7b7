#include "fuzzy/geometries/catalog.hpp"

#include "runtime/checks.hpp"

namespace softroot::fuzzy {
namespace {

using Domain = Needs::Domain;
using Scaling = Needs::Scaling;

Needs needs_of_metric(Metric metric) {
  Needs needs{text("metric='", name_of(metric), "'"), make_euclidean};
  const auto not_a_squared_distance = [&](GeometryFactory make, Domain domain, Scaling scaling) {
    needs.make = make;
    needs.domain = domain;
    needs.scaling = scaling;
    needs.centred = domain == Domain::any;
    needs.squared = false;
  };
  switch (metric) {
    case Metric::euclidean:
      needs.allows_partial_rows = needs.allows_sparse = true;
      break;
    case Metric::seuclidean:
      needs.make = make_standardized;
      needs.scaling = Scaling::each_feature;
      needs.allows_partial_rows = true;
      break;
    case Metric::mahalanobis:
      needs.make = make_mahalanobis;
      needs.scaling = Scaling::each_feature;
      break;
    case Metric::cosine:
      not_a_squared_distance(make_cosine, Domain::non_zero_rows, Scaling::common);
      needs.allows_sparse = true;
      break;
    case Metric::manhattan:
      not_a_squared_distance(make_manhattan, Domain::any, Scaling::common);
      break;
    case Metric::kl:
      not_a_squared_distance(make_bregman, Domain::non_negative, Scaling::common);
      needs.cancels = true;
      break;
    case Metric::itakura_saito:
      not_a_squared_distance(make_bregman, Domain::positive, Scaling::each_feature);
      needs.cancels = true;
      break;
    case Metric::s_distance:
      not_a_squared_distance(make_s_distance, Domain::positive, Scaling::each_feature);
      break;
    case Metric::jeffreys:
      not_a_squared_distance(make_jeffreys, Domain::positive, Scaling::common);
      break;
  }
  return needs;
}

Needs needs_of_kernel(Kernel kernel) {
  Needs needs{"a kernel model", make_landmarks};
  needs.cancels = true;
  needs.centred = kernel == Kernel::rbf;
  if (kernel != Kernel::rbf) needs.scaling = Scaling::none;
  return needs;
}

Needs needs_of_dissimilarity(Dissimilarity dissimilarity) {
  Needs needs{text("a dissimilarity model with metric='", name_of(dissimilarity), "'"),
              make_landmarks};
  needs.squared = dissimilarity == Dissimilarity::sqeuclidean;
  if (dissimilarity == Dissimilarity::cosine) needs.domain = Domain::non_zero_rows;
  if (dissimilarity == Dissimilarity::precomputed) needs.domain = Domain::non_negative;
  needs.centred = needs.domain == Domain::any;
  return needs;
}

}  // namespace

Needs needs_of(const FuzzyModel& model) {
  switch (model.kind) {
    case ModelKind::centers:
      return needs_of_metric(model.metric);
    case ModelKind::gustafson_kessel:
    case ModelKind::gath_geva: {
      const bool gaussian = model.kind == ModelKind::gath_geva;
      Needs needs{gaussian ? "Gath-Geva" : "Gustafson-Kessel", make_shaped, Domain::any,
                  Scaling::each_feature};
      needs.squared = !gaussian;
      needs.cancels = true;  // After whitening, even a round cluster can be a needle.
      return needs;
    }
    case ModelKind::kernel:
      return needs_of_kernel(model.kernel);
    default: {
      Needs needs = needs_of_dissimilarity(model.dissimilarity);
      const bool being_fitted = model.landmarks.empty();
      if (being_fitted && model.kind == ModelKind::medoids && needs.squared)
        needs.make = make_nearest_point;
      return needs;
    }
  }
}

}  // namespace softroot::fuzzy
