// Costs that are linear in a point's kernel values, or dissimilarities, to some landmarks.
//
// A tile holds the point's features, its values at the landmarks and, for a kernel, K(x, x). For
// the Nystroem fit a state's row holds the weighted means of the first two, and the coefficients
// of that mean in the landmarks' span.
#include "fuzzy/geometries/landmarks.hpp"

#include <cfloat>
#include <cmath>
#include <mutex>

#include "fuzzy/data/frame.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/pass/tiled_data.hpp"
#include "runtime/checks.hpp"
#include "runtime/dtypes.hpp"

namespace softroot::fuzzy {
namespace {

class Landmarks final : public Geometry {
 public:
  explicit Landmarks(const GeometryContext& context)
      : Geometry(context),
        executor_(context.executor),
        is_kernel_(traits.has_kernel),
        first_value_(traits.precomputed ? 0 : loaded_rows),
        n_landmarks_(traits.precomputed ? loaded_rows : model.landmarks.rows) {
    encoded_rows = first_value_ + n_landmarks_ + 1;
    work_per_cost = static_cast<double>(encoded_rows);
    filler = 1;
    if (traits.precomputed) {
      cost_unit = 1 / frame.scale[0];
      return;
    }
    const Dissimilarity base = is_kernel_ ? Dissimilarity::sqeuclidean : model.dissimilarity;
    distance_ = (base == Dissimilarity::manhattan ? make_manhattan
                 : base == Dissimilarity::cosine  ? make_cosine
                                                  : make_euclidean)(context);
    landmarks_ = distance_->prepare(distance_->from_centers(as_eigen(model.landmarks)));
    if (!is_kernel_) {
      cost_unit = base == Dissimilarity::euclidean ? 1 / frame.scale[0] : distance_->cost_unit;
    }
  }

  const TileRow* values_in(const Tile& tile) const { return tile.x + first_value_; }

  void encode(const Tile& tile, TileRow* x, ScratchArea scratch) const override {
    TileRow* values = x + first_value_;
    kernels.fill(0, tile.count, values[n_landmarks_]);
    if (is_kernel_ && distance_) return evaluate_kernel(tile, values, scratch);
    if (distance_) {
      distance_->encode(tile, x, scratch);
      distance_->costs(tile, landmarks_, values, scratch);
    }
    for (Index l = 0; !is_kernel_ && l < n_landmarks_; ++l) {
      if (model.dissimilarity == Dissimilarity::euclidean) {
        kernels.square_root(values[l], tile.count, values[l]);
      }
      if (model.spread == 0) continue;
      kernels.affine(values[l], 1e30, 0, tile.count, scratch[0]);
      kernels.clamp(scratch[0], 0, model.spread / cost_unit, tile.count, scratch[0]);
      kernels.add_scaled(values[l], 1, scratch[0], tile.count, values[l]);
    }
  }

  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea scratch) const override {
    kernels.products(values_in(tile), n_landmarks_ + 1, prototypes.coefficients.data(),
                     prototypes.constants.data(), prototypes.size(), tile.count, out);
    // A precomputed kernel's K(x, x) comes as the height, which is added after this.
    kernels.affine(tile.height ? *tile.height : *tile.x, tile.height ? -1 : 0, 0, tile.count,
                   scratch[0]);
    for (Index j = 0; j < prototypes.size(); ++j)
      kernels.maximum(out[j], scratch[0], tile.count, out[j]);
  }

  Prototypes from_model() const override {
    return prototypes_of(State(model.coefficients.rows, 0), as_eigen(model.coefficients),
                         as_eigen(model.constants).transpose() / cost_unit);
  }

  // The rest is the Nystroem fit.

  Prototypes prepare(State state) const override {
    const RowMajor slopes = -2 * state.rightCols(n_landmarks_);
    const Eigen::VectorXd lengths = squared_lengths(state);
    return prototypes_of(std::move(state), slopes, lengths);
  }

  Index n_moments(Index k) const override { return k * (loaded_rows + n_landmarks_); }

  State update(const Sums& sums, const State&) const override {
    return projected(sums.moments(loaded_rows + n_landmarks_).array().colwise() /
                     sums.masses().array());
  }

