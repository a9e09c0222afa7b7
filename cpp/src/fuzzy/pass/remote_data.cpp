#include "fuzzy/pass/remote_data.hpp"

#include "runtime/checks.hpp"

namespace softroot::fuzzy {

RemoteData::RemoteData(Source& source, const FuzzyModel& model, const Traits& traits,
                       const Frame& frame, Executor& executor)
    : source_(source),
      executor_(executor),
      geometry_(traits.make({model, traits, frame, no_points_, executor})) {}

Request RemoteData::request(Task task, const Prototypes& prototypes, const Rule& rule) const {
  return {task, geometry_->model, geometry_->frame, rule, to_matrix(prototypes.state), {}, {}};
}

Tally RemoteData::ask(const Request& request) const {
  executor_.checkpoint();
  return source_.total(request);
}

std::vector<double> RemoteData::ask_for_sums(const Request& request, Index size) const {
  std::vector<double> sums = ask(request).sums;
  if (static_cast<Index>(sums.size()) != size) {
    refuse("The source returned ", sums.size(),
           " sums, which is not the merged answer of its blocks.");
  }
  return sums;
}

Sums RemoteData::sums(const Prototypes& prototypes, const Rule& rule, bool with_spreads) const {
  const Index k = prototypes.size();
  const Request pass = request(with_spreads ? Task::spreads : Task::sums, prototypes, rule);
  return {k, ask_for_sums(pass, RunningSums::size(k, geometry_->n_moments(k))), {}};
}

double RemoteData::change(const Prototypes& before, const Prototypes& after, const Rule& rule,
                          double enough, Index& witness) const {
  const double bound = witnesses_ ? witnesses_->change(before, after, rule, enough, witness) : 0;
  if (bound >= enough) return bound;
  Request comparison = request(Task::change, before, rule);
  comparison.other_state = to_matrix(after.state);
  comparison.numbers = {enough};
  return ask(comparison).maxima.at(0);
}

OwnedPoints RemoteData::sample(const Prototypes& central, SamplingRates rates) const {
  Request sampling = request(Task::sample, central, {});
  sampling.numbers = {rates.by_weight, rates.by_cost};
  return {source_.n_features(), ask(sampling).rows};
}

std::vector<double> RemoteData::sum_cells(const State& basis, const CellTree& tree) const {
  Request cells = request(Task::cells, {basis, {}, {}}, {});
  cells.numbers = tree.flattened();
  const Index width = basis.size() ? basis.rows() : geometry_->encoded_rows;
  return ask_for_sums(cells, tree.n_cells() * (width + 2));
}

}  // namespace softroot::fuzzy
