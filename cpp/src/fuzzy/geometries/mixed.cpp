// Numbers beside categories. The cost is a squared distance between standardised numbers and
// indicators of categories, but the indicators are never made: a code looks its cost up.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/pass/geometry.hpp"
#include "runtime/checks.hpp"

namespace softroot::fuzzy {
namespace {

// Scales a column that must cost nothing. Its mean can still be recovered, unlike under 0.
constexpr double kNegligibleFactor = 0x1p-100;
// A lookup and a scattered addition take about as long as this many vector multiplications.
constexpr double kWorkPerLookup = 8;

struct CategoryColumn {
  Index column;
  Index first;  // Of its categories, among those of all columns.
  Index size;
  double weight;
  bool ordered;

  Index checked_code(double value) const {
    if (!(value >= 0 && value < static_cast<double>(size) && value == std::floor(value))) {
      refuse("Column ", column, " holds ", value, ", but its categories have the codes 0 to ",
             size - 1, ". NaN marks a category that is missing or unknown.");
    }
    return static_cast<Index>(value);
  }

  // Each category's cost to a prototype with these shares. A mismatch costs `weight`; among ordered
  // categories, it costs in proportion to the steps between them, and `weight` on average.
  Eigen::ArrayXd costs(const Eigen::ArrayXd& shares) const {
    if (!ordered) return (weight * (0.5 + 0.5 * shares.square().sum() - shares)).max(0.0);
    // The indicators are those of lying at or below each step.
    Eigen::ArrayXd found = Eigen::ArrayXd::Zero(size);
    double below = 0, lowest = 0;
    for (Index step = 0; step + 1 < size; ++step) {
      below += shares[step];
      lowest += (1 - below) * (1 - below);
      found[step + 1] = found[step] + 2 * below - 1;
    }
    const double mean_steps = static_cast<double>(size + 1) / 3;
    return (weight / mean_steps * (found + lowest)).max(0.0);
  }
};

// A state holds the scaled numbers and then every category's share. A tile holds the numbers, their
// marks if any cell is missing, and for each other column its cells' places among all categories.
class Mixed final : public Geometry {
 public:
  explicit Mixed(const GeometryContext& context) : Geometry(context) {
    const Columns& columns = model.columns;
    for (Index f = 0; f < loaded_rows; ++f) {
      const double weight = columns.weights.empty() ? 1 : columns.weights[f];
      if (const Index size = columns.n_categories.empty() ? 0 : columns.n_categories[f]) {
        const bool ordered = std::count(columns.ordered.begin(), columns.ordered.end(), f) > 0;
        categories_.push_back({f, n_shares_, size, weight, ordered});
        n_shares_ += size;
      } else {
        const double factor = std::sqrt(weight) * model.feature_factors[f] / frame.scale[f];
        numbers_.push_back(f);
        factors_.push_back(factor > 0 ? factor : kNegligibleFactor);
      }
    }
    n_numbers_ = static_cast<Index>(numbers_.size());
    number_rows_ = n_numbers_ * (frame.has_partial_rows ? 2 : 1);
    scratch_rows = encoded_rows = number_rows_ + loaded_rows - n_numbers_;
    work_per_cost = static_cast<double>(n_numbers_) + kWorkPerLookup * categories_.size();
  }

  void encode(const Tile& tile, TileRow* x, ScratchArea scratch) const override {
    const TileRow* observed = frame.has_partial_rows ? x + loaded_rows : nullptr;
    TileRow* out = scratch.take(encoded_rows);
    for (Index i = 0; i < n_numbers_; ++i) {
      kernels.affine(x[numbers_[i]], factors_[i], 0, tile.count, out[i]);
      if (observed) out[n_numbers_ + i] = observed[numbers_[i]];
    }
    TileRow* row = out + number_rows_;
    for (const CategoryColumn& category : categories_) {
      const Index f = category.column;
      const double* values = lanes<double>(x[f]);
      const double unit = 1 / frame.scale[f];
      auto* places = lanes<std::int32_t>(*row++);
      for (int i = 0; i < tile.count; ++i) {
        // Missing cells share one place past the end, which costs nothing.
        const bool missing = observed && lanes<double>(observed[f])[i] == 0;
        places[i] = static_cast<std::int32_t>(
            missing ? n_shares_
                    : category.first + category.checked_code(values[i] * unit + frame.origin[f]));
      }
    }
    std::copy_n(out, encoded_rows, x);
  }

  Prototypes prepare(State state) const override {
    RowMajor table = RowMajor::Zero(state.rows(), n_shares_ + 1);
    for (const CategoryColumn& category : categories_) {
      for (Index j = 0; j < state.rows(); ++j) {
        table.row(j).segment(category.first, category.size) =
            category.costs(shares_in(state, category).row(j));
      }
    }
    Buffer coefficients = narrow(state.leftCols(n_numbers_));
    return {std::move(state), std::move(coefficients), narrow(table)};
  }