  State from_centers(const RowMajor& centers) const override {
    State means(centers.rows(), loaded_rows + n_landmarks_);
    means << Geometry::from_centers(centers), values_at(centers);
    return projected(means);
  }

  void to_model(const State& state, FuzzyModel& fitted) const override {
    Geometry::to_model(state, fitted);
    fitted.coefficients = to_matrix(-2 * state.rightCols(n_landmarks_));
    fitted.constants = to_vector(squared_lengths(state));
  }

 private:
  Prototypes prototypes_of(State state, const RowMajor& slopes,
                           const Eigen::VectorXd& constants) const {
    RowMajor with_diagonal = RowMajor::Ones(slopes.rows(), n_landmarks_ + 1);
    with_diagonal.leftCols(n_landmarks_) = slopes;
    return {std::move(state), narrow(with_diagonal), narrow(constants)};
  }

  Eigen::VectorXd squared_lengths(const State& state) const {
    return state.rightCols(n_landmarks_)
        .cwiseProduct(state.middleCols(loaded_rows, n_landmarks_))
        .rowwise()
        .sum();
  }

  RowMajor values_at(const RowMajor& centers) const {
    Frame complete = frame;
    complete.has_empty_rows = false;
    return compare_with_landmarks(
        {model, traits, complete, Points(MatrixView(centers)), executor_});
  }

  State projected(const State& means) const {
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      if (whitening_.size() == 0) {
        const auto factor = cholesky(values_at(as_eigen(model.landmarks)));
        if (!factor) refuse("kernel must be positive semi-definite, but is not on the landmarks.");
        whitening_ = inverse_of_lower(*factor);
        transposed_ = whitening_.transpose();
      }
    }
    State state(means.rows(), means.cols() + n_landmarks_);
    state << means, product(product(means.rightCols(n_landmarks_), transposed_), whitening_);
    return state;
  }

  // Fills the values at the landmarks and the row after them.
  void evaluate_kernel(const Tile& tile, TileRow* values, ScratchArea scratch) const {
    const int count = tile.count;
    TileRow& diagonal = values[n_landmarks_];
    if (traits.has_graph) {
      // Shepard's shares, by distance to the power -32. A landmark has only its own, and even in
      // many dimensions the nearest few decide.
      constexpr double kShepardFuzzifier = 1 + 1.0 / 16;
      distance_->costs(tile, landmarks_, values, scratch);
      kernels.power_rule(values, n_landmarks_, kShepardFuzzifier, nullptr, count, values);
      kernels.fill(1, count, diagonal);
    } else if (model.kernel == Kernel::rbf) {
      distance_->costs(tile, landmarks_, values, scratch);
      const double rate = -model.gamma / frame.scale[0] / frame.scale[0];
      for (Index l = 0; l <= n_landmarks_; ++l) {
        kernels.affine(values[l], rate, 0, count, values[l]);
        kernels.exp(values[l], count, values[l]);
      }
    } else if (model.kernel == Kernel::polynomial) {
      kernels.products(tile.x, loaded_rows, landmarks_.coefficients.data(), nullptr, n_landmarks_,
                       count, values);
      const std::vector<double> zeros(loaded_rows);
      kernels.squared_distances(tile.x, loaded_rows, zeros.data(), nullptr, 1, count, &diagonal);
      for (Index l = 0; l <= n_landmarks_; ++l) {
        kernels.affine(values[l], model.gamma, model.coef0, count, values[l]);
        kernels.power(values[l], model.degree, count, values[l]);
      }
      if (const double largest = kernels.extent(diagonal, count).greatest; !(largest < 1e150)) {
        refuse("The polynomial kernel reaches ", largest, " with gamma=", model.gamma,
               " and degree=", model.degree, ". Standardise X, or lower either.");
      }
    } else {
      Matrix rows(count, loaded_rows);
      kernels.store(tile.x, loaded_rows, 0, count, Dtype::f64, rows.values.data());
      if (tile.observed) replace_by_a_landmark_where_missing(tile, rows);
      kernels.load(call_kernel(rows, model.landmarks), 0, count, nullptr, nullptr, values);
      const Matrix own = call_kernel(rows, rows);
      kernels.load(MatrixView(own.values.data(), count, 1, count + 1, 1), 0, count, nullptr,
                   nullptr, &diagonal);
    }
  }

