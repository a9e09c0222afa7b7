#include "threeway/rootclus/agreement.hpp"

#include <algorithm>
#include <limits>

namespace softroot::threeway {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// In standard units. A pair at exactly a subject's average must not be together by rounding.
constexpr double kAboveAverage = 1e-9;

// The mean over pairs of two objects, in standard units, and whether they differ at all.
std::pair<double, bool> average_pair(const Matrix& matrix) {
  double sum = 0, count = 0, first = 0;
  bool varies = false;
  matrix.for_each_cell([&](Index i, Index l, double value, double) {
    if (i == l) return;
    if (count++ == 0) first = value;
    varies |= value != first;
    sum += matrix.at(i, l);
  });
  return {sum / count, varies};
}

}  // namespace

Cooccurrence::Cooccurrence(const Similarities& data, Executor& executor)
    : data_(data), executor_(executor), pairs_(data.n_objects * data.n_objects) {
  double grand_mean = 0;
  for (const Matrix& matrix : data.subjects) {
    grand_mean += matrix.centre * (matrix.pairs / data.pairs);
  }
  for (const Matrix& matrix : data.subjects) {
    executor.checkpoint();
    // One pile for all, or a pile for each: only the other subjects' scale tells which it is.
    const auto [average, varies] = average_pair(matrix);
    thresholds_.push_back(kAboveAverage +
                          (varies ? average : (grand_mean - matrix.centre) * matrix.scale));
  }
  const Index n = data.n_objects;
  const auto tally_row = [&](Index i, int) {
    for (Index h = 0; h < data.n_subjects; ++h) {
      for (Index l = 0; l < i; ++l) pairs_[i * n + l] += judgement(h, i, l);
    }
    for (Index l = 0; l < i; ++l) pairs_[l * n + i] = pairs_[i * n + l];
  };
  executor.for_each(n, tally_row, data.worth_threads());
  for (const Tally& tally : pairs_) overall_ += tally;
}

Tally Cooccurrence::judgement(Index h, Index i, Index l) const {
  const double value = data_.subjects[h].at(i, l);
  if (std::isnan(value)) return {};
  return {1, static_cast<double>(value > thresholds_[h]), value};
}

Tally Cooccurrence::between(Index i, const Members& members) const {
  Tally tally;
  for (const Index l : members) tally += pair(i, l);
  return tally;
}

Tally Cooccurrence::between(const Members& some, const Members& others) const {
  Tally tally;
  for (const Index i : some) tally += between(i, others);
  return tally;
}

Tally Cooccurrence::within(const Members& members) const {
  Tally tally;
  for (std::size_t a = 0; a < members.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) tally += pair(members[a], members[b]);
  }
  return tally;
}

double Cooccurrence::worth(const Members& members) const {
  const Tally inside = within(members);
  return inside.similarity > 0 ? inside.similarity * inside.level() : 0;
}

RootAgreement Cooccurrence::agreement_with(const Labels& roots, Index n_clusters) const {
  const Index n = data_.n_objects;
  const std::vector<Members> members = members_of(roots, n_clusters);
  RootAgreement agreement;
  for (const Tally& tally : pairs_) agreement.cooccurrence.push_back(tally.share());
  for (const Members& root : members) agreement.root_support.push_back(within(root).share());

  agreement.leans_to = roots;
  agreement.object_agreement.assign(n, kNaN);
  for (Index i = 0; i < n; ++i) {
    double& best = agreement.object_agreement[i];
    for (Index j = 0; j < n_clusters; ++j) {
      const double share = between(i, members[j]).share();
      if (std::isnan(share) || share <= best || (roots[i] != kNone && roots[i] != j)) continue;
      best = share;
      if (share > 0) agreement.leans_to[i] = j;
    }
  }

  agreement.subject_support.resize(data_.n_subjects * n_clusters);
  agreement.subject_agreement.resize(data_.n_subjects);
  agreement.subject_separation.resize(data_.n_subjects);
  const auto tally_subject = [&](Index h, int) {
    std::vector<Tally> by_root(n_clusters);
    Tally inside, across;
    for (Index i = 0; i < n; ++i) {
      for (Index l = 0; l < i && roots[i] != kNone; ++l) {
        if (roots[l] != kNone)
          (roots[l] == roots[i] ? by_root[roots[i]] : across) += judgement(h, i, l);
      }
    }
    for (Index j = 0; j < n_clusters; ++j) {
      agreement.subject_support[h * n_clusters + j] = by_root[j].share();
      inside += by_root[j];
    }
    agreement.subject_agreement[h] = inside.share();
    agreement.subject_separation[h] = 1 - across.share();
  };
  executor_.for_each(data_.n_subjects, tally_subject, data_.worth_threads());
  return agreement;
}

bool is_two_valued(const Similarities& data) {
  return std::all_of(data.subjects.begin(), data.subjects.end(), [](const Matrix& matrix) {
    std::vector<double> seen;
    matrix.for_each_cell([&](Index, Index, double value, double) {
      if (seen.size() < 3 && !std::count(seen.begin(), seen.end(), value)) seen.push_back(value);
    });
    return seen.size() < 3;
  });
}

}  // namespace softroot::threeway
