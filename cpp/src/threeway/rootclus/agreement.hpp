// What the subjects have together, read from the data and not from a fit.
#pragma once

#include <vector>

#include "softroot/rootclus.hpp"
#include "threeway/rootclus/labels.hpp"
#include "threeway/similarities.hpp"

namespace softroot::threeway {

// Sums over some judgements of pairs.
struct Tally {
  double judged = 0;
  double together = 0;
  double similarity = 0;

  Tally& operator+=(const Tally& other) {
    judged += other.judged;
    together += other.together;
    similarity += other.similarity;
    return *this;
  }

  // Both are NaN without a judgement, and so fail every comparison.
  double share() const { return together / judged; }
  double level() const { return similarity / judged; }  // 0 is the subjects' average.
};

// A subject has a pair together when it is more similar than that subject's average pair. In a
// sorting these are just the pairs that share a pile.
class Cooccurrence {
 public:
  Cooccurrence(const Similarities& data, Executor& executor);

  // All subjects' judgements of a pair; none for an object with itself.
  const Tally& pair(Index i, Index l) const { return pairs_[i * data_.n_objects + l]; }
  Tally between(Index i, const Members& members) const;
  Tally between(const Members& some, const Members& others) const;
  Tally within(const Members& members) const;
  const Tally& overall() const { return overall_; }

  // The squared error that one similarity for all these pairs removes, if it is above average.
  double worth(const Members& members) const;

  RootAgreement agreement_with(const Labels& roots, Index n_clusters) const;

 private:
  Tally judgement(Index h, Index i, Index l) const;

  const Similarities& data_;
  Executor& executor_;
  std::vector<double> thresholds_;  // For each subject, in standard units.
  std::vector<Tally> pairs_;
  Tally overall_;
};

// Whether no subject uses more than two values, as in a sorting.
bool is_two_valued(const Similarities& data);

}  // namespace softroot::threeway
