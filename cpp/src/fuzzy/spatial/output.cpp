#include "fuzzy/spatial/output.hpp"

#include <algorithm>
#include <cmath>

namespace softroot::fuzzy::spatial {
namespace {

// Calls body(pointer), with the array as a pointer to its true type, if there is an array.
template <class Body>
void visit_floats(Floats floats, const Body& body) {
  if (!floats) return;
  with_precision(floats.dtype == Dtype::f32,
                 [&](auto real) { body(static_cast<decltype(real)*>(floats.data)); });
}

void blank(const SpatialDestination& out, Index first, Index end, Index k, Index d) {
  if (first == end) return;
  const auto fill = [&](Floats floats, Index width) {
    visit_floats(floats, [&](auto* to) { std::fill(to + first * width, to + end * width, NAN); });
  };
  fill(out.memberships, k);
  fill(out.noise_memberships, 1);
  fill(out.distances, k);
  fill(out.fractions, k);
  fill(out.bias_field, d);
  fill(out.corrected_image, d);
  if (out.labels) std::fill(out.labels + first, out.labels + end, -1);
}

void write_bias(const Pixels& pixels, const Span& span, const SpatialDestination& out) {
  const Index d = pixels.n_channels();
  const Place start = pixels.place_of(span.pixel);
  double values[Span::kLongest];
  for (Index f = 0; f < d; ++f) {
    const auto write = [&](auto* to) {
      for (Index i = 0; i < span.count; ++i) to[(span.pixel + i) * d + f] = values[i];
    };
    pixels.bias->along(start, span.count, f, values);
    visit_floats(out.bias_field, write);
    pixels.read(start, span.count, f, values);
    visit_floats(out.corrected_image, write);
  }
}

}  // namespace

Destination scattered(Destination out, const Span* first, const Span* last) {
  for (const Span* span = first; span < last; ++span) {
    if (span > first && span->pixel == span[-1].pixel + span[-1].count) continue;
    out.runs.push_back({span->point - first->point, span->pixel});
  }
  return out;
}

void write_surroundings(const Pixels& pixels, const Block& block, Index k,
                        const SpatialDestination& out) {
  Index done = block.first_pixel;
  for (const Span& span : block) {
    blank(out, done, span.pixel, k, pixels.n_channels());
    if (out.bias_field || out.corrected_image) write_bias(pixels, span, out);
    done = span.pixel + span.count;
  }
  blank(out, done, block.end_pixel, k, pixels.n_channels());
}

void write_surroundings(const Pixels& pixels, Index k, const SpatialDestination& out,
                        Executor& executor) {
  if (pixels.blocks.empty()) blank(out, 0, pixels.image.values.size(), k, pixels.n_channels());
  executor.for_each(static_cast<Index>(pixels.blocks.size()), [&](Index block, int) {
    write_surroundings(pixels, pixels.blocks[block], k, out);
  });
}

Destination for_points(const Pixels& pixels, const Destination& out) {
  return scattered(out, pixels.spans.data(), pixels.spans.data() + pixels.spans.size());
}

}  // namespace softroot::fuzzy::spatial
