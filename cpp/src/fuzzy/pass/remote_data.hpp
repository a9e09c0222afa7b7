// Passes over data that lies elsewhere, as requests to a Source.
#pragma once

#include "fuzzy/data/cell_tree.hpp"
#include "fuzzy/data/sampling.hpp"
#include "fuzzy/pass/pass_source.hpp"

namespace softroot::fuzzy {

class RemoteData final : public PassSource {
 public:
  RemoteData(Source& source, const FuzzyModel& model, const Traits& traits, const Frame& frame,
             Executor& executor);

  // Rows of the source that are held here. Their change is a lower bound on that of all, which
  // saves asking until the fit has nearly settled.
  void use_witnesses(const PassSource& witnesses) { witnesses_ = &witnesses; }

  const Geometry& geometry() const override { return *geometry_; }
  Sums sums(const Prototypes& prototypes, const Rule& rule, bool with_spreads) const override;
  double change(const Prototypes& before, const Prototypes& after, const Rule& rule, double enough,
                Index& witness) const override;

  // As for TiledData.
  OwnedPoints sample(const Prototypes& central, SamplingRates rates) const;
  std::vector<double> sum_cells(const State& basis, const CellTree& tree) const;

 private:
  Request request(Task task, const Prototypes& prototypes, const Rule& rule) const;
  Tally ask(const Request& request) const;
  std::vector<double> ask_for_sums(const Request& request, Index size) const;

  Source& source_;
  Executor& executor_;
  Points no_points_;
  GeometryPointer geometry_;
  const PassSource* witnesses_ = nullptr;
};

}  // namespace softroot::fuzzy
