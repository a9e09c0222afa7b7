#include "fuzzy/spatial/blend.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "fuzzy/geometries/catalog.hpp"
#include "runtime/checks.hpp"
#include "runtime/memory.hpp"

namespace softroot::fuzzy::spatial {
namespace {

// Consecutive points and their neighbours, as arrays that run along the points. Every point has
// the same number of slots, and an unused one holds NaN.
template <class Real>
struct Patch {
  Index count = 0;
  const Real* own = nullptr;
  Index channel_stride = 0;
  std::vector<Index> offsets;  // Of each slot's values, from the points' own.
  const Real* weights = nullptr;
  Index weight_stride = 0;

  Index n_slots() const { return static_cast<Index>(offsets.size()); }
  const Real* values(Index f) const { return own + f * channel_stride; }
};

template <class Real, class Body>
void for_each_grid_patch(const Neighborhood& neighborhood, const Block& block, const Body& body) {
  const Pixels& pixels = neighborhood.pixels;
  const Box box = neighborhood.with_halo(block.box);
  Patch<Real> patch;
  patch.channel_stride = size_of(box);
  patch.offsets = neighborhood.offsets_in(box);
  patch.weight_stride = std::min(Span::kLongest, block.box.length(2));
  const Index n_values = size_of(box) * pixels.n_channels();
  const Scratch memory((n_values + patch.n_slots() * patch.weight_stride) * sizeof(Real));
  Real *values = memory.data<Real>(), *weights = values + n_values;
  for (Index f = 0; f < pixels.n_channels(); ++f) pixels.read(box, f, values + f * size_of(box));
  patch.weights = weights;
  for (const Neighbor& neighbor : neighborhood.stencil) {
    weights = std::fill_n(weights, patch.weight_stride, static_cast<Real>(neighbor.weight));
  }
  for (const Span& span : block) {
    patch.count = span.count;
    patch.own = values + offset_in(box, pixels.place_of(span.pixel));
    body(patch, span.point);
  }
}

template <class Real, class Body>
void for_each_graph_patch(const Neighborhood& neighborhood, const Block& block, const Body& body) {
  // Few enough that a hub does not give many other points its number of slots.
  constexpr Index kMostCells = 4096;
  const Pixels& pixels = neighborhood.pixels;
  const std::int64_t* starts = pixels.image.neighbors.row_starts;
  const Index d = pixels.n_channels();
  std::vector<Real> values, weights;
  std::vector<Index> rows;
  std::vector<Neighbor> neighbors;
  Patch<Real> patch;
  for (const Span& span : block) {
    for (Index done = 0; done < span.count; done += patch.count) {
      const Index first = span.pixel + done;
      Index count = 0, room = 0;
      for (; done + count < span.count; ++count) {
        const Index wider =
            std::max<Index>(room, starts[first + count + 1] - starts[first + count] + 1);
        if (count > 0 && (count + 1) * wider * d > std::max(kMostCells, 64 * d)) break;
        room = wider;
      }
      patch.count = patch.weight_stride = count;
      patch.channel_stride = (room + 1) * count;
      rows.assign(patch.channel_stride, -1);
      weights.assign(room * count, 0);
      patch.offsets.clear();
      for (Index i = 0; i < count; ++i) {
        rows[i] = first + i;
        neighborhood.find({0, 0, first + i}, neighbors);
        Index slot = 0;
        for (const auto& [place, weight] : neighbors) {
          weights[slot * count + i] = static_cast<Real>(weight);
          if (++slot > patch.n_slots()) patch.offsets.push_back(slot * count);
          rows[slot * count + i] = place[2];
        }
      }
      values.resize(d * rows.size());
      pixels.read_rows(rows, values.data());
      patch.own = values.data();
      patch.weights = weights.data();
      body(patch, span.point + done);
    }
  }
}

// Calls exchange(a, b), with a < b, for the comparisons of Batcher's merge-exchange sort.
template <class Exchange>
void sorting_network(Index n, const Exchange& exchange) {
  Index top = 1;
  while (2 * top < n) top *= 2;
  for (Index p = top; p > 0; p /= 2) {
    for (Index q = top, r = 0, gap = p; gap > 0; gap = q - p, q /= 2, r = p) {
      for (Index a = 0; a + gap < n; ++a) {
        if ((a & p) == r) exchange(a, a + gap);
      }
    }
  }
}

// Works on differences from the points' own values, which keeps a large offset out of the sums.
template <class Real>
class Mixer {
 public:
  Mixer(const MetricMap& metric, Index d, SpatialMethod method, double alpha)
      : metric_(metric),
        d_(d),
        method_(method),
        share_(alpha / (1 + alpha)),
        own_share_(1 / (1 + alpha)),
        rows_(3 * d * Span::kLongest * sizeof(Real)) {}

