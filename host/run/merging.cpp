#include <algorithm>
#include <corr/error.hpp>
#include <corr/merging.hpp>
#include <utility>

#include "math/pair_rank.hpp"
#include "model/selection.hpp"
#include "run/benjamini_hochberg.hpp"

namespace corr {
namespace {

struct PlacedRank {
  math::PairRank rank;
  Index place;
};

std::vector<PlacedRank> placed_ranks(const RankedEdges& edges) {
  if (edges.rows.size() != edges.strengths.size() || edges.cols.size() != edges.strengths.size()) {
    throw UsageError("the edges' rows, columns and strengths differ in number");
  }
  std::vector<PlacedRank> ranks(edges.strengths.size());
  for (Index place = 0; place < std::ssize(ranks); ++place) {
    const double strength = edges.strengths[place];
    if (std::isnan(strength)) throw UsageError("an edge without a strength has no rank; leave it out");
    ranks[place] = {
        {strength, static_cast<std::int32_t>(edges.rows[place]), static_cast<std::int32_t>(edges.cols[place])}, place};
  }
  return ranks;
}

}  // namespace

std::vector<double> strengths_of(std::span<const double> values, Sign sign) {
  Job job;
  job.precision = Precision::f64;
  job.selection.sign = sign;
  const math::Filter filter = filter_by_sign(job);
  std::vector<double> strengths(values.size());
  std::ranges::transform(values, strengths.begin(), [&](double value) {
    return filter.strength(value) >= filter.least_strength ? filter.strength(value) : math::not_a_number;
  });
  return strengths;
}

std::vector<Index> top_k_places(const RankedEdges& edges, Index k) {
  std::vector<PlacedRank> ranks = placed_ranks(edges);
  std::sort(ranks.begin(), ranks.end(), [](const PlacedRank& a, const PlacedRank& b) {
    return a.rank.row != b.rank.row ? a.rank.row < b.rank.row : a.rank.before(b.rank);
  });
  std::vector<Index> places;
  for (Index i = 0; i < std::ssize(ranks) && k > 0; ++i) {
    if (i < k || ranks[i - k].rank.row != ranks[i].rank.row) places.push_back(ranks[i].place);
  }
  return places;
}

std::vector<Index> strongest_places(const RankedEdges& edges, Index count) {
  std::vector<PlacedRank> ranks = placed_ranks(edges);
  const auto end = ranks.begin() + std::clamp<Index>(count, 0, std::ssize(ranks));
  std::nth_element(ranks.begin(), end, ranks.end(),
                   [](const PlacedRank& a, const PlacedRank& b) { return a.rank.before(b.rank); });
  std::sort(ranks.begin(), end, [](const PlacedRank& a, const PlacedRank& b) {
    return std::pair(a.rank.row, a.rank.col) < std::pair(b.rank.row, b.rank.col);
  });
  std::vector<Index> places(end - ranks.begin());
  std::transform(ranks.begin(), end, places.begin(), [](const PlacedRank& kept) { return kept.place; });
  return places;
}

std::vector<Index> count_p_values(std::span<const double> p) {
  const math::Bins bins = bins_of_p_values();
  std::vector<Index> counts(math::Bins::count);
  for (const double value : p) counts[bins.of(value)] += std::isnan(value) ? 0 : 1;
  return counts;
}

double bound_on_p(std::span<const Index> histogram, Index family, double fdr) {
  if (std::ssize(histogram) != math::Bins::count) throw UsageError("this is no histogram of count_p_values()");
  return bracket_fdr(histogram, family, fdr).most_p;
}

std::vector<double> q_values(std::span<const double> ascending_p, Index family) {
  std::vector<double> q(ascending_p.size());
  write_q_values(ascending_p, family, q.data());
  return q;
}

}  // namespace corr