  // The user's function may not accept the filler.
  void replace_by_a_landmark_where_missing(const Tile& tile, Matrix& rows) const {
    for (Index i = 0; i < tile.count; ++i) {
      if (!std::isnan(cell(points.dense, tile.first + i))) continue;
      std::copy_n(model.landmarks.values.begin(), loaded_rows, &rows(i, 0));
    }
  }

  Matrix call_kernel(const Matrix& a, const Matrix& b) const {
    Matrix values = model.kernel_function(a, b);
    if (values.rows != a.rows || values.cols != b.rows ||
        static_cast<Index>(values.values.size()) != a.rows * b.rows) {
      refuse("kernel(A, B) must return one value for each pair of rows, shape (", a.rows, ", ",
             b.rows, "), got (", values.rows, ", ", values.cols, ").");
    }
    if (!as_eigen(values).allFinite()) refuse("kernel(A, B) returned NaN or infinity.");
    return values;
  }

  Executor& executor_;
  bool is_kernel_;
  Index first_value_, n_landmarks_;
  GeometryPointer distance_;  // Null when the values are precomputed.
  Prototypes landmarks_;
  mutable std::mutex mutex_;
  // The inverse factor of the landmarks' own matrix, found on first use: only a fit needs it.
  mutable State whitening_, transposed_;
};

}  // namespace

GeometryPointer make_landmarks(const GeometryContext& context) { return make<Landmarks>(context); }

void compare_with_landmarks(const GeometryContext& context, Floats out) {
  const TiledData data(context, make_landmarks);
  const auto& geometry = static_cast<const Landmarks&>(data.geometry());
  const Kernels& kernels = data.kernels();
  const Index n_landmarks = context.model.landmarks.rows;
  const Index row_bytes = n_landmarks * (out.dtype == Dtype::f32 ? 4 : 8);
  const double largest = out.dtype == Dtype::f32 ? FLT_MAX : DBL_MAX;
  data.for_each_tile(1, data.n_blocks(8), [&](Index, const Tile& tile, Cursor&) {
    // The tile is this cursor's own copy, since the data has no cache.
    TileRow* values = const_cast<TileRow*>(geometry.values_in(tile));
    for (Index l = 0; geometry.cost_unit != 1 && l < n_landmarks; ++l) {
      kernels.affine(values[l], geometry.cost_unit, 0, tile.count, values[l]);
    }
    for (Index l = 0; l < n_landmarks; ++l) {
      const Extent extent = kernels.extent(values[l], tile.count);
      if (extent.has_nan || !(extent.greatest <= largest)) refuse_range();
    }
    kernels.store(values, n_landmarks, 0, tile.count, out.dtype,
                  static_cast<char*>(out.data) + tile.first * row_bytes);
  });
}

RowMajor compare_with_landmarks(const GeometryContext& context) {
  RowMajor values(context.points.rows(), context.model.landmarks.rows);
  compare_with_landmarks(context, values.data());
  return values;
}

RowMajor interpolate_landmarks(const GeometryContext& context, const RowMajor& known) {
  const TiledData data(context, make_landmarks);
  const auto& geometry = static_cast<const Landmarks&>(data.geometry());
  const Index width = known.cols();
  const Buffer coefficients = geometry.narrow(known.transpose());
  RowMajor result(context.points.rows(), width);
  data.for_each_tile(width, data.n_blocks(1), [&](Index, const Tile& tile, Cursor& cursor) {
    TileRow* rows = cursor.cost_area.take(width);
    data.kernels().products(geometry.values_in(tile), known.rows(), coefficients.data(), nullptr,
                            width, tile.count, rows);
    data.kernels().store(rows, width, 0, tile.count, Dtype::f64, &result(tile.first, 0));
    for (Index row = tile.first; tile.observed && row < tile.first + tile.count; ++row) {
      if (std::isnan(cell(context.points.dense, row))) result.row(row).setConstant(std::nan(""));
    }
  });
  return result;
}

}  // namespace softroot::fuzzy
