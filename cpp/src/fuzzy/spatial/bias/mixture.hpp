// The logarithms of sampled pixels as that of a field plus one of a few classes, fitted by EM
// (after Van Leemput et al. 1999). The field's coefficients have a prior as wide as the data say.
#pragma once

#include <vector>

#include "fuzzy/pass/sums.hpp"
#include "runtime/executor.hpp"

namespace softroot::fuzzy::spatial {

struct LogSample {
  State logs;                // Pixels x channels; NaN where there is no positive value.
  State basis;               // Pixels x terms, without the constant. Each has a mean of 0.
  std::vector<int> degrees;  // Of the terms, rising.
};

class FieldMixture {
 public:
  // The field is 1 + basis x coefficients, which are terms x channels.
  FieldMixture(const LogSample& sample, State coefficients, Index k, Executor& executor);

  // A bold fit trusts all classes alike, and goes on for longer. It gets out of a poor start.
  enum class Care { cautious, bold };

  // Finds the classes anew, and then fits them together with the terms up to this degree.
  void refine(int degree, Care care = Care::cautious);

  const State& coefficients() const { return coefficients_; }
  // For choosing between fits. One whose field has absorbed the classes leaves them overlapping,
  // and is strong. So this is a pixel's log-likelihood in its likeliest class, less a charge.
  double merit() const;
  bool is_outlier(Index pixel) const { return shares_.row(pixel).sum() < 0.5; }
  // The pixels with the field divided out, in the units of the sample.
  RowMajor corrected() const;

 private:
  void divide_out(Index f);
  void start_classes();
  void update_shares();
  void update_classes();
  double update_field(Index f, Index n_terms, double outer_weight);

  const LogSample& sample_;
  Executor& executor_;
  Index k_;
  State coefficients_;
  Eigen::ArrayXXd observed_, field_, residuals_;  // Pixels x channels. Residuals are 0 in a gap.
  Eigen::ArrayXXd shares_;                        // Pixels x classes. Outliers have the rest.
  Eigen::ArrayXXd means_, variances_;             // Classes x channels.
  Eigen::ArrayXd prior_variances_;                // Of a linear term, for each channel.
  double log_likelihood_ = 0;
};

}  // namespace softroot::fuzzy::spatial
