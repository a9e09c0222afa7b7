#include "fuzzy/search/relocation.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "runtime/dtypes.hpp"

namespace softroot::fuzzy {
namespace {

// Under the power rule a point's objective acts as the cost of one cluster in place of all, which
// prices a further one exactly. Other rules are priced as if they were hard.
Rule pricing_rule(const Rule& rule) {
  Rule pricing = hard_rule(rule.noise_cost);
  if (rule.rule == RuleKind::power) pricing.m = rule.m;
  return pricing;
}

}  // namespace

Relocator::Relocator(const TiledData& data, const Rule& rule, State state, Random& random)
    : data_(data),
      rule_(pricing_rule(rule)),
      state_(std::move(state)),
      nearest_(data.points().rows()),
      second_(nearest_.size()),
      objectives_(data.n_tiles()) {
  measure_losses();
  measure_gains(random);
}

void Relocator::measure_losses() {
  const Kernels& kernels = data_.kernels();
  const Index k = state_.rows(), n_terms = k + has_noise(rule_);
  const Prototypes prototypes = data_.geometry().prepare(state_);
  losses_ = data_.reduce(k, k, [&](const Tile& tile, Cursor& cursor, double* losses) {
    const int count = tile.count;
    TileRow* costs = cursor.costs(tile, prototypes, true);
    TileRow* terms = cursor.spare_area.take(rows_needed(k));
    // Each cluster's term of each point's objective, and their sum.
    const auto evaluate = [&](TileRow& total) {
      std::copy_n(costs, k, terms);
      to_weights(kernels, rule_, terms, k, *tile.weight, count, nullptr);
      kernels.fill(rule_.noise_cost, count, costs[k]);
      kernels.fill(0, count, total);
      for (Index j = 0; j < n_terms; ++j) {
        kernels.multiply(terms[j], costs[j], count, terms[j]);
        kernels.add_scaled(total, 1, terms[j], count, total);
      }
    };
    std::int32_t* nearest = &nearest_[tile.first];
    kernels.two_least(costs, k, count, nearest, &second_[tile.first]);
    TileRow &with = objectives_[tile.first / kernels.tile_size], &without = cursor.geometry_area[0],
            &huge = cursor.geometry_area[1];
    evaluate(with);

    // To first order a point loses m - 1 times the term of a cluster that is not its nearest.
    kernels.fill(1 / data_.geometry().least_cost(), count, huge);
    for (int i = 0, size = kernels.real_size; i < count; ++i) {
      std::memset(terms[nearest[i]].bytes + i * size, 0, size);
      std::memcpy(costs[nearest[i]].bytes + i * size, huge.bytes, size);
    }
    std::vector<double> totals(k);
    kernels.add_totals(terms, k, count, totals.data());
    for (Index j = 0; j < k; ++j) losses[j] += (rule_.m - 1) * totals[j];
    evaluate(without);
    kernels.add_scaled(without, -1, with, count, without);
    const std::vector<double> rises = to_doubles(kernels, without, count);
    for (int i = 0; i < count; ++i) losses[nearest[i]] += rises[i];
  });
}

// The costliest row of each of the clusters whose costliest rows cost most. With many features all
// rows cost much the same, and a draw seldom hits a small group. But its rows head this list.
std::vector<Index> Relocator::worst_served(const std::vector<double>& objectives) const {
  constexpr Index kMostRows = 8;
  const MatrixView& weights = data_.points().weights;
  std::vector<std::pair<double, Index>> worst(state_.rows());
  for (Index i = 0; i < static_cast<Index>(objectives.size()); ++i) {
    if (!(objectives[i] > 0)) continue;
    const double cost = objectives[i] / (weights ? cell(weights, i) : 1);
    worst[nearest_[i]] = std::max(worst[nearest_[i]], {cost, i});
  }
  std::sort(worst.rbegin(), worst.rend());
  std::vector<Index> rows;
  for (Index j = 0; j < std::min(state_.rows(), kMostRows) && worst[j].first > 0; ++j) {
    rows.push_back(worst[j].second);
  }
  return rows;
}

// Most places are rows drawn by their share of the objective. One iteration, with the other
// clusters held still, then takes each candidate to the middle of the points that it would win.
void Relocator::measure_gains(Random& random) {
  constexpr Index kLeastPlaces = 24;  // Enough to hit a small group in narrow data.
  const Kernels& kernels = data_.kernels();
  std::vector<double> shares(nearest_.size());
  for (Index first = 0, n = shares.size(); first < n; first += kernels.tile_size) {
    const auto count = static_cast<int>(std::min<Index>(kernels.tile_size, n - first));
    kernels.store(&objectives_[first / kernels.tile_size], 1, 0, count, Dtype::f64, &shares[first]);
  }
  std::vector<Index> rows = worst_served(shares);
  const auto n_worst = static_cast<Index>(rows.size());
  std::partial_sum(shares.begin(), shares.end(), shares.begin());
  for (Index i = 0; i < std::max(state_.rows(), kLeastPlaces); ++i) {
    const double share = random.uniform() * shares.back();
    rows.push_back(std::upper_bound(shares.begin(), shares.end() - 1, share) - shares.begin());
  }

  const Geometry& geometry = data_.geometry();
  const auto n = static_cast<Index>(rows.size());
  const Rule pair_rule = power_rule(rule_.m);
  candidates_ = geometry.seeds(rows);
  // With many features a row's own noise takes it far from its group. Half way to its present
  // centre, it has a quarter of that noise and wins the group's other rows.
  for (Index j = 0; j < n_worst && geometry.space != Space::other; ++j) {
    candidates_.row(j) = (candidates_.row(j) + state_.row(nearest_[rows[j]])) / 2;
  }
  const Prototypes prototypes = geometry.prepare(candidates_);
  // Each candidate's objective is kept in the field that this pass has no other use for.
  const auto weigh = [&](const Tile& tile, Cursor& cursor, const RunningSums& sums) {
    TileRow* g = cursor.costs(tile, prototypes, true);
    TileRow *pair = cursor.spare_area.take(rows_needed(2)), &others = cursor.geometry_area[0];
    kernels.reciprocal(*tile.weight, tile.count, others);
    kernels.multiply(others, objectives_[tile.first / kernels.tile_size], tile.count, others);
    for (Index j = 0; j < n; ++j) {
      pair[0] = others;
      pair[1] = g[j];
      sums.spreads[j] += to_weights(kernels, pair_rule, pair, 2, *tile.weight, tile.count, nullptr);
      g[j] = pair[1];
    }
    return g;
  };
  const Sums sums = data_.sums_with(prototypes, weigh);
  const State updated = geometry.update(sums, candidates_);
  for (Index j = 0; j < n; ++j) {
    if (sums.masses()[j] > kLeastMass) candidates_.row(j) = updated.row(j);
    places_.push_back({j, rows[j], shares.back() - sums.spreads()[j]});
  }
}

// The cluster that would take most of this one's points.
Index Relocator::heir_of(Index cluster) const {
  std::vector<Index> counts(state_.rows());
  for (std::size_t i = 0; i < nearest_.size(); ++i) counts[second_[i]] += nearest_[i] == cluster;
  return std::max_element(counts.begin(), counts.end()) - counts.begin();
}

State Relocator::propose(Index n_moves) {
  // What has been tried looks this much worse from then on.
  constexpr double kDonorDiscount = 1.5, kHostDiscount = 1.3;
  const Index k = state_.rows();
  std::vector<Index> donors(k);
  std::iota(donors.begin(), donors.end(), 0);
  std::stable_sort(donors.begin(), donors.end(),
                   [&](Index a, Index b) { return losses_[a] < losses_[b]; });
  std::stable_sort(places_.begin(), places_.end(),
                   [](auto& a, auto& b) { return a.gain > b.gain; });

  // Gains and losses add up only if the moves are far apart, so each cluster is in one at most.
  std::vector<bool> involved(k);
  State moved = state_;
  for (const auto [candidate, row, gain] : places_) {
    const Index host = nearest_[row];
    if (involved[host]) continue;
    const auto donor = std::find_if(donors.begin(), donors.end(),
                                    [&](Index j) { return !involved[j] && j != host; });
    if (donor == donors.end()) break;
    if (--n_moves < 0 && (proposed_ || gain <= losses_[*donor])) break;
    involved[host] = involved[second_[row]] = involved[*donor] = involved[heir_of(*donor)] = true;
    moved.row(*donor) = candidates_.row(candidate);
    losses_[*donor] *= kDonorDiscount;
    for (Place& place : places_) place.gain /= nearest_[place.row] == host ? kHostDiscount : 1;
  }
  proposed_ = true;
  return moved;
}

}  // namespace softroot::fuzzy
