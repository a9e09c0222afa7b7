#include "threeway/rootclus/consensus.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "threeway/rootclus/chance.hpp"

namespace softroot::threeway {
namespace {

constexpr double kMajority = 0.5;

// An object belongs with a root when its similarity to it lies this far along the way from an
// average pair's to that of the root's own pairs. It is a little past halfway, because many more
// objects could stray into a root than out of it.
constexpr double kBelonging = 0.55;

// In nats, summed over the roots. Random sortings and ratings reach this in about one data set in a
// hundred. It shows that something is shared, and each root then need only be unexpected.
constexpr double kEvidenceOfSharing = 6;

// Odds of twenty to one, in nats.
constexpr double kStrongEvidence = 3;

// A share of the subjects, or their concordance, is clearly above chance when it is this far above.
constexpr double kStandardErrors = 3;

// In residual variances for each nat of choice. The integrated classification likelihood charges 2,
// as if every choice were certain. Planted roots are recovered alike from 1 to 1.5, worse above 2.
constexpr double kChoiceCharge = 1.5;

// Sortings are full of exact ties, which rounding must not decide. In standard units.
constexpr double kTie = 1e-9;

// Objects settle in a round or two; the limit only ends a cycle.
constexpr Index kMostRounds = 10;

// Corrected for the weights and constants that were fitted.
double residual_variance(const State& fit) {
  const Similarities& data = fit.problem().data;
  const double n_clusters = fit.problem().n_clusters;
  const double n_weights = data.n_subjects * (n_clusters + 1) + n_clusters;
  return std::max(fit.error(), 0.0) / std::max(data.pairs - n_weights, 1.0);
}

// Whether root j's pairs stand out from the rest of their clusters by more than noise would give.
bool has_real_weight(const State& fit, Index j) {
  const Similarities& data = fit.problem().data;
  double contrast = 0;
  for (Index h = 0; h < data.n_subjects; ++h) {
    const double pairs = fit.root_groups(h).pairs(j);
    if (pairs > 0) contrast += pairs * (1 - pairs / fit.subjects[h].groups().pairs(j));
  }
  const double gain = fit.root_weight(j) * fit.root_weight(j) * contrast;
  // Leaving out the least similar of all objects gives a root some weight by chance.
  const double needed = kStrongEvidence + std::log(data.n_objects);
  return gain > 2 * residual_variance(fit) * needed + data.tolerance;
}

struct Candidate {
  Members members;
  Index fitted = kNone;  // The root of the least-squares fit that it grew from, if any.
  // A real weight tells members from objects on which the subjects merely happen to agree, so
  // agreement adds nobody to such a root.
  bool closed = false;
  double evidence = 0;
};

class Consensus {
 public:
  Consensus(const Problem& problem, const Cooccurrence& cooccurrence, const State* fit)
      : problem_(problem), pairs_(cooccurrence), fit_(fit), n_objects_(problem.data.n_objects) {
    if (!fit) return;
    const std::vector<Members> roots = members_of(fit->roots(), problem.n_clusters);
    for (Index j = 0; j < problem.n_clusters; ++j) {
      if (roots[j].size() > 1) candidates_.push_back({roots[j], j, has_real_weight(*fit, j)});
    }
  }

  Labels roots() {
    screen();
    link();
    screen();
    for (Index round = 0; round < kMostRounds && reassign(); ++round) continue;
    screen();
    if (!is_anything_shared()) candidates_.clear();
    return labels();
  }

 private:
  // The roots' own evidence shows agreement on a few objects, and concordance a little on many.
  bool is_anything_shared() const {
    double evidence = 0;
    for (const Candidate& root : candidates_) evidence += root.evidence;
    return evidence > kEvidenceOfSharing ||
           concordance(problem_.data, problem_.executor) > kStandardErrors + kTie;
  }

  Labels labels() const {
    Labels labels(n_objects_, kNone);
    for (std::size_t j = 0; j < candidates_.size(); ++j) {
      for (const Index i : candidates_[j].members) labels[i] = j;
    }
    return labels;
  }

  static bool may_merge(const Candidate& a, const Candidate& b) {
    return !a.closed && !b.closed && (a.fitted == kNone || b.fitted == kNone);
  }

