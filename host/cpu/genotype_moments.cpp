#include <algorithm>
#include <array>

#include "cpu/genotype_bits.hpp"
#include "cpu/genotype_strips.hpp"
#include "cpu/pair_method.hpp"
#include "cpu/vectorized.hpp"
#include "math/integer_sums.hpp"

namespace corr::cpu {
namespace {

/// So many words of a strip stay in the first-level cache while the left rows pass.
constexpr Index strip_words = 64;
/// So many left rows repay the packing of a strip.
constexpr Index rows_per_packing = 192;

/// Of genotypes less 1, whose squares are 0 or 1.
struct GenotypeTotals {
  Word homozygous;
  Word negative;
};

/// A count fits 32 bits, from which AVX2 converts whole vectors.
double count_as_double(Word count) { return static_cast<std::int32_t>(count); }

math::IntegerRowSums sums_of(Word homozygous, Word negative) {
  return {count_as_double(homozygous) - 2 * count_as_double(negative), count_as_double(homozygous), 1};
}

/// The rows' own counts, for each partner of a strip.
struct StripTotals {
  PartnerWords homozygous;
  PartnerWords negative;
};

GenotypeTotals split_line(const void* line, Index observations, Word* homozygous, Word* negative) {
  GenotypeTotals totals{};
  for (Index word = 0; word < ceil_div(observations, word_bits); ++word) {
    const GenotypeBits bits = genotype_bits(line, word, observations);
    homozygous[word] = bits.homozygous;
    negative[word] = bits.negative;
    totals.homozygous += std::popcount(bits.homozygous);
    totals.negative += std::popcount(bits.negative);
  }
  return totals;
}

/// Pearson, covariance and cosine of genotypes that the store keeps packed. Every sum is a count of bits, and exact.
/// A block with gaps gets its n from the same pass.
template <class T>
class GenotypeMoments final : public PairMethod<T> {
 public:
  explicit GenotypeMoments(const MethodSetup& setup)
      : job_(setup.job),
        store_(setup.store),
        moment_(traits_of(job_.method).moment.value_or(math::Moment::pearson)),
        least_shared_(std::max(job_.min_overlap, job_.missing == Missing::propagate ? job_.observations() : 0)),
        bits_(setup.workspace.per_row<Word>(2 * store_.words())),
        totals_(setup.workspace.per_row<GenotypeTotals>()),
        strips_(setup.workspace.per_worker<StripWord>(std::min(strip_words, store_.words()))),
        counts_(setup.workspace.per_worker<StripCounts>(std::min(rows_per_packing, setup.block_rows))) {}

  void prepare(Index place, int /*worker*/) const override {
    *totals_[place] = vectorized_popcount<split_line>(store_[place].values, store_.observations(), bits_[place],
                                                      bits_[place] + store_.words());
  }

  void compute(const PairBlock<T>& block) const override {
    const Range all_partners{0, block.r.columns};
    for (Index strip = 0; strip < all_partners.pieces(strip_partners); ++strip) {
      const Range partners = all_partners.piece(strip, strip_partners);
      const Range all_rows{0, block.diagonal ? partners.end : block.r.rows};
      for (Index group = 0; group < all_rows.pieces(rows_per_packing); ++group) {
        const Range rows = all_rows.piece(group, rows_per_packing);
        count(block, rows, partners);
        moment_ == math::Moment::pearson ? vectorized<finish<true>>(this, &block, rows, partners)
                                         : vectorized<finish<false>>(this, &block, rows, partners);
      }
    }
  }

 private:
  [[nodiscard]] GenotypeRow row_at(Index place) const {
    return {bits_[place], bits_[place] + store_.words(), store_.presence(place)};
  }

  static Range places_of(const PairBlock<T>& block, Range partners) {
    return {block.right.begin + partners.begin, block.right.begin + partners.end};
  }

  /// The lanes past the last partner repeat it.
  void pack(Range places, Range words, StripWord* strip) const {
    for (Index j = 0; j < strip_partners; ++j) {
      const GenotypeRow row = row_at(std::min(places.begin + j, places.end - 1));
      for (Index word = words.begin; word < words.end; ++word) {
        StripWord& packed = strip[word - words.begin];
        packed.homozygous[j] = row.homozygous[word];
        packed.negative[j] = row.negative[word];
        packed.called[j] = row.called[word];
      }
    }
  }

