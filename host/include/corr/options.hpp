#pragma once

#include <corr/matrix.hpp>
#include <functional>
#include <optional>
#include <vector>

// Every struct here grows only at its end.
namespace corr {

enum class Method { pearson, spearman, kendall, bicor, cosine, covariance };
enum class Missing { pairwise, complete, propagate, error, mean };
enum class Precision { f32, f64 };
enum class Device { automatic, gpu, cpu };
enum class Math { automatic, sgemm, tensor };
/// A pair's strength is |r|, r among the positive pairs, -r among the negative ones, or r itself.
enum class Sign { both, positive, negative, signed_r };
/// What an edge list can say of a pair. `weight` stands for r where the value is a function of it.
enum class EdgeField { row, col, r, r2, n, p, q, weight };
/// A number for each variable, over its partners that are not NaN. `degree` counts those that pass the threshold and
/// the sign, and `strength` adds up their strengths. The others take all partners, and are NaN without any.
enum class Summary { degree, strength, mean, mean_z, rms };

/// What an engine may use. A budget or thread count of 0 lets corr choose from what the machine has.
struct Resources {
  int gpu = 0;
  Index gpu_memory = 0;
  Index host_memory = 0;
  int threads = 0;
};

struct Options {
  Method method = Method::pearson;
  Missing missing = Missing::pairwise;
  /// Pairs with fewer shared observations are NaN. Default 2, and 3 for selections.
  std::optional<Index> min_overlap{};
  /// A matrix is computed in its own element type. Selections default to f64 for f64 input and for covariance.
  std::optional<Precision> precision{};
  bool fisher_z = false;
  Device device = Device::automatic;
  Math math = Math::automatic;
  /// Called on the caller's thread about 20 times a second with the share done. False stops the job.
  std::function<bool(double)> progress{};
  /// For bicor: at most this share of a variable's values on either side gets weight 0, as WGCNA's maxPOutliers.
  std::optional<double> max_outliers{};
};

/// How far apart the two variables of a pair may lie.
struct Within {
  Index distance = 0;
  /// Whether it counts bases on one chromosome, by SourceInfo::loci, rather than variables.
  bool bases = false;
};

/// Which pairs to keep: those that pass every criterion that is set.
struct Selection {
  std::optional<Index> top_k{};
  std::optional<double> threshold{};
  std::optional<double> fdr{};
  Sign sign = Sign::both;
  /// The strongest pairs, as a share of those that are not NaN. Ties go to the lower row, then the lower column.
  std::optional<double> density{};
  std::optional<double> max_p{};
  /// Other pairs are not computed, and count neither for FDR nor for density.
  std::optional<Within> within{};
  /// What a file of edges holds, in this order; empty for the usual fields. Edge::p is NaN unless it is needed.
  std::vector<EdgeField> fields{};
  /// Gives these numbers for each variable instead of edges. It goes with `threshold`, `sign` and `within`.
  std::vector<Summary> summary{};
};

}  // namespace corr
