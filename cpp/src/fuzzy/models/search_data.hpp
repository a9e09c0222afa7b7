#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fuzzy/models/fit.hpp"
#include "fuzzy/pass/remote_data.hpp"
#include "fuzzy/search/search.hpp"

namespace softroot::fuzzy {

// The rows of a fit, a sample of them to search on, and any nurseries: see Search.
class SearchData {
 public:
  SearchData(const Data& data, const ColumnStats& stats, const FitSpec& spec,
             const FuzzyModel& model, const Frame& frame, const FuzzyOptions& options,
             Executor& executor);

  const PassSource& rows() const {
    return remote_ ? static_cast<const PassSource&>(*remote_) : *local_;
  }
  const TiledData& sample() const { return sample_ ? *sample_ : *local_; }

  std::vector<Nursery> nurseries;

 private:
  std::optional<OwnedPoints> histogram_, sampled_;
  std::optional<RemoteData> remote_;
  std::unique_ptr<TiledData> local_, sample_;
  std::vector<std::unique_ptr<TiledData>> plain_tables_;
};

}  // namespace softroot::fuzzy