  // Average linkage, for as long as most subjects have the two sides together.
  void link() {
    const Labels taken = labels();
    for (Index i = 0; i < n_objects_; ++i) {
      if (taken[i] == kNone) candidates_.push_back({{i}});
    }
    const auto size = static_cast<Index>(candidates_.size());
    std::vector<Tally> links(size * size);  // A candidate's own pairs are on the diagonal.
    for (Index a = 0; a < size; ++a) {
      links[a * size + a] = pairs_.within(candidates_[a].members);
      for (Index b = 0; b < size; ++b) {
        if (b == a) continue;
        links[a * size + b] = pairs_.between(candidates_[a].members, candidates_[b].members);
      }
    }
    std::vector<Index> live(size);
    std::iota(live.begin(), live.end(), 0);
    while (true) {
      problem_.executor.checkpoint();
      Index into = kNone, from = kNone;
      double closest = 0;
      for (const Index a : live) {
        for (const Index b : live) {
          if (b >= a) break;
          const Tally& across = links[a * size + b];
          if (across.together <= kMajority * across.judged) continue;
          // fmax skips the NaN of a single object.
          const double inside = std::fmax(links[a * size + a].level(), links[b * size + b].level());
          if (across.level() <= std::fmax(closest + kTie, kBelonging * inside)) continue;
          if (!may_merge(candidates_[a], candidates_[b])) continue;
          closest = across.level();
          into = b;
          from = a;
        }
      }
      if (into == kNone) return;
      live.erase(std::find(live.begin(), live.end(), from));
      (links[into * size + into] += links[from * size + from]) += links[into * size + from];
      for (const Index c : live) {
        if (c != into) links[c * size + into] = links[into * size + c] += links[from * size + c];
      }
      Candidate &kept = candidates_[into], &absorbed = candidates_[from];
      kept.members.insert(kept.members.end(), absorbed.members.begin(), absorbed.members.end());
      kept.fitted = std::max(kept.fitted, absorbed.fitted);
      absorbed.members.clear();
    }
  }

  // How far along the way from an average pair to a root's own an object must be, to belong. With
  // few subjects two accounts of it compete: it is with the root as often as members are with
  // theirs, or as often as chance has it. `rooted` holds all roots' pairs, and `n_loose` counts the
  // other objects in no root.
  double way_needed(const Tally& link, double size, const Tally& rooted, Index n_loose) const {
    const double n_subjects = link.judged / size;
    // Half a dissent keeps the odds finite where members are unanimous.
    const double placings = n_subjects * (n_objects_ - n_loose);
    const double member = (rooted.share() * placings + 0.5) / (placings + 1);
    const double chance = pairs_.overall().share();
    if (!(member > chance)) return kBelonging;
    // In nats: what one subject says for membership by joining them, and against by not.
    const double pro = std::log(member / chance), contra = std::log((1 - chance) / (1 - member));
    double way = kBelonging;
    if (link.share() < chance + kStandardErrors * std::sqrt(chance * (1 - chance) / n_subjects)) {
      way = std::max(way, (contra / (pro + contra) - chance) / (member - chance));
    }
    // Where hardly any object is loose, this one is unlikely to be. The reverse does not hold,
    // since the loose ones include members that are yet to join.
    const double prior = std::max(std::log(size / (n_loose + 1)), 0.0);
    return way - prior / (n_subjects * (pro + contra) * (member - chance));
  }

  // Linkage never undoes a merge. So each object that least squares did not place now goes to the
  // closest root that it belongs with, or to none. Says whether any moved.
  bool reassign() {
    const Labels before = labels();
    std::vector<Tally> inside;
    for (const Candidate& root : candidates_) inside.push_back(pairs_.within(root.members));
    for (Index i = 0; i < n_objects_; ++i) {
      problem_.executor.checkpoint();
      if (const Index own = before[i]; own != kNone) {
        Candidate& root = candidates_[own];
        const bool is_fitted = root.fitted != kNone && fit_->roots()[i] == root.fitted;
        if (is_fitted || root.members.size() == 2) continue;
        root.members.erase(std::find(root.members.begin(), root.members.end(), i));
        inside[own] = pairs_.within(root.members);
      }
      Tally rooted;
      Index n_loose = n_objects_ - 1;
      for (std::size_t j = 0; j < candidates_.size(); ++j) {
        rooted += inside[j];
        n_loose -= candidates_[j].members.size();
      }
      Index best = kNone;
      double closest = 0;
      for (std::size_t j = 0; j < candidates_.size(); ++j) {
        if (candidates_[j].closed) continue;
        const Members& members = candidates_[j].members;
        const Tally link = pairs_.between(i, members);
        const double needed = way_needed(link, members.size(), rooted, n_loose) * inside[j].level();
        if (!(link.level() > std::max(closest, needed) + kTie)) continue;
        closest = link.level();
        best = j;
      }
      if (best == kNone) continue;
      inside[best] += pairs_.between(i, candidates_[best].members);
      candidates_[best].members.push_back(i);
    }
    return labels() != before;
  }

