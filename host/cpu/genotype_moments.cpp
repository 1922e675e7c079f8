#include <algorithm>
#include <array>

#include "cpu/genotype_bits.hpp"
#include "cpu/pair_method.hpp"
#include "cpu/vectorized.hpp"
#include "math/integer_sums.hpp"

namespace corr::cpu {
namespace {

/// A strip of partners lies side by side in vectors, one in each lane, so that no sum has to be added across lanes.
constexpr Index strip_partners = 16;
/// So many words of a strip stay in the first-level cache while the left rows pass.
constexpr Index strip_words = 64;
/// So many left rows repay the packing of a strip.
constexpr Index rows_per_packing = 192;

using PartnerWords = std::array<Word, strip_partners>;

/// The same 64 observations of each partner.
struct alignas(64) StripWord {
  PartnerWords homozygous;
  PartnerWords negative;
  PartnerWords uncalled;
};

/// Of genotypes less 1, whose squares are 0 or 1.
struct GenotypeTotals {
  Index homozygous;
  Index negative;

  [[nodiscard]] math::IntegerRowSums less(Word lost_homozygous, Word lost_negative) const {
    const Index squares = homozygous - static_cast<Index>(lost_homozygous);
    const Index values = squares - 2 * (negative - static_cast<Index>(lost_negative));
    return {static_cast<double>(values), static_cast<double>(squares), 1};
  }
};

/// Counts of observations, for one left row with each partner. What is `lost` lies in the other row's gaps.
struct alignas(64) StripCounts {
  PartnerWords both_homozygous;
  PartnerWords opposite;
  PartnerWords left_lost_homozygous;
  PartnerWords left_lost_negative;
  PartnerWords right_lost_homozygous;
  PartnerWords right_lost_negative;
};

struct GenotypeRow {
  const Word* homozygous;
  const Word* negative;
  const Word* called;
};

template <bool Gaps>
void count_strip(GenotypeRow left, Range words, const StripWord* strip, StripCounts* totals) {
  const auto ones = [](Word word) { return static_cast<Word>(std::popcount(word)); };
  // A copy, which the compiler can keep in registers.
  StripCounts counts = *totals;
  for (Index word = words.begin; word < words.end; ++word, ++strip) {
    const Word homozygous = left.homozygous[word];
    const Word negative = left.negative[word];
    const Word uncalled = ~left.called[word];
#pragma omp simd
    for (Index j = 0; j < strip_partners; ++j) {
      const Word both = homozygous & strip->homozygous[j];
      counts.both_homozygous[j] += ones(both);
      counts.opposite[j] += ones(both & (negative ^ strip->negative[j]));
      if constexpr (Gaps) {
        counts.left_lost_homozygous[j] += ones(homozygous & strip->uncalled[j]);
        counts.left_lost_negative[j] += ones(negative & strip->uncalled[j]);
        counts.right_lost_homozygous[j] += ones(uncalled & strip->homozygous[j]);
        counts.right_lost_negative[j] += ones(uncalled & strip->negative[j]);
      }
    }
  }
  *totals = counts;
}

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
        vectorized<finish>(this, &block, rows, partners);
      }
    }
  }

 private:
  [[nodiscard]] GenotypeRow row_at(Index place) const {
    return {bits_[place], bits_[place] + store_.words(), store_.presence(place)};
  }

  /// The lanes past the last partner repeat it.
  void pack(Range places, Range words, StripWord* strip) const {
    for (Index j = 0; j < strip_partners; ++j) {
      const GenotypeRow row = row_at(std::min(places.begin + j, places.end - 1));
      for (Index word = words.begin; word < words.end; ++word) {
        StripWord& packed = strip[word - words.begin];
        packed.homozygous[j] = row.homozygous[word];
        packed.negative[j] = row.negative[word];
        packed.uncalled[j] = ~row.called[word];
      }
    }
  }

  /// `rows` and `partners` are within the block.
  void count(const PairBlock<T>& block, Range rows, Range partners) const {
    StripWord* strip = strips_[block.worker];
    StripCounts* counts = counts_[block.worker];
    std::fill_n(counts, rows.size(), StripCounts{});
    const Range places{block.right.begin + partners.begin, block.right.begin + partners.end};
    const bool partners_have_gaps = store_.any_gaps(places);
    const Range all_words{0, store_.words()};
    for (Index piece = 0; piece < all_words.pieces(strip_words); ++piece) {
      block.stop_if_cancelled();
      const Range words = all_words.piece(piece, strip_words);
      pack(places, words, strip);
      for (Index i = 0; i < rows.size(); ++i) {
        const Index place = block.left.begin + rows.begin + i;
        partners_have_gaps || store_.has_gaps(place)
            ? vectorized_popcount<count_strip<true>>(row_at(place), words, strip, counts + i)
            : vectorized_popcount<count_strip<false>>(row_at(place), words, strip, counts + i);
      }
    }
  }

  static void finish(const GenotypeMoments* self, const PairBlock<T>* block, Range rows, Range partners) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      const StripCounts& counts = self->counts_[block->worker][i - rows.begin];
      for (Index j = std::max(partners.begin, block->first_partner(i)); j < partners.end; ++j) {
        const math::PairValue value = self->value_of(block->left.begin + i, block->right.begin + j, block->shared(i, j),
                                                     counts, j - partners.begin);
        block->r.row(i)[j] = math::result_of<T>(value, self->moment_, block->diagonal && i == j);
      }
    }
  }

  [[nodiscard]] math::PairValue value_of(Index left, Index right, Index n, const StripCounts& counts, Index j) const {
    if (n < least_shared_) return {};
    const Index products = static_cast<Index>(counts.both_homozygous[j]) - 2 * static_cast<Index>(counts.opposite[j]);
    return math::integer_pair(static_cast<double>(n),
                              totals_[left]->less(counts.left_lost_homozygous[j], counts.left_lost_negative[j]),
                              totals_[right]->less(counts.right_lost_homozygous[j], counts.right_lost_negative[j]),
                              static_cast<double>(products), moment_);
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
