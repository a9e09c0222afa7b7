// The two ends of a Source: Rows that send requests, and answer() for a block.
#pragma once

#include "fuzzy/rows.hpp"

namespace softroot::fuzzy {

Tally answer(const Request& request, const Points& block, Executor& executor);

class RemoteRows final : public Rows {
 public:
  RemoteRows(Source& source, const FuzzyModel& model, const Frame& frame, Executor& executor);

  // Rows of the source that are held here. Their change is a lower bound on that of all, which
  // saves asking until the fit has nearly settled.
  void use_witnesses(const Rows& witnesses) { witnesses_ = &witnesses; }

  const Geometry& geometry() const override { return *geometry_; }
  Sums sums(const Prototypes& prototypes, const Rule& rule, bool with_spreads) const override;
  double change(const Prototypes& before, const Prototypes& after, const Rule& rule, double enough,
                Index& witness) const override;
  OwnedPoints sample(const Prototypes& central, SamplingRates rates) const override;

 private:
  Request request(Task task, const Prototypes& prototypes, const Rule& rule) const;
  Tally ask(const Request& request) const;

  Source& source_;
  Executor& executor_;
  Points no_points_;
  GeometryPointer geometry_;
  const Rows* witnesses_ = nullptr;
};

}  // namespace softroot::fuzzy
