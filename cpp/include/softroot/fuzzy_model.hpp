// A fitted fuzzy model, as plain arrays and numbers, and how to apply it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "softroot/common.hpp"
#include "softroot/points.hpp"

namespace softroot {

enum class Metric {
  euclidean,
  seuclidean,
  mahalanobis,
  cosine,
  manhattan,
  kl,
  itakura_saito,
  s_distance,
  jeffreys,
  correlation,
  mixed
};
constexpr auto names(Metric) {
  return std::array{"euclidean",     "seuclidean", "mahalanobis", "cosine",      "manhattan", "kl",
                    "itakura-saito", "s-distance", "jeffreys",    "correlation", "mixed"};
}

// What a cluster is.
enum class ModelKind { centers, gustafson_kessel, gath_geva, kernel, relational, medoids };
constexpr auto names(ModelKind) {
  return std::array{"centers", "gustafson-kessel", "gath-geva", "kernel", "relational", "medoids"};
}

// How costs become memberships.
enum class RuleKind {
  power,
  entropy,
  polynomial,
  possibilistic_1993,
  possibilistic_1996,
  possibilistic_fuzzy,
  gath_geva
};
constexpr auto names(RuleKind) {
  return std::array{"power",
                    "entropy",
                    "polynomial",
                    "possibilistic-1993",
                    "possibilistic-1996",
                    "possibilistic-fuzzy",
                    "gath-geva"};
}

enum class Kernel { rbf, linear, polynomial, precomputed, callable, adaptive };
constexpr auto names(Kernel) {
  return std::array{"rbf", "linear", "polynomial", "precomputed", "callable", "adaptive"};
}

enum class Dissimilarity { euclidean, sqeuclidean, manhattan, cosine, precomputed };
constexpr auto names(Dissimilarity) {
  return std::array{"euclidean", "sqeuclidean", "manhattan", "cosine", "precomputed"};
}

// The kernel between each row of the first matrix and each of the second. Any thread may call it.
using KernelFunction = std::function<Matrix(const Matrix&, const Matrix&)>;

// A cost is the squared distance for the Euclidean metrics, shaped clusters and kernels, and the
// distance or divergence itself otherwise.
struct Rule {
  RuleKind rule = RuleKind::power;
  double m = 2;
  double temperature = 0;      // A cost; for the entropy rule.
  double crispness = 0.5;      // For the polynomial rule.
  double noise_cost = 0;       // The cost of belonging to noise, or 0 for no noise cluster.
  std::vector<double> scales;  // Possibilistic rules: a cost for each cluster.
  double a = 1;                // The possibilistic-fuzzy rule weighs points by a u^m + b t^e.
  double b = 1;
  double typicality_exponent = 2;
};

// What the columns of the points hold, for Metric::mixed. A category is a code from 0, and NaN
// where it is missing or unknown.
struct Columns {
  std::vector<Index> n_categories;  // For each column; 0 for numbers. Empty: all are numbers.
  std::vector<Index> ordered;       // The columns whose codes are in a meaningful order.
  std::vector<double> weights;      // For each column, a factor of its cost. Empty: all are 1.
};

// What partial_fit() keeps of a stream, so that it can search again when the stream changes.
struct StreamMemory {
  std::vector<double> rows;  // A bounded sample of all the rows so far,
  double share = 1;          // and the share of them that it holds.
  double weight = 0;         // Of all the rows so far.
  double usual_cost = 0;     // The objective for a weight of 1, at the last search.
  double drift = 0;          // By how much the batches since then have exceeded that.
};

// For Euclidean fuzzy c-means, `centers` and `m` are all there is to fill in.
struct FuzzyModel : Rule {
  ModelKind kind = ModelKind::centers;
  Metric metric = Metric::euclidean;
  Matrix centers;  // k x d. Empty for a precomputed matrix.
  // The first cluster that each one coincides with, for possibilistic models. Empty if none do.
  std::vector<Index> merged_into;

  std::vector<double> feature_factors;  // seuclidean and mixed: 1 / standard deviation, or 0.
  Matrix whitening;                     // mahalanobis and shaped clusters: rank x d.
  Matrix coloring;                      // d x rank: takes whitened differences back.

  // Mixed columns: the share of each category of each column in turn, in a row for each cluster.
  // `centers` holds the code of the commonest.
  Columns columns;
  Matrix category_shares;

  Matrix covariances;          // Shaped clusters: k x (d * d).
  std::vector<double> priors;  // Gath-Geva.
  double log_volume = 0;       // ln det of the data's covariance, over its rank.
  double shrinkage = 0;        // How covariances were regularised; prediction ignores these.
  double max_condition = 1e10;
  double ridge = 0;
  std::vector<double> resolution;  // The step that each column is rounded to.

  // Kernels, relational models and medoids describe cluster j by its coefficients on landmarks
  // (training points). With s(x) the kernel or dissimilarity to each landmark, a point's cost is
  // coefficients[j] . s(x) + constants[j], plus K(x, x) for a kernel.
  Matrix landmarks;  // Empty for a precomputed matrix, whose columns are the landmarks.
  Matrix coefficients;
  std::vector<double> constants;
  Kernel kernel = Kernel::rbf;
  double gamma = 1;
  int degree = 3;
  double coef0 = 1;
  KernelFunction kernel_function;
  // Of the adaptive kernel's graph. Its s(x) are shares that fall off with distance and sum to 1.
  Index n_neighbors = 0;
  Dissimilarity dissimilarity = Dissimilarity::euclidean;
  double spread = 0;  // Added to positive dissimilarities to keep relational costs non-negative.
  std::vector<Index> medoids;

  // Mini-batch models: the weight behind each centre, so that partial_fit() can go on.
  std::vector<double> masses;
  Index n_rows_seen = 0;
  StreamMemory stream;

  Index n_clusters() const { return coefficients.empty() ? centers.rows : coefficients.rows; }
  Index n_features() const { return centers.empty() ? coefficients.cols : centers.cols; }
};

// A caller's array of float or double to write to, or none.
struct Floats {
  void* data = nullptr;
  Dtype dtype = Dtype::f64;

  Floats() = default;
  Floats(float* values) : data(values), dtype(Dtype::f32) {}
  Floats(double* values) : data(values) {}
  explicit operator bool() const { return data != nullptr; }
};

// Consecutive points that go to consecutive rows of a larger output, such as a masked image.
struct Run {
  Index first_point;
  Index first_output_row;
};

// Where results for each point go: row-major arrays, of which any may be left out. A point with
// no data gets NaN and the label -1.
struct Destination {
  Floats memberships;        // n x k
  Floats noise_memberships;  // n
  Floats typicalities;       // n x k; possibilistic models only.
  Floats distances;          // n x k; costs, or their roots where they are squared distances.
  Floats fractions;          // n x k; the mixture of the centres that is nearest to the point.
  std::int32_t* labels = nullptr;  // n; -1 where noise has the largest membership.
  // In order, the first at point 0. Other output rows are left alone. Empty: row i for point i.
  std::vector<Run> runs;
};

struct Prediction {
  Matrix memberships;
  std::vector<std::int32_t> labels;
  double objective = 0;
};

// Both throw std::invalid_argument for an inconsistent model or unsuitable points.
Prediction predict(const FuzzyModel& model, const Points& points, const RunOptions& run = {});

// Writes into the caller's arrays and returns the objective.
double predict_into(const FuzzyModel& model, const Points& points, const Destination& destination,
                    const RunOptions& run = {});

}  // namespace softroot
