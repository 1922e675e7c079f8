#pragma once

#include <corr/names.hpp>
#include <optional>
#include <vector>

// Every struct here grows only at its end.
namespace corr {

/// What is raised to the power: |r|, (1 + r) / 2, or r where it is positive.
enum class Adjacency { unsigned_r, signed_r, hybrid };
template <>
inline constexpr std::array names_of<Adjacency>{"unsigned"sv, "signed"sv, "hybrid"sv};

/// The signed topological overlap gives an unsigned adjacency the sign of r, so that opposed paths cancel.
enum class Tom { unsigned_tom, signed_tom };
template <>
inline constexpr std::array names_of<Tom>{"unsigned"sv, "signed"sv};

/// (1 - s) C + s mean(diagonal) I.
struct Shrinkage {
  /// s, from 0 to 1. Without it, Ledoit and Wolf's estimate from the data.
  std::optional<double> amount{};
};

/// What is made of the matrix before it is written or searched, in the order of the fields. `distance` comes after a
/// selection. Edges then hold the function's value in Edge::r, and their n and p mean nothing.
struct MatrixFunction {
  /// Makes the matrix positive definite.
  bool repair = false;
  std::optional<Shrinkage> shrink{};
  bool partial = false;
  /// `power` and `tom` imply Adjacency::unsigned_r.
  std::optional<Adjacency> adjacency{};
  /// Default 6, and 12 for Adjacency::signed_r.
  std::optional<double> power{};
  std::optional<Tom> tom{};
  /// 1 less the value.
  bool distance = false;

  /// Tries `powers` on the adjacency instead. The result is Report::soft_threshold, and its table goes to Files::out.
  bool soft_threshold = false;
  /// Default 1 to 10, and 12 to 20 by 2.
  std::vector<double> powers{};
};

/// How well the connectivities k at one power follow a power law, as in WGCNA's pickSoftThreshold.
struct PowerFit {
  double power = 0;
  double r2 = 0;
  double slope = 0;
  double mean_k = 0;
  double median_k = 0;
  double max_k = 0;
};

struct SoftThreshold {
  /// By ascending power.
  std::vector<PowerFit> fits{};
  /// The first whose r2 passes `good_fit`.
  std::optional<double> power{};

  static constexpr double good_fit = 0.85;
};

}  // namespace corr
