#include "fuzzy/pass/guidance.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/checks.hpp"

namespace softroot::fuzzy {
namespace {

constexpr double kGreatestPrior = 1e30;  // Float must hold it, and its reciprocal.
// A prior raises a cost by at most e^30, which keeps it far below a forbidden one.
constexpr double kGreatestLogFactor = 30;

// Costs in a frame are near 1, so no rule gives a membership at this one.
double forbidden_cost(const Kernels& kernels) { return kernels.dtype == Dtype::f32 ? 1e30 : 1e200; }

void check_shape(const MatrixView& view, const char* name, Index rows, Index cols) {
  if (view.rows == rows && view.cols == cols) return;
  refuse(name, " must have shape (", rows, ", ", cols, "), got (", view.rows, ", ", view.cols,
         ").");
}

template <class Check>
void check_cells(const MatrixView& view, const Check& check) {
  visit(view, [&](auto* data) {
    for (Index i = 0; i < view.rows; ++i) {
      for (Index j = 0; j < view.cols; ++j) {
        check(static_cast<double>(data[i * view.row_stride + j * view.col_stride]));
      }
    }
  });
}

}  // namespace

void check_guidance(const Points& points, Index k) {
  if (points.known_labels) {
    check_shape(points.known_labels, "known_labels", points.rows(), 1);
    check_cells(points.known_labels, [k](double label) {
      if (label >= -1 && label < k && label == static_cast<Index>(label)) return;
      refuse("known_labels must be -1 or a cluster from 0 to ", k - 1, ", got ", label, ".");
    });
  }
  if (points.priors) {
    check_shape(points.priors, "priors", points.rows(), k);
    check_cells(points.priors, [](double prior) {
      if (prior >= 0 && prior <= kGreatestPrior) return;
      refuse("priors must be from 0 to 1e30, got ", prior,
             ". Where nothing is known, give every cluster the same.");
    });
  }
}

void refuse_guidance(const Points& points, const std::string& model) {
  if (is_guided(points)) refuse("known_labels and priors cannot be used with ", model, ".");
}

TileGuide::TileGuide(const TiledData& data, const Tile& tile, Index k)
    : kernels_(data.kernels()),
      k_(k),
      count_(tile.count),
      memory_((3 * k + 2) * sizeof(TileRow)),
      factors_(memory_.data<TileRow>() + 2 * k),
      unlabelled_(factors_ + k),
      spare_(unlabelled_ + 1) {
  const Points& points = data.points();
  if (points.known_labels) load_labels(points.known_labels, tile.first);
  if (points.priors) load_priors(points.priors, tile.first);
}

void TileGuide::load_labels(const MatrixView& labels, Index first) {
  kernels_.load(labels, first, count_, nullptr, nullptr, spare_);
  if (kernels_.extent(*spare_, count_).greatest < 0) return;
  members = memory_.data<TileRow>();
  for (Index j = 0; j < k_; ++j) {
    kernels_.affine(*spare_, 1, -static_cast<double>(j), count_, members[j]);
    kernels_.absolute(members[j], count_, members[j]);
    mark_zeros(members[j], members[j]);
  }
  kernels_.affine(*spare_, 1, 1, count_, *unlabelled_);
  mark_zeros(*unlabelled_, *unlabelled_);
}

void TileGuide::load_priors(const MatrixView& view, Index first) {
  priors = memory_.data<TileRow>() + k_;
  kernels_.load(view, first, count_, nullptr, nullptr, priors);
  TileRow &largest = *spare_, &silent = factors_[0];
  largest = priors[0];
  for (Index j = 1; j < k_; ++j) kernels_.maximum(largest, priors[j], count_, largest);
  // A point whose priors are all 0, as beyond the edge of an atlas, has no preference.
  mark_zeros(largest, silent);
  kernels_.reciprocal(largest, count_, largest);
  for (Index j = 0; j < k_; ++j) {
    kernels_.multiply(priors[j], largest, count_, priors[j]);
    kernels_.maximum(priors[j], silent, count_, priors[j]);
  }
}

// 1 where a non-negative row is 0, and otherwise 0.
void TileGuide::mark_zeros(const TileRow& row, TileRow& out) const {
  kernels_.affine(row, kernels_.dtype == Dtype::f32 ? -3e38 : -1e308, 1, count_, out);
  kernels_.clamp(out, 0, 1, count_, out);
}

void TileGuide::apply_priors(const Rule& rule, TileRow* costs) const {
  const bool additive = rule.rule == RuleKind::entropy || rule.rule == RuleKind::gath_geva;
  for (Index j = 0; priors && j < k_; ++j) {
    TileRow &factor = factors_[j], &forbidden = *spare_;
    kernels_.log(priors[j], count_, factor);
    if (additive) {
      kernels_.add_scaled(costs[j], -rule.temperature, factor, count_, costs[j]);
      kernels_.fill(1, count_, factor);
    } else {
      kernels_.affine(factor, 1 - rule.m, 0, count_, factor);
      kernels_.clamp(factor, 0, kGreatestLogFactor, count_, factor);
      kernels_.exp(factor, count_, factor);
      kernels_.multiply(costs[j], factor, count_, costs[j]);
    }
    mark_zeros(priors[j], forbidden);
    kernels_.add_scaled(costs[j], forbidden_cost(kernels_), forbidden, count_, costs[j]);
    kernels_.multiply(forbidden, factor, count_, forbidden);
    kernels_.add_scaled(factor, -1, forbidden, count_, factor);
  }
}

void TileGuide::scale_weights(TileRow* g) const {
  for (Index j = 0; priors && j < k_; ++j) kernels_.multiply(g[j], factors_[j], count_, g[j]);
}

void TileGuide::pin(TileRow* costs) const {
  for (Index j = 0; members && j < k_; ++j) {
    TileRow& elsewhere = *spare_;
    kernels_.add_scaled(members[j], 1, *unlabelled_, count_, elsewhere);
    kernels_.affine(elsewhere, -1, 1, count_, elsewhere);
    kernels_.multiply(costs[j], *unlabelled_, count_, costs[j]);
    kernels_.add_scaled(costs[j], forbidden_cost(kernels_), elsewhere, count_, costs[j]);
  }
}

Sums GuidedData::sums(const Prototypes& prototypes, const Rule& rule, bool) const {
  const Kernels& kernels = data_.kernels();
  const Index k = prototypes.size();
  const auto weigh = [&](const Tile& tile, Cursor& cursor, const RunningSums& sums) {
    const int count = tile.count;
    const TileGuide guide(data_, tile, k);
    TileRow* g = cursor.costs(tile, prototypes, is_absolute(rule));
    TileRow *pulls = cursor.spare_area.take(k + 1), &weight = pulls[k];
    weight = *tile.weight;
    if (guide.members) {
      for (Index j = 0; j < k; ++j) {
        kernels.multiply(guide.members[j], weight, count, pulls[j]);
        kernels.add_totals(pulls + j, 1, count, sums.shares + j);
        kernels.affine(pulls[j], boosts[j], 0, count, pulls[j]);
        kernels.add_moments(g + j, 1, pulls + j, 1, count, &sums.objective);
      }
      kernels.multiply(weight, guide.unlabelled(), count, weight);
    }
    guide.apply_priors(rule, g);
    sums.objective += to_weights(kernels, rule, g, k, weight, count, sums.shares);
    guide.scale_weights(g);
    for (Index j = 0; j < k; ++j) {
      if (is_held[j]) kernels.fill(0, count, g[j]);
      if (guide.members) kernels.add_scaled(g[j], 1, pulls[j], count, g[j]);
    }
    if (is_absolute(rule)) cursor.scale_up_partial(tile, g, k);
    return g;
  };
  return data_.sums_with(prototypes, weigh);
}

double GuidedData::change(const Prototypes& before, const Prototypes& after, const Rule& rule,
                          double enough, Index& witness) const {
  // Until the plain memberships settle, one tile of them shows that it is too soon to stop.
  const double plain = data_.change(before, after, rule, enough, witness);
  if (plain >= enough || !data_.points().priors) return plain;
  const Kernels& kernels = data_.kernels();
  const Index k = before.size(), n_blocks = data_.n_blocks(2 * k);
  std::vector<double> largest(n_blocks);
  data_.for_each_tile(k, n_blocks, [&](Index block, const Tile& tile, Cursor& cursor) {
    const TileGuide guide(data_, tile, k);
    TileRow* old_rows = cursor.costs(tile, before, is_absolute(rule));
    TileRow* new_rows = cursor.costs(tile, after, is_absolute(rule), cursor.spare_area);
    for (TileRow* rows : {old_rows, new_rows}) guide.apply_priors(rule, rows), guide.pin(rows);
    to_memberships(kernels, rule, old_rows, k, tile.count);
    const Index n_rows = to_memberships(kernels, rule, new_rows, k, tile.count);
    largest[block] = std::max(largest[block], kernels.largest_change(old_rows, new_rows, n_rows,
                                                                     *tile.weight, tile.count));
  });
  return *std::max_element(largest.begin(), largest.end());
}

}  // namespace softroot::fuzzy
