#include "fuzzy/spatial/pixels.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <utility>

#include "fuzzy/data/sampling.hpp"
#include "runtime/checks.hpp"
#include "runtime/dtypes.hpp"

namespace softroot::fuzzy::spatial {
namespace {

constexpr Index kCellsInBlock = 1 << 17;
constexpr Index kPointsInBlock = 1 << 14;

template <class Real>
constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();

std::string tuple_of(const Index* numbers, std::size_t size) {
  std::string listed;
  for (std::size_t i = 0; i < size; ++i) listed += text(i ? ", " : "", numbers[i]);
  return "(" + listed + ")";
}

std::string tuple_of(const std::vector<Index>& shape) {
  return tuple_of(shape.data(), shape.size());
}

void check_grid(const GridView& flags, const char* name, const GridView& values, Index channels) {
  if (!flags) return;
  if (flags.shape != values.shape || flags.strides.size() != flags.shape.size() ||
      flags.channels != channels) {
    refuse(name, " must have the image's shape ", tuple_of(values.shape), " and ", channels,
           " channels, got ", tuple_of(flags.shape), " and ", flags.channels, ".");
  }
}

void check_flags(const GridView& flags, const char* name, const GridView& values, Index channels) {
  check_grid(flags, name, values, channels);
  if (flags && flags.dtype != Dtype::u8) refuse(name, " must hold unsigned bytes or bools.");
}

void check_placement(const Placement& placement, const std::vector<Index>& shape) {
  const auto& [whole, origin, first, end] = placement;
  bool fits = true;
  for (const auto* numbers : {&whole, &origin, &first, &end})
    fits &= numbers->size() == shape.size();
  for (std::size_t a = 0; fits && a < shape.size(); ++a) {
    fits =
        origin[a] >= 0 && origin[a] + shape[a] <= whole[a] && first[a] >= 0 && end[a] <= shape[a];
  }
  if (fits) return;
  refuse("A chunk of shape ", tuple_of(shape), " cannot lie at ", tuple_of(origin), " in ",
         tuple_of(whole), " and own the pixels from ", tuple_of(first), " to ", tuple_of(end), ".");
}

// With three axes.
Place padded(const std::vector<Index>& numbers, Index filler) {
  Place place{filler, filler, filler};
  std::copy_backward(numbers.begin(), numbers.end(), place.end());
  return place;
}

// Files mark no data with the largest float or double, often rounded to two digits. No instrument
// measures either.
bool is_no_data_marker(double value) {
  const double size = std::abs(value);
  return ((size > 3.39e38) & (size < 3.41e38)) | (size > 1.69e308);
}

void check_views(const Image& image) {
  const GridView& values = image.values;
  const std::size_t n_axes = values.shape.size();
  if (n_axes < 1 || n_axes > 3 || values.strides.size() != n_axes) {
    refuse("An image must have one to three axes beside its channels, and a stride for each, got ",
           tuple_of(values.shape), ".");
  }
  if (!values || values.channels < 1 ||
      *std::min_element(values.shape.begin(), values.shape.end()) < 1) {
    refuse("The image must not be empty, got shape ", tuple_of(values.shape), " and ",
           values.channels, " channels.");
  }
  check_flags(image.mask, "mask", values, 1);
  check_flags(image.missing, "missing", values, values.channels);
  check_grid(image.weights, "sample_weight", values, 1);
  check_grid(image.known_labels, "known_labels", values, 1);
  check_grid(image.priors, "priors", values, image.priors.channels);
  if (image.placement) check_placement(*image.placement, values.shape);
}

// The rest of the line from `place` on, as a table of pixels and channels.
MatrixView line_from(const GridView& grid, const Place& place) {
  MatrixView line;
  line.data = grid.data;
  line.dtype = grid.dtype;
  line.row_stride = 1;
  const std::size_t n_axes = grid.strides.size();
  Index offset = 0;
  for (std::size_t a = 0; a < n_axes; ++a) offset += grid.strides[a] * place[3 - n_axes + a];
  line = rows_of(line, offset, grid.shape.back() - place[2]);
  line.cols = grid.channels;
  line.row_stride = grid.strides.back();
  line.col_stride = grid.channel_stride;
  return line;
}

const std::uint8_t* bytes_of(const MatrixView& line, Index channel = 0) {
  return static_cast<const std::uint8_t*>(line.data) + channel * line.col_stride;
}

// Calls body(first, count) for each run of flags that are 1. The others are 0.
template <class Body>
void for_each_run(const std::uint8_t* flags, Index size, const Body& body) {
  const auto find = [&](Index from, int flag) {
    const auto* at = static_cast<const std::uint8_t*>(std::memchr(flags + from, flag, size - from));
    return at ? at - flags : size;
  };
  for (Index first = find(0, 1); first < size;) {
    const Index end = find(first, 0);
    body(first, end - first);
    first = find(end, 1);
  }
}

}  // namespace

Pixels::Pixels(const Image& source, const Traits& traits, Executor& executor) : image(source) {
  check_views(image);
  shape = padded(image.values.shape, 1);

  const Index n_lines = shape[0] * shape[1], in_line = (shape[2] - 1) / Span::kLongest + 1;
  const Index n_pieces = n_lines * in_line;
  const Index n_tasks = std::min(n_pieces, n_lines * shape[2] * n_channels() / kCellsInBlock + 1);
  std::vector<std::vector<Span>> found(n_tasks);
  std::vector<std::exception_ptr> faults(n_tasks);  // The first is reported, whatever the threads.
  executor.for_each(n_tasks, [&](Index task, int) {
    try {
      for (Index i = n_pieces * task / n_tasks; i < n_pieces * (task + 1) / n_tasks; ++i) {
        const Index x = i % in_line * Span::kLongest;
        scan(i / in_line * shape[2] + x, std::min(Span::kLongest, shape[2] - x), traits,
             found[task]);
      }
    } catch (const std::invalid_argument&) {
      faults[task] = std::current_exception();
    }
  });

  first_span_of_line_.resize(n_lines + 1);
  for (Index task = 0; task < n_tasks; ++task) {
    if (faults[task]) std::rethrow_exception(faults[task]);
    for (const Span& span : std::exchange(found[task], {})) {
      spans.push_back({n_points(), span.pixel, span.count});
      ++first_span_of_line_[span.pixel / shape[2] + 1];
    }
  }
  std::partial_sum(first_span_of_line_.begin(), first_span_of_line_.end(),
                   first_span_of_line_.begin());
  if (image.placement) leave_out_halo();
  find_blocks();
}

void Pixels::leave_out_halo() {
  const Place first = padded(image.placement->first, 0), end = padded(image.placement->end, 1);
  with_halo_.swap(spans);
  for (const Span& span : with_halo_) {
    const auto [z, y, x] = place_of(span.pixel);
    const Index from = std::max(x, first[2]), to = std::min(x + span.count, end[2]);
    if (z < first[0] || z >= end[0] || y < first[1] || y >= end[1] || from >= to) continue;
    spans.push_back({n_points(), span.pixel + from - x, to - from});
  }
}

Index Pixels::pixel_in_whole(Index pixel) const {
  if (!image.placement) return pixel;
  const Place whole = padded(image.placement->whole_shape, 1), at = place_of(pixel);
  const Place origin = padded(image.placement->origin, 0);
  return ((origin[0] + at[0]) * whole[1] + origin[1] + at[1]) * whole[2] + origin[2] + at[2];
}

std::string Pixels::name_of_pixel(Index pixel) const {
  const std::size_t n_axes = image.values.shape.size();
  Place at = place_of(pixel);
  for (std::size_t a = 0; image.placement && a < n_axes; ++a) {
    at[3 - n_axes + a] += image.placement->origin[a];
  }
  return tuple_of(at.data() + 3 - n_axes, n_axes);
}

void Pixels::keep_directions(Executor& executor) {
  constexpr Index kSpansInTask = 64;
  const std::vector<Span>& all = readable();
  const auto n = static_cast<Index>(all.size());
  std::vector<double> inverses(image.values.size(), 1);
  executor.for_each((n + kSpansInTask - 1) / kSpansInTask, [&](Index task, int) {
    double values[Span::kLongest], largest[Span::kLongest], squares[Span::kLongest];
    for (Index s = task * kSpansInTask; s < std::min(n, (task + 1) * kSpansInTask); ++s) {
      const Index pixel = all[s].pixel, count = all[s].count;
      const auto channel = [&](Index f) {
        read(place_of(pixel), count, f, values);
        return Eigen::ArrayXd::Map(values, count);
      };
      // First by the largest channel, so that a faint pixel's squares do not underflow.
      auto top = Eigen::ArrayXd::Map(largest, count).setZero();
      auto sum = Eigen::ArrayXd::Map(squares, count).setZero();
      for (Index f = 0; f < n_channels(); ++f) top = top.max(channel(f).abs());
      for (Index f = 0; f < n_channels(); ++f) sum += (channel(f) / top).square();
      Eigen::ArrayXd::Map(&inverses[pixel], count) = (top * sum.sqrt()).inverse();
    }
  });
  for (Index pixel = 0; pixel < image.values.size(); ++pixel) {
    if (std::isfinite(inverses[pixel])) continue;
    refuse("X is 0 in every channel at ", name_of_pixel(pixel),
           ", which has no direction for metric='cosine'. Leave such points out with mask=.");
  }
  inverse_lengths_ = std::move(inverses);
}

void Pixels::scan(Index first_pixel, Index count, const Traits& traits,
                  std::vector<Span>& found) const {
  const Place start = place_of(first_pixel);
  std::uint8_t inside[Span::kLongest];
  std::fill_n(inside, count, 1);
  if (image.mask) {
    const MatrixView line = line_from(image.mask, start);
    const std::uint8_t* flags = bytes_of(line);
    for (Index i = 0; i < count; ++i) inside[i] = flags[i * line.row_stride] != 0;
  }

  const auto drop_empty = [&](Index first, Index length) {
    double values[Span::kLongest], n_observed[Span::kLongest];
    std::fill_n(n_observed, length, 0);
    for (Index f = 0; f < n_channels(); ++f) {
      read({start[0], start[1], start[2] + first}, length, f, values);
      // A marker or an infinity leaves NaN in the count.
      for (Index i = 0; i < length; ++i) {
        const double one = is_no_data_marker(values[i]) ? kNan<double> : 1;
        n_observed[i] += values[i] == values[i] ? one : 0;
      }
    }
    for (Index i = 0; i < length; ++i) {
      if (n_observed[i] == n_channels()) continue;
      inside[first + i] = n_observed[i] > 0;
      if (n_observed[i] == 0 || (n_observed[i] > 0 && traits.allows_partial_rows)) continue;
      const std::string place = name_of_pixel(first_pixel + first + i);
      for (Index f = 0; f < n_channels(); ++f) {
        double value;
        read(place_of(first_pixel + first + i), 1, f, &value);
        if (std::isinf(value)) {
          refuse("X holds infinity at ", place, ". Values must be finite; NaN marks no data.");
        }
        if (!is_no_data_marker(value)) continue;
        refuse("X holds ", value, " at ", place,
               ", which files use to mark no data. Replace it by NaN, or leave it out with mask=.");
      }
      refuse("X lacks some of its channels at ", place, ", and ", traits.name,
             " cannot use part of a point. Mask such points, or use metric='seuclidean'.");
    }
  };
  if (image.missing || image.values.dtype <= Dtype::f64) for_each_run(inside, count, drop_empty);
  for_each_run(inside, count, [&](Index first, Index length) {
    found.push_back({0, first_pixel + first, length});
  });
}

void Pixels::find_blocks() {
  const auto widen = [](Box& box, const Box& other) {
    for (int axis = 0; axis < 3; ++axis) {
      box.first[axis] = std::min(box.first[axis], other.first[axis]);
      box.end[axis] = std::max(box.end[axis], other.end[axis]);
    }
  };
  const Index most = std::min(kPointsInBlock, kCellsInBlock / n_channels());
  for (const Span& span : spans) {
    const Place at = place_of(span.pixel);
    const Box own{at, {at[0] + 1, at[1] + 1, at[2] + span.count}};
    if (blocks.empty()) {
      bounds = own;
    } else {
      widen(bounds, own);
      Block& block = blocks.back();
      Box box = block.box;
      widen(box, own);
      if (box.length(0) == 1 && block.n_points() < most &&
          box.length(1) * box.length(2) < 4 * most) {
        block.box = box;
        ++block.last;
        continue;
      }
      block.end_pixel = span.pixel;
    }
    blocks.push_back({&span, &span + 1, own, blocks.empty() ? 0 : span.pixel, image.values.size()});
  }
}

bool Pixels::is_inside(const Place& place) const {
  const Box reach = image.placement ? Box{{}, shape} : bounds;
  for (int axis = 0; axis < 3; ++axis) {
    if (place[axis] < reach.first[axis] || place[axis] >= reach.end[axis]) return false;
  }
  return !image.mask || *bytes_of(line_from(image.mask, place));
}

const Span* Pixels::span_of(Index point) const {
  const auto starts_after = [](Index wanted, const Span& span) { return wanted < span.point; };
  return &std::upper_bound(spans.begin(), spans.end(), point, starts_after)[-1];
}

std::vector<Index> Pixels::sample(Index size) const {
  std::vector<Index> picked = stratified_sample(n_points(), size);
  const Span* span = spans.data();
  for (Index& point : picked) {
    while (point >= span->point + span->count) ++span;
    point += span->pixel - span->point;
  }
  return picked;
}

template <class Real>
void Pixels::read(const Place& start, Index count, Index channel, Real* out) const {
  const MatrixView line = line_from(image.values, start);
  visit(line, [&](auto* data) {
    data += channel * line.col_stride;
    const Index stride = line.row_stride;
    for (Index i = 0; i < count; ++i) out[i] = static_cast<Real>(data[i * stride]);
  });
  if (image.missing) {
    const MatrixView gaps = line_from(image.missing, start);
    const std::uint8_t* flags = bytes_of(gaps, channel);
    for (Index i = 0; i < count; ++i) out[i] = flags[i * gaps.row_stride] ? kNan<Real> : out[i];
  }
  if (bias) {
    double field[Span::kLongest];
    bias->along(start, count, channel, field);
    for (Index i = 0; i < count; ++i) out[i] /= static_cast<Real>(field[i]);
  }
  if (inverse_lengths_.empty()) return;
  const double* factors = &inverse_lengths_[pixel_at(start)];
  for (Index i = 0; i < count; ++i) out[i] = static_cast<Real>(out[i] * factors[i]);
}

void Pixels::read_from(const GridView& grid, const Span& span, Index channel, double* out) const {
  const MatrixView line = line_from(grid, place_of(span.pixel));
  visit(line, [&](auto* data) {
    data += channel * line.col_stride;
    for (Index i = 0; i < span.count; ++i) out[i] = static_cast<double>(data[i * line.row_stride]);
  });
}

template <class Real>
void Pixels::read(const Box& box, Index channel, Real* out) const {
  for (Index z = box.first[0]; z < box.end[0]; ++z) {
    for (Index y = box.first[1]; y < box.end[1]; ++y, out += box.length(2)) {
      Real* written = out;
      if (z >= 0 && z < shape[0] && y >= 0 && y < shape[1]) {
        const Index line = z * shape[1] + y, origin = line * shape[2];
        const Index first = origin + box.first[2], end = origin + box.end[2];
        const Span* last = readable().data() + first_span_of_line_[line + 1];
        const Span* span =
            std::partition_point(readable().data() + first_span_of_line_[line], last,
                                 [&](const Span& s) { return s.pixel + s.count <= first; });
        for (; span < last && span->pixel < end; ++span) {
          const Index from = std::max(span->pixel, first);
          const Index count = std::min(span->pixel + span->count, end) - from;
          std::fill(written, out + (from - first), kNan<Real>);
          read({z, y, from - origin}, count, channel, out + (from - first));
          written = out + (from - first) + count;
        }
      }
      std::fill(written, out + box.length(2), kNan<Real>);
    }
  }
}

void Pixels::read_one(const Place& place, double* out) const {
  if (!is_inside(place)) {
    std::fill_n(out, n_channels(), kNan<double>);
  } else if (image.missing || bias || !inverse_lengths_.empty()) {
    for (Index f = 0; f < n_channels(); ++f) read(place, 1, f, out + f);
  } else {
    const MatrixView line = line_from(image.values, place);
    for (Index f = 0; f < line.cols; ++f) out[f] = cell(line, 0, f);
  }
}

// The loops are short and plain, so that many rows are on their way from memory at once.
template <class Real>
void Pixels::read_rows(const std::vector<Index>& rows, Real* out) const {
  const MatrixView table = line_from(image.values, {});
  for (Index f = 0; f < table.cols; ++f, out += rows.size()) {
    visit(table, [&](auto* data) {
      data += f * table.col_stride;
      std::transform(rows.begin(), rows.end(), out, [&](Index row) {
        return row < 0 ? kNan<Real> : static_cast<Real>(data[row * table.row_stride]);
      });
    });
    for (std::size_t i = 0; !inverse_lengths_.empty() && i < rows.size(); ++i) {
      if (rows[i] >= 0) out[i] = static_cast<Real>(out[i] * inverse_lengths_[rows[i]]);
    }
    const auto hide = [&](const GridView& grid, Index channel, bool when) {
      if (!grid) return;
      const MatrixView flags = line_from(grid, {});
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (rows[i] < 0) continue;
        if ((bytes_of(flags, channel)[rows[i] * flags.row_stride] != 0) == when)
          out[i] = kNan<Real>;
      }
    };
    hide(image.mask, 0, false);
    hide(image.missing, f, true);
  }
}

template void Pixels::read(const Place&, Index, Index, float*) const;
template void Pixels::read(const Place&, Index, Index, double*) const;
template void Pixels::read(const Box&, Index, float*) const;
template void Pixels::read(const Box&, Index, double*) const;
template void Pixels::read_rows(const std::vector<Index>&, float*) const;
template void Pixels::read_rows(const std::vector<Index>&, double*) const;

}  // namespace softroot::fuzzy::spatial
