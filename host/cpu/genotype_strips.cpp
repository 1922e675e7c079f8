#include "cpu/genotype_strips.hpp"

#include "cpu/vectorized.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace corr::cpu {
namespace {

template <bool Gaps>
void count_by_words(GenotypeRow left, Range words, const StripWord* strip, StripCounts* totals) {
  const auto ones = [](Word word) { return static_cast<Word>(std::popcount(word)); };
  // A copy, which the compiler can keep in registers.
  StripCounts counts = *totals;
  for (Index word = words.begin; word < words.end; ++word, ++strip) {
    const Word homozygous = left.homozygous[word];
    const Word negative = left.negative[word];
    const Word called = left.called[word];
#pragma omp simd
    for (Index j = 0; j < strip_partners; ++j) {
      const Word both = homozygous & strip->homozygous[j];
      counts.both_homozygous[j] += ones(both);
      counts.opposite[j] += ones(both & (negative ^ strip->negative[j]));
      if constexpr (Gaps) {
        counts.both_called[j] += ones(called & strip->called[j]);
        counts.left_lost_homozygous[j] += ones(homozygous & ~strip->called[j]);
        counts.left_lost_negative[j] += ones(negative & ~strip->called[j]);
        counts.right_lost_homozygous[j] += ones(~called & strip->homozygous[j]);
        counts.right_lost_negative[j] += ones(~called & strip->negative[j]);
      }
    }
  }
  *totals = counts;
}

#ifdef __x86_64__

/// AVX2 has no instruction that counts bits. But it looks up the counts of 32 half bytes at once (Muła's method).
class ByteCounts {
 public:
  /// Each adds at most 8 to a byte.
  static constexpr Index most_additions = 31;

  [[CORR_FOR_AVX2]] ByteCounts() : counts_(_mm256_setzero_si256()) {}

  [[CORR_FOR_AVX2]] void add(__m256i bits) {
    const __m256i ones = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const __m256i low_halves = _mm256_set1_epi8(0x0f);
    counts_ = _mm256_add_epi8(counts_, _mm256_shuffle_epi8(ones, bits & low_halves));
    counts_ = _mm256_add_epi8(counts_, _mm256_shuffle_epi8(ones, _mm256_srli_epi16(bits, 4) & low_halves));
  }

  /// Adds each lane's eight bytes to its total.
  [[CORR_FOR_AVX2]] void add_to(Word* totals) const {
    *reinterpret_cast<__m256i*>(totals) += _mm256_sad_epu8(counts_, _mm256_setzero_si256());
  }

 private:
  __m256i counts_;
};

/// For the four partners from `j` on, and no more words than a ByteCounts takes.
template <bool Gaps>
[[gnu::always_inline, CORR_FOR_AVX2]] inline void count_lanes(GenotypeRow left, Range words, const StripWord* strip,
                                                              Index j, StripCounts& totals) {
  ByteCounts both_homozygous, opposite, both_called;
  ByteCounts left_lost_homozygous, left_lost_negative, right_lost_homozygous, right_lost_negative;
  for (Index word = words.begin; word < words.end; ++word, ++strip) {
    const __m256i homozygous = _mm256_set1_epi64x(static_cast<long long>(left.homozygous[word]));
    const __m256i negative = _mm256_set1_epi64x(static_cast<long long>(left.negative[word]));
    const __m256i their_homozygous = *reinterpret_cast<const __m256i*>(&strip->homozygous[j]);
    const __m256i their_negative = *reinterpret_cast<const __m256i*>(&strip->negative[j]);
    both_homozygous.add(homozygous & their_homozygous);
    opposite.add(homozygous & their_homozygous & (negative ^ their_negative));
    if constexpr (Gaps) {
      const __m256i called = _mm256_set1_epi64x(static_cast<long long>(left.called[word]));
      const __m256i their_called = *reinterpret_cast<const __m256i*>(&strip->called[j]);
      both_called.add(called & their_called);
      left_lost_homozygous.add(homozygous & ~their_called);
      left_lost_negative.add(negative & ~their_called);
      right_lost_homozygous.add(~called & their_homozygous);
      right_lost_negative.add(~called & their_negative);
    }
  }
  both_homozygous.add_to(&totals.both_homozygous[j]);
  opposite.add_to(&totals.opposite[j]);
  if constexpr (Gaps) {
    both_called.add_to(&totals.both_called[j]);
    left_lost_homozygous.add_to(&totals.left_lost_homozygous[j]);
    left_lost_negative.add_to(&totals.left_lost_negative[j]);
    right_lost_homozygous.add_to(&totals.right_lost_homozygous[j]);
    right_lost_negative.add_to(&totals.right_lost_negative[j]);
  }
}

template <bool Gaps>
[[gnu::flatten, CORR_FOR_AVX2]] void count_by_lookups(GenotypeRow left, Range words, const StripWord* strip,
                                                      StripCounts& totals) {
  for (Index run = 0; run < words.pieces(ByteCounts::most_additions); ++run) {
    const Range some = words.piece(run, ByteCounts::most_additions);
    for (Index j = 0; j < strip_partners; j += sizeof(__m256i) / sizeof(Word)) {
      count_lanes<Gaps>(left, some, strip + (some.begin - words.begin), j, totals);
    }
  }
}

#endif

}  // namespace

void count_strip(GenotypeRow left, Range words, const StripWord* strip, bool gaps, StripCounts& totals) {
#ifdef __x86_64__
  const VectorLevel level = vector_level.load(std::memory_order_relaxed);
  if (level == VectorLevel::avx2 || level == VectorLevel::avx512) {
    return (gaps ? count_by_lookups<true> : count_by_lookups<false>)(left, words, strip, totals);
  }
#endif
  gaps ? vectorized_popcount<count_by_words<true>>(left, words, strip, &totals)
       : vectorized_popcount<count_by_words<false>>(left, words, strip, &totals);
}

}  // namespace corr::cpu
