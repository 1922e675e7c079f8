#pragma once

#include <corr/export.hpp>
#include <corr/matrix.hpp>
#include <corr/options.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

// For a caller that cuts one job into blocks, as on a cluster: the engine's own rules for what spans the blocks.
namespace corr {

/// What a threshold and the orders below compare. It is NaN for a value that lacks the sign.
CORR_API std::vector<double> strengths_of(std::span<const double> values, Sign sign);

/// One element for each edge in all three. No strength is NaN, and indices count in the whole job.
struct RankedEdges {
  std::span<const Index> rows;
  std::span<const Index> cols;
  std::span<const double> strengths;
};

/// The places of the edges that Selection::top_k keeps, in its order.
CORR_API std::vector<Index> top_k_places(const RankedEdges& edges, Index k);
/// The places of the `count` edges that Selection::density keeps first, by row and column.
CORR_API std::vector<Index> strongest_places(const RankedEdges& edges, Index count);

/// A histogram. Those of several blocks add up. P-values above the false discovery rate may be left out of it.
CORR_API std::vector<Index> count_p_values(std::span<const double> p);
/// A p-value that no pair exceeds that passes Selection::fdr among `family` pairs; negative if none passes.
CORR_API double bound_on_p(std::span<const Index> histogram, Index family, double fdr);
/// For all p-values up to that bound, in ascending order. The q-values up to the rate are exact.
CORR_API std::vector<double> q_values(std::span<const double> ascending_p, Index family);

/// The warning of a job with so many observations whose edges have these counts, if it gives one.
CORR_API std::optional<std::string> warning_of_short_overlaps(std::span<const std::int32_t> n, Index observations);

}  // namespace corr
