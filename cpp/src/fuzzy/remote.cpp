#include "fuzzy/remote.hpp"

#include <algorithm>

#include "fuzzy/survey.hpp"
#include "fuzzy/table.hpp"
#include "fuzzy/whitening.hpp"
#include "runtime/checks.hpp"

namespace softroot {

void Tally::merge(const Tally& other) {
  sums.resize(std::max(sums.size(), other.sums.size()));
  for (std::size_t i = 0; i < other.sums.size(); ++i) sums[i] += other.sums[i];
  if (maxima.empty()) maxima = other.maxima;
  if (!other.maxima.empty() && other.maxima.size() != maxima.size()) {
    refuse("The blocks of a source must all have the same number of columns.");
  }
  for (std::size_t i = 0; i < other.maxima.size(); ++i)
    maxima[i] = std::max(maxima[i], other.maxima[i]);
  rows.insert(rows.end(), other.rows.begin(), other.rows.end());
}

Tally answer(const Request& request, const Points& block, const RunOptions& run) {
  if (block.sparse) refuse("The blocks of a source must be dense.");
  Executor executor(run);
  return fuzzy::answer(request, block, executor);
}

namespace fuzzy {

Tally answer(const Request& request, const Points& block, Executor& executor) {
  if (request.task == Task::survey) return survey(block, needs_of(request.model), executor);
  Tally tally;
  if (block.rows() == 0) return tally;
  if (block.cols() != static_cast<Index>(request.frame.origin.size())) {
    refuse("A block has ", block.cols(), " columns, but the fit has ", request.frame.origin.size(),
           ".");
  }
  if (request.task == Task::moments)
    return moments({request.model, request.frame, block, executor});

  const Table table(block, request.model, request.frame, executor);
  const Prototypes prototypes = table.geometry().prepare(as_eigen(request.state));
  if (request.task == Task::change) {
    Index witness = 0;
    const Prototypes after = table.geometry().prepare(as_eigen(request.other_state));
    tally.maxima = {table.change(prototypes, after, request.rule, request.numbers.at(0), witness)};
  } else if (request.task == Task::sample) {
    tally.rows =
        table.sample(prototypes, {request.numbers.at(0), request.numbers.at(1)}).flattened();
  } else {
    tally.sums = table.sums(prototypes, request.rule, request.task == Task::spreads).values;
  }
  return tally;
}

RemoteRows::RemoteRows(Source& source, const FuzzyModel& model, const Frame& frame,
                       Executor& executor)
    : source_(source),
      executor_(executor),
      geometry_(needs_of(model).make({model, frame, no_points_, executor})) {}

Request RemoteRows::request(Task task, const Prototypes& prototypes, const Rule& rule) const {
  return {task, geometry_->model, geometry_->frame, rule, to_matrix(prototypes.state), {}, {}};
}

Tally RemoteRows::ask(const Request& request) const {
  executor_.checkpoint();
  return source_.total(request);
}

Sums RemoteRows::sums(const Prototypes& prototypes, const Rule& rule, bool with_spreads) const {
  const Index k = prototypes.size();
  Sums sums{k, ask(request(with_spreads ? Task::spreads : Task::sums, prototypes, rule)).sums, {}};
  if (static_cast<Index>(sums.values.size()) != Sums::moments_at(k) + geometry_->n_moments(k)) {
    refuse("The source returned ", sums.values.size(),
           " sums, which is not the merged answer of its blocks.");
  }
  return sums;
}

double RemoteRows::change(const Prototypes& before, const Prototypes& after, const Rule& rule,
                          double enough, Index& witness) const {
  const double bound = witnesses_ ? witnesses_->change(before, after, rule, enough, witness) : 0;
  if (bound >= enough) return bound;
  Request comparison = request(Task::change, before, rule);
  comparison.other_state = to_matrix(after.state);
  comparison.numbers = {enough};
  return ask(comparison).maxima.at(0);
}

OwnedPoints RemoteRows::sample(const Prototypes& central, SamplingRates rates) const {
  Request sampling = request(Task::sample, central, {});
  sampling.numbers = {rates.by_weight, rates.by_cost};
  return {source_.n_features(), ask(sampling).rows};
}

}  // namespace fuzzy
}  // namespace softroot