  void mix(const Patch<Real>& patch, const Signal& out, Index first) {
    const Index n = patch.count;
    for (Index f = 0; f < d_; ++f) {
      method_ == SpatialMethod::median ? find_median(patch, f) : find_mean(patch, f);
      Array::Map(out.channel<Real>(f) + first, n) =
          Array::Map(patch.values(f), n) + static_cast<Real>(share_) * Array::Map(shift(f), n);
    }
    if (!out.points.heights) return;
    std::fill_n(squares_, n, 0);
    add_squares(shift(0), share_ * own_share_, n);
    if (method_ == SpatialMethod::fcm_s) add_spread(patch);
    Array::Map(out.channel<Real>(d_) + first, n) =
        (Eigen::ArrayXd::Map(squares_, n).sqrt() * metric_.unit).cast<Real>();
  }

 private:
  using Array = Eigen::Array<Real, Eigen::Dynamic, 1>;
  static constexpr Real kTiny = std::numeric_limits<Real>::min();

  // From each point to its neighbours' mean or median; 0 if it has none.
  Real* shift(Index f) const { return rows_.data<Real>() + f * Span::kLongest; }
  Real* total_weight(Index f) const { return shift(d_ + f); }
  Real* deviation(Index f) const { return shift(2 * d_ + f); }

  void find_mean(const Patch<Real>& patch, Index f) const {
    const Index n = patch.count;
    Real* __restrict sum = shift(f);
    Real* __restrict total = total_weight(f);
    std::fill_n(sum, n, 0);
    std::fill_n(total, n, 0);
    const Real* own = patch.values(f);
    for (Index s = 0; s < patch.n_slots(); ++s) {
      const Real *other = own + patch.offsets[s],
                 *weights = patch.weights + s * patch.weight_stride;
      for (Index i = 0; i < n; ++i) {
        const Real weight = weights[i], term = weight * (other[i] - own[i]);
        sum[i] += term == term ? term : 0;
        total[i] += term == term ? weight : 0;
      }
    }
    Array::Map(sum, n) /= Array::Map(total, n).max(kTiny);
  }

  void find_median(const Patch<Real>& patch, Index f) {
    const Index n = patch.count, n_slots = patch.n_slots();
    sorted_.resize(std::max<std::size_t>(sorted_.size(), n_slots * n));
    Real* __restrict present = total_weight(f);
    std::fill_n(present, n, 0);
    const Real* own = patch.values(f);
    for (Index s = 0; s < n_slots; ++s) {
      const Real* other = own + patch.offsets[s];
      Real* __restrict row = &sorted_[s * n];
      for (Index i = 0; i < n; ++i) {
        const Real step = other[i] - own[i];
        row[i] = step == step ? step : std::numeric_limits<Real>::infinity();
        present[i] += step == step ? Real{1} : Real{0};
      }
    }
    sorting_network(n_slots, [&](Index a, Index b) {
      Real* __restrict low = &sorted_[a * n];
      Real* __restrict high = &sorted_[b * n];
      for (Index i = 0; i < n; ++i) {
        const Real x = low[i], y = high[i];
        low[i] = x < y ? x : y;
        high[i] = x > y ? x : y;
      }
    });
    Real* median = shift(f);
    for (Index i = 0; i < n; ++i) {
      const auto m = static_cast<Index>(present[i]);
      median[i] = m ? (sorted_[(m - 1) / 2 * n + i] + sorted_[m / 2 * n + i]) / 2 : 0;
    }
  }

  // The neighbours' mean cost exceeds the cost of their mean by their variance.
  void add_spread(const Patch<Real>& patch) {
    const Index n = patch.count;
    for (Index f = 0; f < d_; ++f) {
      Array::Map(total_weight(f), n) = Array::Map(total_weight(f), n).max(kTiny).rsqrt();
    }
    for (Index s = 0; s < patch.n_slots(); ++s) {
      for (Index f = 0; f < d_; ++f) {
        const Real *own = patch.values(f), *other = own + patch.offsets[s];
        const Real *mean = shift(f), *scale = total_weight(f);
        Real* __restrict out = deviation(f);
        for (Index i = 0; i < n; ++i) {
          const Real step = (other[i] - own[i] - mean[i]) * scale[i];
          out[i] = step == step ? step : 0;
        }
      }
      add_squares(deviation(0), share_, n, patch.weights + s * patch.weight_stride);
    }
  }

  // Adds the squared lengths of differences, given as a row for each channel.
  void add_squares(const Real* rows, double factor, Index n, const Real* weights = nullptr) {
    const auto row = [&](Index f) {
      return Array::Map(rows + f * Span::kLongest, n).template cast<double>();
    };
    auto squares = Eigen::ArrayXd::Map(squares_, n);
    const auto add = [&](const auto& lengths) {
      if (weights) {
        squares += factor * lengths.square() * Array::Map(weights, n).template cast<double>();
      } else {
        squares += factor * lengths.square();
      }
    };
    for (Index f = 0; f < metric_.factors.size(); ++f) add(row(f) * metric_.factors[f]);
    for (Index r = 0; r < metric_.whitening.rows(); ++r) {
      auto lengths = Eigen::ArrayXd::Map(lengths_, n).setZero();
      for (Index f = 0; f < d_; ++f) {
        if (const double c = metric_.whitening(r, f); c != 0) lengths += c * row(f);
      }
      add(lengths);
    }
  }

