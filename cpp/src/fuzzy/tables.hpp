#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fuzzy/fit.hpp"
#include "fuzzy/remote.hpp"
#include "fuzzy/search.hpp"

namespace softroot::fuzzy {

// The rows of a fit, a sample of them to search on, and any nurseries: see Search.
class Tables {
 public:
  Tables(const Data& data, const Survey& survey, const Recipe& recipe, const FuzzyModel& model,
         const Frame& frame, const FuzzyOptions& options, Executor& executor);

  const Rows& rows() const { return remote_ ? static_cast<const Rows&>(*remote_) : *local_; }
  const Table& sample() const { return sample_ ? *sample_ : *local_; }

  std::vector<Nursery> nurseries;

 private:
  std::optional<OwnedPoints> histogram_, sampled_;
  std::optional<RemoteRows> remote_;
  std::unique_ptr<Table> local_, sample_;
  std::vector<std::unique_ptr<Table>> plain_tables_;
};

}  // namespace softroot::fuzzy
