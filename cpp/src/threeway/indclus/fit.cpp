#include <numeric>

#include "runtime/checks.hpp"
#include "runtime/memory.hpp"
#include "softroot/indclus.hpp"
#include "threeway/budgets.hpp"
#include "threeway/indclus/search.hpp"

namespace softroot {
namespace {

using namespace threeway;

struct Clusters {
  Memberships memberships;
  Descent descent;
};

void check_size(const Similarities& data, Index n_clusters, const Executor& executor) {
  const Index n_pairs = data.n_objects * (data.n_objects - 1) / 2;
  if (n_clusters < 1 || n_clusters > n_pairs) {
    refuse("n_clusters must be between 1 and the number of pairs of objects, ", n_pairs, ", got ",
           n_clusters, ".");
  }
  // Each thread holds three covers.
  const double cover = 16.0 * (data.n_subjects + 3) * n_clusters * (data.n_objects + n_clusters);
  require_memory(3 * cover * std::min(executor.n_threads(), 4),
                 text("INDCLUS with ", n_clusters, " clusters"),
                 "Use fewer clusters, subjects or threads.");
}

void check_memberships(const Memberships& memberships, const char* name, Index count) {
  if (static_cast<Index>(memberships.size()) != count) {
    refuse(name, " must have n_objects x n_clusters = ", count, " entries, got ",
           memberships.size(), ".");
  }
  for (const int member : memberships) require(member <= 1, name, member, "0 or 1");
}

Clusters search(const Similarities& data, const IndClusOptions& options, Executor& executor,
                ThreeWayReport& report) {
  const Index size = options.n_clusters;
  const bool given = !options.init_memberships.empty();
  if (given) check_memberships(options.init_memberships, "init", data.n_objects * size);

  const IndClusBudget budget(data, size);
  RunPlan plan = budget.runs;
  if (given && options.max_iter == 0) plan.most = 1;
  if (options.n_init) plan = {plan.wave, *options.n_init, {}};

  const auto run = [&](Random& random, Index) {
    Cover cover(data, size, executor);
    if (given) cover.assign(options.init_memberships);
    for (Index k = 0; k < size && !given; ++k) regrow(cover, k, random);
    if (options.max_iter > 0) anneal(cover, budget.n_trials, random);
    const double small = std::max(options.tol * data.variation, data.tolerance);
    Descent descent = alternate(cover, options.max_iter, small, random);
    return Clusters{cover.memberships(), std::move(descent)};
  };
  return best_of_runs<Clusters>(data, plan, seed_of(options.run), executor, report, run,
                                [](std::vector<Clusters>&) {});
}

// So that equal fits read alike: clusters come by mean weight and then by first object, and neither
// a cluster without weight nor an object without cells has members or memberships.
Memberships conventional(const Cover& cover) {
  const Similarities& data = cover.data();
  const Index size = cover.n_clusters();
  std::vector<std::pair<double, Memberships>> clusters(size);
  for (Index k = 0; k < size; ++k) {
    auto& [weight, members] = clusters[k];
    for (Index h = 0; h < data.n_subjects; ++h) weight += cover.weight(h, k);
    weight = std::round(weight * 1e9);
    for (Index i = 0; i < data.n_objects; ++i) {
      const auto judges = [&](const Matrix& matrix) { return matrix.judged[i]; };
      members.push_back(cover.holds(i, k) && weight > 0 &&
                        std::any_of(data.subjects.begin(), data.subjects.end(), judges));
    }
  }
  std::sort(clusters.rbegin(), clusters.rend());
  Memberships memberships;
  for (Index i = 0; i < data.n_objects; ++i) {
    for (const auto& cluster : clusters) memberships.push_back(cluster.second[i]);
  }
  return memberships;
}

Cover weighted(const Similarities& data, Index n_clusters, const Memberships& memberships,
               Executor& executor) {
  Cover cover(data, n_clusters, executor);
  cover.assign(memberships);
  cover.fit_weights();
  return cover;
}

IndClusModel model_of(const Cover& cover, Proximity proximity, bool diagonal) {
  const Similarities& data = cover.data();
  IndClusModel model{proximity,           diagonal, data.offset, cover.n_clusters(),
                     cover.memberships(), {},       {}};
  for (Index h = 0; h < data.n_subjects; ++h) {
    for (Index k = 0; k < cover.n_clusters(); ++k) {
      model.subject_weights.push_back(data.raw_weight(cover.weight(h, k)));
    }
    model.constants.push_back(data.raw_constant(h, cover.constant(h)));
  }
  return model;
}

}  // namespace

IndClusResult fit(ProximityView view, const IndClusOptions& options) {
  Executor executor(options.run);
  const Similarities data = checked_data(view, options, executor);
  const Index size = options.n_clusters;
  check_size(data, size, executor);

  IndClusResult result;
  const Memberships found = search(data, options, executor, result.report).memberships;
  const Cover cover =
      weighted(data, size, conventional(weighted(data, size, found, executor)), executor);
  result.model = model_of(cover, *options.proximity, options.diagonal);
  data.measure([&](Index h, Index i, Index l) { return cover.fitted(h, i, l); }, result.report,
               executor);
  return result;
}

IndClusModel predict(const IndClusModel& model, ProximityView view, const RunOptions& run) {
  Executor executor(run);
  Similarities data(view, model.proximity, model.diagonal, executor);
  data.offset = model.offset;
  check_size(data, model.n_clusters, executor);
  check_memberships(model.memberships, "memberships", data.n_objects * model.n_clusters);
  return model_of(weighted(data, model.n_clusters, model.memberships, executor), model.proximity,
                  model.diagonal);
}

}  // namespace softroot