  /// `rows` and `partners` are within the block.
  void count(const PairBlock<T>& block, Range rows, Range partners) const {
    StripWord* strip = strips_[block.worker];
    StripCounts* counts = counts_[block.worker];
    std::fill_n(counts, rows.size(), StripCounts{});
    const Range places = places_of(block, partners);
    const bool partners_have_gaps = store_.any_gaps(places);
    const Range all_words{0, store_.words()};
    for (Index piece = 0; piece < all_words.pieces(strip_words); ++piece) {
      block.stop_if_cancelled();
      const Range words = all_words.piece(piece, strip_words);
      pack(places, words, strip);
      for (Index i = 0; i < rows.size(); ++i) {
        const Index place = block.left.begin + rows.begin + i;
        count_strip(row_at(place), words, strip, partners_have_gaps || store_.has_gaps(place), counts[i]);
      }
    }
  }

  /// Pearson has a copy of its own, without a branch, so that it vectorizes.
  template <bool Pearson>
  static void finish(const GenotypeMoments* self, const PairBlock<T>* block, Range rows, Range partners) {
    const Range places = places_of(*block, partners);
    const bool partners_have_gaps = self->store_.any_gaps(places);
    StripTotals right{};
    for (Index j = 0; j < places.size(); ++j) {
      right.homozygous[j] = self->totals_[places.begin + j]->homozygous;
      right.negative[j] = self->totals_[places.begin + j]->negative;
    }
    for (Index i = rows.begin; i < rows.end; ++i) {
      const Index place = block->left.begin + i;
      StripCounts& counts = self->counts_[block->worker][i - rows.begin];
      if (!partners_have_gaps && !self->store_.has_gaps(place)) counts.both_called.fill(block->observations);
      const auto values =
          self->values_of(*self->totals_[place], right, counts, Pearson ? math::Moment::pearson : self->moment_,
                          block->diagonal ? i - partners.begin : -1);
      const Range wanted{std::max(partners.begin, block->first_partner(i)), partners.end};
      for (Index j = wanted.begin; j < wanted.end; ++j) block->r.row(i)[j] = values[j - partners.begin];
      for (Index j = wanted.begin; j < wanted.end && block->gaps; ++j) {
        block->n.row(i)[j] = static_cast<std::int32_t>(counts.both_called[j - partners.begin]);
        if (block->diagonal) block->n.row(j)[i] = block->n.row(i)[j];
      }
    }
  }

  /// `own_lane` is that of the left row itself, if the strip has it.
  [[nodiscard]] std::array<T, strip_partners> values_of(GenotypeTotals left, const StripTotals& right,
                                                        const StripCounts& counts, math::Moment moment,
                                                        Index own_lane) const {
    const auto least = static_cast<double>(least_shared_);
    std::array<T, strip_partners> values;
    for (Index j = 0; j < strip_partners; ++j) {
      const double n = count_as_double(counts.both_called[j]);
      const math::PairValue value = math::integer_pair(
          n, sums_of(left.homozygous - counts.left_lost_homozygous[j], left.negative - counts.left_lost_negative[j]),
          sums_of(right.homozygous[j] - counts.right_lost_homozygous[j],
                  right.negative[j] - counts.right_lost_negative[j]),
          sums_of(counts.both_homozygous[j], counts.opposite[j]).values, moment);
      const T result = math::result_of<T>(value, moment, j == own_lane);
      values[j] = n < least ? static_cast<T>(math::not_a_number) : result;
    }
    return values;
  }

  const Job& job_;
  const RowStore& store_;
  math::Moment moment_;
  Index least_shared_;
  /// A row's homozygous bits, and then its negative ones.
  Arrays<Word> bits_;
  Arrays<GenotypeTotals> totals_;
  Arrays<StripWord> strips_;
  Arrays<StripCounts> counts_;
};

}  // namespace

template <class T>
std::unique_ptr<PairMethod<T>> make_genotype_moments(const MethodSetup& setup) {
  return std::make_unique<GenotypeMoments<T>>(setup);
}

template std::unique_ptr<PairMethod<float>> make_genotype_moments(const MethodSetup&);
template std::unique_ptr<PairMethod<double>> make_genotype_moments(const MethodSetup&);

}  // namespace corr::cpu
