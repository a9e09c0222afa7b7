// Gross outliers that would spoil a fit before any rule could discount them.
#pragma once

#include "fuzzy/data/column_stats.hpp"
#include "softroot/fuzzy.hpp"

namespace softroot::fuzzy {

// Borrows the data, and gives some of its rows a weight of 0. They are still assigned afterwards.
// A source, a sparse matrix or a partly labelled one is left as it is.
class Screening {
 public:
  Screening(const Data& data, const ColumnStats& stats, const FuzzyModel& model, bool auto_noise,
            const FuzzyOptions& options, Executor& executor);

  // Without rows that would take a cluster and cannot be one. With a noise cluster, those are at a
  // no-data value, or scattered so that a covariance could stretch over them. With none, they are
  // far rows too few to have a covariance.
  Data for_fit() const { return weighted_by(fit_weights_); }
  const ColumnStats& stats() const { return stats_; }
  // Without any far rows, if the model is meant to withstand them.
  Data for_moments() const { return weighted_by(moment_weights_); }
  // Of a row that was left out, though there is no noise cluster to show it.
  const Suspicion& suspicion() const { return suspicion_; }

 private:
  Data weighted_by(const std::vector<double>& weights) const;

  const Data& data_;
  ColumnStats stats_;
  std::vector<double> fit_weights_, moment_weights_;
  Suspicion suspicion_;
};

}  // namespace softroot::fuzzy
