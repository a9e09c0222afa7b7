#include "fuzzy/geometries/catalog.hpp"

#include <map>
#include <utility>

#include "runtime/checks.hpp"

namespace softroot::fuzzy {
namespace {

using Flags = std::initializer_list<bool Traits::*>;
// A model's kind, and its metric, kernel or dissimilarity.
using Key = std::pair<ModelKind, int>;
using Entry = std::pair<const Key, Traits>;

Entry entry(Key key, Traits traits, Flags shared, Flags own) {
  for (const Flags& flags : {shared, own}) {
    for (const auto flag : flags) traits.*flag = true;
  }
  return {key, std::move(traits)};
}

Entry metric(Metric metric, GeometryFactory make, Domain domain, Scaling scaling, Flags flags) {
  return entry({ModelKind::centers, static_cast<int>(metric)},
               {text("metric='", name_of(metric), "'"), make, domain, scaling}, {}, flags);
}

// After whitening, even a round cluster can be a needle, so these need double.
Entry shaped(ModelKind kind, const char* name, Flags flags) {
  return entry({kind, 0}, {name, make_shaped, Domain::any, Scaling::each_feature},
               {&Traits::centred, &Traits::whitens, &Traits::cancels, &Traits::summable,
                &Traits::has_covariances},
               flags);
}

Entry kernel(Kernel kernel, Scaling scaling, Flags flags) {
  return entry({ModelKind::kernel, static_cast<int>(kernel)},
               {"a kernel model", make_landmarks, Domain::any, scaling},
               {&Traits::squared, &Traits::cancels, &Traits::has_landmarks, &Traits::has_kernel},
               flags);
}

Entry relational(Dissimilarity metric, Domain domain, Flags flags) {
  const std::string name = text("a dissimilarity model with metric='", name_of(metric), "'");
  return entry({ModelKind::relational, static_cast<int>(metric)}, {name, make_landmarks, domain},
               {&Traits::has_landmarks}, flags);
}

std::map<Key, Traits> make_table() {
  using T = Traits;
  // clang-format off
  std::map<Key, Traits> table{
      metric(Metric::euclidean, make_euclidean, Domain::any, Scaling::common,
             {&T::centred, &T::squared, &T::euclidean, &T::summable, &T::mean_update,
              &T::allows_partial_rows, &T::allows_sparse}),
      metric(Metric::seuclidean, make_standardized, Domain::any, Scaling::each_feature,
             {&T::centred, &T::squared, &T::standardizes, &T::summable, &T::mean_update,
              &T::allows_partial_rows}),
      metric(Metric::mahalanobis, make_mahalanobis, Domain::any, Scaling::each_feature,
             {&T::centred, &T::squared, &T::whitens, &T::summable, &T::mean_update}),
      metric(Metric::cosine, make_cosine, Domain::non_zero_rows, Scaling::common,
             {&T::summable, &T::mean_update, &T::allows_sparse, &T::angular}),
      metric(Metric::correlation, make_correlation, Domain::varying_rows, Scaling::common,
             {&T::summable, &T::mean_update, &T::allows_partial_rows, &T::angular,
              &T::centers_rows}),
      metric(Metric::mixed, make_mixed, Domain::any, Scaling::each_feature,
             {&T::centred, &T::squared, &T::standardizes, &T::summable, &T::mean_update,
              &T::allows_partial_rows, &T::has_categories, &T::cancels}),
      metric(Metric::manhattan, make_manhattan, Domain::any, Scaling::common,
             {&T::centred, &T::city_block}),
      metric(Metric::kl, make_kl, Domain::non_negative, Scaling::common,
             {&T::cancels, &T::summable, &T::mean_update, &T::root_scale}),
      metric(Metric::itakura_saito, make_itakura_saito, Domain::positive, Scaling::each_feature,
             {&T::cancels, &T::summable, &T::mean_update, &T::log_scale}),
      metric(Metric::s_distance, make_s_distance, Domain::positive, Scaling::each_feature,
             {&T::summable, &T::log_scale}),
      metric(Metric::jeffreys, make_jeffreys, Domain::positive, Scaling::common,
             {&T::summable, &T::root_scale}),

      shaped(ModelKind::gustafson_kessel, "Gustafson-Kessel", {&T::squared}),
      shaped(ModelKind::gath_geva, "Gath-Geva", {&T::likelihood}),

      kernel(Kernel::rbf, Scaling::common, {&T::centred, &T::has_gamma}),
      kernel(Kernel::polynomial, Scaling::none, {&T::has_gamma}),
      kernel(Kernel::precomputed, Scaling::none, {&T::precomputed}),
      kernel(Kernel::callable, Scaling::none, {}),
      kernel(Kernel::adaptive, Scaling::common, {&T::centred, &T::has_graph}),

      relational(Dissimilarity::euclidean, Domain::any, {&T::centred}),
      relational(Dissimilarity::sqeuclidean, Domain::any, {&T::centred, &T::squared}),
      relational(Dissimilarity::manhattan, Domain::any, {&T::centred, &T::city_block}),
      relational(Dissimilarity::cosine, Domain::non_zero_rows, {&T::angular}),
      relational(Dissimilarity::precomputed, Domain::non_negative, {&T::precomputed}),
  };
  // clang-format on

  // The linear kernel's feature space is the data's own.
  table[{ModelKind::kernel, static_cast<int>(Kernel::linear)}] =
      table.at({ModelKind::centers, static_cast<int>(Metric::euclidean)});

  // Medoids take every dissimilarity that the relational model does.
  for (int metric = 0; metric < static_cast<int>(names(Dissimilarity{}).size()); ++metric) {
    Traits& medoids = table[{ModelKind::medoids, metric}];
    medoids = table.at({ModelKind::relational, metric});
    medoids.has_medoids = true;
  }
  return table;
}

int variant_of(const FuzzyModel& model) {
  switch (model.kind) {
    case ModelKind::centers:
      return static_cast<int>(model.metric);
    case ModelKind::kernel:
      return static_cast<int>(model.kernel);
    case ModelKind::relational:
    case ModelKind::medoids:
      return static_cast<int>(model.dissimilarity);
    default:
      return 0;
  }
}

}  // namespace

const Traits& traits_of(const FuzzyModel& model) {
  static const std::map<Key, Traits> table = make_table();
  return table.at({model.kind, variant_of(model)});
}

}  // namespace softroot::fuzzy