  // Whether most subjects have the typical pair together, be that the mean or the median.
  bool has_majority(const Members& members) const {
    Index balance = 0;
    for (const Index i : members) {
      for (const Index l : members) {
        const Tally& pair = pairs_.pair(i, l);
        if (pair.judged > 0) balance += pair.share() > kMajority ? 1 : -1;
      }
    }
    return balance > 0 && pairs_.within(members).share() > kMajority;
  }

  // Drops the members with least agreement until the rest have a majority.
  void trim(Members& members) const {
    while (members.size() > 1 && !has_majority(members)) {
      problem_.executor.checkpoint();
      std::vector<double> shares;
      for (const Index i : members) {
        shares.push_back(std::fmax(pairs_.between(i, members).share(), 0));
      }
      const auto weakest = std::min_element(shares.begin(), shares.end()) - shares.begin();
      members.erase(members.begin() + weakest);
    }
  }

  double evidence_for(const Members& members) const {
    // One subject has nobody to agree with, by chance or otherwise.
    if (problem_.data.n_subjects == 1) return kEvidenceOfSharing + pairs_.worth(members);
    return evidence_against_chance(problem_.data, members, problem_.executor);
  }

  // Frees a cluster by uniting the closest two roots that have a majority as one, if there are any.
  // Each must be evident on its own: a doubtful one is better dropped.
  bool unite_closest() {
    Index into = kNone, from = kNone;
    double closest = 0;
    Members united;
    for (std::size_t a = 0; a < candidates_.size(); ++a) {
      problem_.executor.checkpoint();
      const Members& first = candidates_[a].members;
      for (std::size_t b = 0; b < a; ++b) {
        if (std::min(candidates_[a].evidence, candidates_[b].evidence) <= kEvidenceOfSharing)
          continue;
        const Members& second = candidates_[b].members;
        const Tally across = pairs_.between(first, second);
        if (!(across.level() > closest + kTie && across.share() > kMajority)) continue;
        Members both;
        std::merge(first.begin(), first.end(), second.begin(), second.end(),
                   std::back_inserter(both));
        if (!may_merge(candidates_[a], candidates_[b]) || !has_majority(both)) continue;
        closest = across.level();
        united = std::move(both);
        into = b;
        from = a;
      }
    }
    if (into == kNone) return false;
    const Index fitted = std::max(candidates_[into].fitted, candidates_[from].fitted);
    candidates_[into] = {united, fitted, false, evidence_for(united)};
    candidates_.erase(candidates_.begin() + from);
    return true;
  }

  // Keeps the candidates that have a majority, repay `penalty` and beat chance. If there are more
  // than clusters even after uniting, those of the fit come first, then those with most evidence.
  void screen() {
    // Spare clusters attract chance groups. Where roots show a weight, those are the ones without.
    const auto is_closed = [](const Candidate& root) { return root.closed; };
    const bool weights_show = std::count_if(candidates_.begin(), candidates_.end(), is_closed) > 1;
    std::vector<Candidate> kept;
    for (Candidate& candidate : candidates_) {
      std::sort(candidate.members.begin(), candidate.members.end());
      trim(candidate.members);
      if (candidate.members.size() < 2) continue;
      if (pairs_.worth(candidate.members) <= problem_.root_price) continue;
      candidate.evidence = evidence_for(candidate.members);
      const double needed = weights_show && !candidate.closed ? kStrongEvidence : 0;
      if (candidate.evidence > needed) kept.push_back(std::move(candidate));
    }
    candidates_ = std::move(kept);
    const auto room = static_cast<std::size_t>(problem_.n_clusters);
    while (candidates_.size() > room && unite_closest()) continue;
    std::stable_sort(candidates_.begin(), candidates_.end(), [](const auto& a, const auto& b) {
      return std::pair(a.fitted != kNone, a.evidence) > std::pair(b.fitted != kNone, b.evidence);
    });
    candidates_.resize(std::min(candidates_.size(), room));
  }

  const Problem& problem_;
  const Cooccurrence& pairs_;
  const State* fit_;
  Index n_objects_;
  std::vector<Candidate> candidates_;
};

}  // namespace

Labels consensus_roots(const Problem& problem, const Cooccurrence& cooccurrence, const State* fit) {
  return Consensus(problem, cooccurrence, fit).roots();
}

double price_of_free_choice(const State& free_fit) {
  const Problem& problem = free_fit.problem();
  return kChoiceCharge * problem.data.n_subjects * std::log(problem.n_clusters) *
         residual_variance(free_fit);
}

}  // namespace softroot::threeway