  void costs(const Tile& tile, const Prototypes& prototypes, TileRow* out,
             ScratchArea) const override {
    const Index k = prototypes.size();
    const auto kernel =
        frame.has_partial_rows ? kernels.partial_distances : kernels.squared_distances;
    if (n_numbers_ > 0) {
      kernel(tile.x, n_numbers_, prototypes.coefficients.data(), nullptr, k, tile.count, out);
    }
    for (Index j = 0; j < k; ++j) {
      if (n_numbers_ == 0) kernels.fill(0, tile.count, out[j]);
      const double* table = prototypes.constants.data<double>() + j * (n_shares_ + 1);
      double* totals = lanes<double>(out[j]);
      for (Index row = number_rows_; row < encoded_rows; ++row) {
        const auto* places = lanes<std::int32_t>(tile.x[row]);
        for (int i = 0; i < tile.count; ++i) totals[i] += table[places[i]];
      }
    }
  }

  Index n_moments(Index k) const override { return k * (number_rows_ + n_shares_ + 1); }

  void add_moments(const Tile& tile, const Prototypes& prototypes, const TileRow* g,
                   double* moments, ScratchArea) const override {
    const Index k = prototypes.size();
    if (n_numbers_ > 0) kernels.add_moments(tile.x, number_rows_, g, k, tile.count, moments);
    for (int i = 0; i < tile.count; ++i) {
      for (Index row = number_rows_; row < encoded_rows; ++row) {
        double* sums = moments + (number_rows_ + lanes<std::int32_t>(tile.x[row])[i]) * k;
        for (Index j = 0; j < k; ++j) sums[j] += lanes<double>(g[j])[i];
      }
    }
  }

  State update(const Sums& sums, const State& previous) const override {
    State state = previous;
    const auto average = [&](Index first, const auto& totals, const Eigen::VectorXd& masses) {
      for (Index j = 0; j < sums.k; ++j) {
        if (masses[j] > 0) state.row(j).segment(first, totals.cols()) = totals.row(j) / masses[j];
      }
    };
    for (Index i = 0; i < n_numbers_; ++i) {
      average(i, sums.moments(1, i),
              frame.has_partial_rows ? Eigen::VectorXd(sums.moments(1, n_numbers_ + i))
                                     : Eigen::VectorXd(sums.masses()));
    }
    for (const CategoryColumn& category : categories_) {
      const auto totals = sums.moments(category.size, number_rows_ + category.first);
      average(n_numbers_ + category.first, totals, totals.rowwise().sum());
    }
    return state;
  }

  State from_centers(const RowMajor& centers) const override {
    State state = State::Zero(centers.rows(), n_numbers_ + n_shares_);
    const State framed = Geometry::from_centers(centers);
    for (Index i = 0; i < n_numbers_; ++i) state.col(i) = framed.col(numbers_[i]) * factors_[i];
    for (const CategoryColumn& category : categories_) {
      for (Index j = 0; j < centers.rows(); ++j) {
        const Index code = category.checked_code(centers(j, category.column));
        state(j, n_numbers_ + category.first + code) = 1;
      }
    }
    return state;
  }

  // With the code of each column's commonest category.
  RowMajor to_centers(const State& state) const override {
    State framed = State::Zero(state.rows(), loaded_rows);
    for (Index i = 0; i < n_numbers_; ++i) framed.col(numbers_[i]) = state.col(i) / factors_[i];
    RowMajor centers = Geometry::to_centers(framed);
    for (const CategoryColumn& category : categories_) {
      for (Index j = 0, code = 0; j < state.rows(); ++j) {
        shares_in(state, category).row(j).maxCoeff(&code);
        centers(j, category.column) = static_cast<double>(code);
      }
    }
    return centers;
  }

  Prototypes from_model() const override {
    State state = from_centers(as_eigen(model.centers));
    if (n_shares_ > 0) state.rightCols(n_shares_) = as_eigen(model.category_shares);
    return prepare(std::move(state));
  }

  void to_model(const State& state, FuzzyModel& fitted) const override {
    Geometry::to_model(state, fitted);
    // An extrapolated state can leave a share just below 0.
    fitted.category_shares = to_matrix(state.rightCols(n_shares_).cwiseMax(0.0));
  }

 private:
  // The traits of this metric ask for double.
  template <class T>
  static const T* lanes(const TileRow& row) {
    return reinterpret_cast<const T*>(row.bytes);
  }
  template <class T>
  static T* lanes(TileRow& row) {
    return reinterpret_cast<T*>(row.bytes);
  }

  State::ConstColsBlockXpr shares_in(const State& state, const CategoryColumn& category) const {
    return state.middleCols(n_numbers_ + category.first, category.size);
  }

  std::vector<Index> numbers_;   // The columns that hold numbers,
  std::vector<double> factors_;  // and what takes each from the frame to the state.
  std::vector<CategoryColumn> categories_;
  Index n_numbers_ = 0, number_rows_ = 0, n_shares_ = 0;
};

}  // namespace

GeometryPointer make_mixed(const GeometryContext& context) { return make<Mixed>(context); }

}  // namespace softroot::fuzzy
