#include "fuzzy/search/starts.hpp"

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/search/auto_scales.hpp"

#include "fuzzy/solve/seeding.hpp"

namespace softroot::fuzzy {
namespace {

State k_means_from(State seeds, const TiledData& data, double noise_cost) {
  return descend(data, data, hard_rule(noise_cost), starting_at(std::move(seeds)), kRoughKMeans)
      .state;
}

State draw_seeds(const TiledData& data, Index k, Init init, double noise_cost, Random& random) {
  if (init == Init::random) return random_seeds(data, k, random);
  if (init == Init::random_memberships) return random_membership_seeds(data, k, random);
  State seeds = spread_seeds(data, k, noise_cost, random);
  return init == Init::k_means ? k_means_from(std::move(seeds), data, noise_cost) : seeds;
}

}  // namespace

Starts starts_on(const TiledData& data, Init init) {
  return [&data, init](Index k, Index, const Rule& rule, Random& random) {
    return draw_seeds(data, k, init, rule.noise_cost, random);
  };
}

ShapedStarts::ShapedStarts(const TiledData& shaped, Index k, Init init, bool has_noise)
    : shaped_(shaped), init_(init), raw_model_(shaped.geometry().model) {
  const Geometry& geometry = shaped.geometry();
  const std::vector<double>& scale = geometry.frame.scale;
  raw_model_.feature_factors.assign(scale.size(), as_eigen(scale).minCoeff());
  const auto add_view = [&](const FuzzyModel& model, GeometryFactory make) {
    auto data = std::make_unique<TiledData>(
        GeometryContext{model, geometry.traits, geometry.frame, shaped.points(), shaped.executor()},
        make);
    data->cache();
    const double noise_cost = has_noise ? default_noise_cost(*data, plain_pilot(*data), k) : 0;
    views_.push_back({std::move(data), noise_cost});
  };
  add_view(geometry.model, make_standardized);
  add_view(geometry.model, make_mahalanobis);
  add_view(raw_model_, make_standardized);
}

State ShapedStarts::operator()(Index k, Index number, const Rule&, Random& random) const {
  enum Partition {
    kBestKMeans,    // The best that a search finds.
    kOneKMeans,     // From one draw of seeds.
    kNearestSeed,   // Rougher, which lets one cluster grow around another.
    kSurroundings,  // Only the points near each seed, which finds clusters that cross.
  };
  constexpr std::pair<Coordinates, Partition> kFirst[] = {
      {kStandardized, kBestKMeans}, {kRaw, kBestKMeans}, {kWhitened, kBestKMeans}};
  constexpr std::pair<Coordinates, Partition> kInTurn[] = {
      {kStandardized, kSurroundings}, {kWhitened, kOneKMeans},   {kWhitened, kSurroundings},
      {kStandardized, kNearestSeed},  {kWhitened, kNearestSeed}, {kStandardized, kOneKMeans}};
  constexpr double kSurroundingShare = 0.2;

  const Index n_first = init_ == Init::k_means_plus_plus ? std::size(kFirst) : 0;
  const auto [coordinates, partition] =
      number < n_first ? kFirst[number] : kInTurn[number % std::size(kInTurn)];
  const TiledData& data = *views_[coordinates].data;
  double reach = views_[coordinates].noise_cost;
  State seeds = partition == kBestKMeans
                    ? hard_clusters(data, starts_on(data, init_), k, reach, random.bits())
                    : draw_seeds(data, k, init_, reach, random);
  if (partition == kOneKMeans) seeds = k_means_from(std::move(seeds), data, reach);
  if (partition == kSurroundings) reach = cost_quantile(data, seeds, kSurroundingShare);
  return shaped_.geometry().regularized(
      prototypes_of_partition(data, seeds, hard_rule(reach), shaped_));
}

}  // namespace softroot::fuzzy