  const MetricMap& metric_;
  Index d_;
  SpatialMethod method_;
  double share_, own_share_;
  Buffer rows_;
  std::vector<Real> sorted_;
  double squares_[Span::kLongest], lengths_[Span::kLongest];
};

}  // namespace

MetricMap::MetricMap(const Pixels& pixels, const FuzzyModel& model) {
  if (!model.whitening.empty()) {
    whitening = as_eigen(model.whitening);
  } else if (!model.feature_factors.empty()) {
    factors = as_eigen(model.feature_factors);
  } else {
    std::vector<double> values(pixels.n_channels());
    double largest = 0;
    for (const Index pixel : pixels.sample(256)) {
      pixels.read_one(pixels.place_of(pixel), values.data());
      for (const double value : values) largest = std::max(largest, std::abs(value));
    }
    if (largest > 0) unit = std::ldexp(1.0, std::clamp(std::ilogb(largest), -1000, 1000));
    factors.setConstant(pixels.n_channels(), 1 / unit);
  }
}

Signal::Signal(const Pixels& pixels, Index n, bool with_heights, Floats room, Index room_size)
    : data_(room.data) {
  const Index d = pixels.n_channels(), stride = (n + 15) / 16 * 16;
  with_precision(pixels.single_precision(), [&](auto real) {
    using Real = decltype(real);
    const Index size = (d + with_heights) * stride;
    if (!room || room.dtype != dtype_of<Real>() || room_size < size) {
      memory_ = Buffer(size * sizeof(Real) + kStripBytes);
      data_ = memory_.data();
    }
    points.dense = MatrixView(static_cast<const Real*>(data_), n, d, 1, stride);
    if (with_heights) points.heights = MatrixView(channel<Real>(d), n);
  });
  // It is laid out as tiles are, so a second copy would gain little.
  points.stream = n * d > 100'000;

  const Image& image = pixels.image;
  const Index n_priors = image.priors ? image.priors.channels : 0;
  const Index width = bool(image.weights) + bool(image.known_labels) + n_priors;
  if (width == 0) return;
  annotations_ = Buffer(n * width * sizeof(double) + kStripBytes);
  const double* next = annotations_.data<double>();
  if (image.weights) points.weights = MatrixView(std::exchange(next, next + n), n);
  if (image.known_labels) points.known_labels = MatrixView(std::exchange(next, next + n), n);
  if (image.priors) points.priors = MatrixView(next, n, n_priors, 1, n);
}

void Signal::annotate(const Pixels& pixels, const Span& span, Index point) const {
  double* column = annotations_.data<double>();
  for (const GridView* grid :
       {&pixels.image.weights, &pixels.image.known_labels, &pixels.image.priors}) {
    for (Index f = 0; *grid && f < grid->channels; ++f, column += points.rows()) {
      pixels.read_from(*grid, span, f, column + point);
    }
  }
}

Blender::Blender(const Neighborhood& neighborhood, const FuzzyModel& model, SpatialMethod method,
                 double alpha)
    : neighborhood_(neighborhood),
      pixels_(neighborhood.pixels),
      metric_(pixels_, model),
      method_(method),
      alpha_(alpha),
      with_heights_(alpha > 0 && has_heights(traits_of(model))) {}

Signal Blender::blend(const Block& block) const {
  Signal signal(pixels_, block.n_points(), with_heights_);
  write(block, signal, block.first->point);
  return signal;
}

Signal Blender::blend_all(Executor& executor, Floats room, Index room_size) const {
  const Index n = pixels_.n_points(), n_blocks = static_cast<Index>(pixels_.blocks.size());
  require_memory((pixels_.single_precision() ? 4.0 : 8.0) * n * (pixels_.n_channels() + 1),
                 text("A working copy of ", n, " pixels"),
                 "Fit a part of the image, and predict the rest.");
  Signal signal(pixels_, n, with_heights_, room, room_size);
  executor.begin_stage("neighbours", n_blocks);
  executor.for_each(n_blocks, [&](Index block, int) {
    write(pixels_.blocks[block], signal, 0);
    executor.advance();
  });
  return signal;
}

// `first` is the point that `out` starts with.
void Blender::write(const Block& block, const Signal& out, Index first) const {
  const Index d = pixels_.n_channels();
  for (const Span& span : block) out.annotate(pixels_, span, span.point - first);
  with_precision(pixels_.single_precision(), [&](auto real) {
    using Real = decltype(real);
    if (alpha_ == 0) {
      for (const Span& span : block) {
        const Place start = pixels_.place_of(span.pixel);
        for (Index f = 0; f < d; ++f) {
          pixels_.read(start, span.count, f, out.channel<Real>(f) + (span.point - first));
        }
      }
      return;
    }
    Mixer<Real> mixer(metric_, d, method_, alpha_);
    const auto mix = [&](const Patch<Real>& patch, Index point) {
      mixer.mix(patch, out, point - first);
    };
    if (neighborhood_.is_graph()) {
      for_each_graph_patch<Real>(neighborhood_, block, mix);
    } else {
      for_each_grid_patch<Real>(neighborhood_, block, mix);
    }
  });
}

}  // namespace softroot::fuzzy::spatial
