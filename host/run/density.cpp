#include "run/density.hpp"

#include <algorithm>
#include <cfloat>
#include <mutex>
#include <numeric>
#include <utility>

#include "model/selection.hpp"
#include "run/pair_batches.hpp"

namespace corr {
namespace {

using math::Bins;
using math::PairRank;

/// The bin that holds the cut.
struct CutBin {
  /// Its strengths are from `least` to below `end`.
  double least = 0;
  double end = 0;
  Index pairs = 0;
  /// How many of them are kept.
  Index kept = 0;
};

CutBin bracket_cut(const Histogram& histogram, const std::vector<Index>& counts, Index wanted) {
  for (int bin = Bins::count - 1; bin >= 0; --bin) {
    if (counts[bin] >= wanted) {
      return {std::max(histogram.bins.start(bin), histogram.filter.least_strength), histogram.bins.start(bin + 1),
              counts[bin], wanted};
    }
    wanted -= counts[bin];
  }
  input_changed();
}

/// Whether the result's type has only one value in the bracket, so that all its pairs tie.
bool is_one_value(const CutBin& bracket, Precision precision) {
  const int unused_bits = precision == Precision::f32 ? DBL_MANT_DIG - FLT_MANT_DIG : 0;
  return math::key_of(bracket.end) <= math::key_of(bracket.least) + (Index{1} << unused_bits);
}

/// The narrowest bins that cover the bracket and leave the last one to what lies above it.
Bins divide(const CutBin& bracket) {
  const Index first = math::key_of(std::max(bracket.least, -DBL_MAX));
  const Index last = math::key_of(bracket.end) - 1;
  int shift = 0;
  while ((last >> shift) >= (first >> shift) + Bins::count - 1) ++shift;
  return {shift, first >> shift};
}

PairRank rank_bracket(const Execution& run, TileFlow& flow, math::Filter filter, CutBin bracket) {
  const bool all_tie = is_one_value(bracket, run.job.precision);
  std::vector<PairRank> ranks;
  std::mutex mutex;
  const auto collect = [&](Index, const Reducer::Values& values) {
    const std::lock_guard lock(mutex);
    for (const math::KeptPair& pair : std::get<std::span<const math::KeptPair>>(values)) {
      ranks.push_back({filter.strength(pair.r), pair.row, pair.col});
    }
  };
  filter.least_strength = bracket.least;
  const PairSearch search{.rows = {}, .filter = filter, .p_values = false, .ranks = {.below = bracket.end}};
  search_pairs(run, flow, search, run.writer, [&](Reducer& pairs, Index count) {
    // Ties may be too many to hold. But batches come in the ties' order, so only the one with the cut matters.
    if (all_tie && std::ssize(ranks) >= bracket.kept) return;
    if (all_tie) bracket.kept -= std::ssize(std::exchange(ranks, {}));
    pairs.read({0, count}, collect);
  });
  if (std::ssize(ranks) < bracket.kept) input_changed();
  const auto last = ranks.begin() + (bracket.kept - 1);
  std::nth_element(ranks.begin(), last, ranks.end(), [](const PairRank& a, const PairRank& b) { return a.before(b); });
  return *last;
}

}  // namespace

std::optional<PairRank> find_density_cut(const Execution& run, TileFlow& flow, double density) {
  constexpr int bits_of_an_octave = 8;
  Histogram histogram{filter_by_sign(run.job), Bins::up_to_one(bits_of_an_octave)};
  std::vector<Index> counts = count_pairs(run, flow, histogram);
  // Halves round to even, as in NumPy and R. Fewer pairs than that may have the sign.
  const Index wanted = std::min<Index>(std::llrint(density * static_cast<double>(counts.back())),
                                       std::reduce(counts.begin(), counts.end() - 1));
  if (wanted == 0) return std::nullopt;

  // A vector holds up to three times its size while it grows.
  const Index most_ranked =
      std::clamp<Index>(run.plan.spare_host_bytes / (3 * Index{sizeof(PairRank)}), Bins::count, 16 * mib);
  CutBin bracket = bracket_cut(histogram, counts, wanted);
  while (bracket.pairs > most_ranked && !is_one_value(bracket, run.job.precision)) {
    histogram.filter.least_strength = bracket.least;
    histogram.bins = divide(bracket);
    flow.expect(flow.order().count_touching({0, flow.left_panels()}));
    bracket = bracket_cut(histogram, count_pairs(run, flow, histogram), wanted);
  }
  return rank_bracket(run, flow, histogram.filter, bracket);
}

}  // namespace corr
