#include "fuzzy/spatial/regions.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

#include "runtime/dtypes.hpp"

namespace softroot::fuzzy::spatial {
namespace {

// Who touches whom: pixels that share a face, or points of which either is the other's neighbour.
class Contacts {
 public:
  explicit Contacts(const Neighborhood& neighborhood) : pixels_(neighborhood.pixels) {
    if (!neighborhood.is_graph()) return;
    const Index n = pixels_.image.values.size();
    std::vector<Neighbor> neighbors;
    const auto for_each_link = [&](const auto& body) {
      for (Index row = 0; row < n; ++row) {
        neighborhood.find({0, 0, row}, neighbors);
        for (const Neighbor& other : neighbors)
          body(row, other.place[2]), body(other.place[2], row);
      }
    };
    starts_.resize(n + 1);
    for_each_link([&](Index from, Index) { ++starts_[from]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    links_.resize(starts_.back());
    for_each_link([&](Index from, Index to) { links_[--starts_[from]] = to; });
  }

  template <class Body>
  void for_each(Index pixel, const Body& body) const {
    if (!starts_.empty()) {
      for (Index at = starts_[pixel]; at < starts_[pixel + 1]; ++at) body(links_[at]);
      return;
    }
    const Place at = pixels_.place_of(pixel);
    Index step = 1;
    for (int axis = 2; axis >= 0; step *= pixels_.shape[axis--]) {
      if (at[axis] > 0) body(pixel - step);
      if (at[axis] + 1 < pixels_.shape[axis]) body(pixel + step);
    }
  }

 private:
  const Pixels& pixels_;
  std::vector<Index> starts_, links_;
};

// Disjoint sets, each of which also keeps its members in a ring.
class Patches {
 public:
  explicit Patches(Index n) : parents_(n, -1), next_(n) {
    std::iota(next_.begin(), next_.end(), 0);
  }

  bool is_root(Index pixel) const { return parents_[pixel] < 0; }
  Index size(Index root) const { return -parents_[root]; }

  Index root_of(Index pixel) const {
    while (!is_root(pixel)) pixel = parents_[pixel];
    return pixel;
  }

  void join(Index a, Index b) {
    if ((a = root_of(a)) == (b = root_of(b))) return;
    if (size(a) < size(b)) std::swap(a, b);
    parents_[a] += parents_[b];
    parents_[b] = a;
    std::swap(next_[a], next_[b]);
  }

  template <class Body>
  void for_each_member(Index root, const Body& body) const {
    Index pixel = root;
    do body(pixel);
    while ((pixel = next_[pixel]) != root);
  }

 private:
  std::vector<Index> parents_;  // Minus the size, at a root.
  std::vector<Index> next_;
};

// A prior of 0 rules a cluster out, unless all of the pixel's priors are 0.
void mark_ruled_out(const Pixels& pixels, Index pixel, std::vector<double>& priors,
                    std::vector<bool>& ruled_out) {
  const Index k = static_cast<Index>(priors.size());
  for (Index j = 0; j < k; ++j) pixels.read_from(pixels.image.priors, {0, pixel, 1}, j, &priors[j]);
  if (*std::max_element(priors.begin(), priors.end()) == 0) return;
  for (Index j = 0; j < k; ++j) {
    if (priors[j] == 0) ruled_out[j] = true;
  }
}

}  // namespace

void absorb_small_patches(const Neighborhood& neighborhood, Index least,
                          const MatrixView& memberships, std::int32_t* labels, Executor& executor) {
  const Pixels& pixels = neighborhood.pixels;
  const Index n = memberships.rows;
  const Contacts contacts(neighborhood);
  Patches patches(n);
  for (Index pixel = 0; pixel < n; ++pixel) {
    if (pixel % 65536 == 0) executor.checkpoint();
    if (labels[pixel] < 0) continue;
    contacts.for_each(pixel, [&](Index other) {
      if (other < pixel && labels[other] == labels[pixel]) patches.join(other, pixel);
    });
  }

  using Entry = std::pair<Index, Index>;  // A size and a root.
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  const auto enqueue = [&](Index root) {
    if (patches.size(root) < least) queue.emplace(patches.size(root), root);
  };
  for (Index pixel = 0; pixel < n; ++pixel) {
    if (labels[pixel] >= 0 && patches.is_root(pixel)) enqueue(pixel);
  }

  std::vector<Index> border;
  std::vector<double> belonging(memberships.cols), priors(memberships.cols);
  std::vector<bool> ruled_out;
  for (Index turn = 0; !queue.empty(); ++turn) {
    if (turn % 4096 == 0) executor.checkpoint();
    const Index size = queue.top().first, root = queue.top().second;
    queue.pop();
    if (!patches.is_root(root) || patches.size(root) != size) continue;
    border.clear();
    std::fill(belonging.begin(), belonging.end(), 0);
    ruled_out.assign(belonging.size(), false);
    double known = -1;
    patches.for_each_member(root, [&](Index pixel) {
      if (pixels.image.known_labels && known < 0) {
        pixels.read_from(pixels.image.known_labels, {0, pixel, 1}, 0, &known);
      }
      if (pixels.image.priors) mark_ruled_out(pixels, pixel, priors, ruled_out);
      for (Index j = 0; j < memberships.cols; ++j) belonging[j] += cell(memberships, pixel, j);
      contacts.for_each(pixel, [&](Index other) {
        if (labels[other] >= 0 && labels[other] != labels[root]) border.push_back(other);
      });
    });
    const auto is_barred = [&](Index other) -> bool { return ruled_out[labels[other]]; };
    border.erase(std::remove_if(border.begin(), border.end(), is_barred), border.end());
    if (border.empty() || known >= 0) continue;
    const std::int32_t label =
        labels[*std::max_element(border.begin(), border.end(), [&](Index a, Index b) {
          return belonging[labels[a]] < belonging[labels[b]];
        })];
    patches.for_each_member(root, [&](Index pixel) { labels[pixel] = label; });
    for (const Index other : border) {
      if (labels[other] == label) patches.join(other, root);
    }
    enqueue(patches.root_of(root));
  }
}

}  // namespace softroot::fuzzy::spatial
