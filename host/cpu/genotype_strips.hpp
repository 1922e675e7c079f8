#pragma once

#include <array>

#include "cpu/row_store.hpp"

// The counts of bits from which the products of genotypes follow. A strip of partners lies side by side in vectors, one
// in each lane, so that no sum has to be added across lanes.
namespace corr::cpu {

inline constexpr Index strip_partners = 16;

using PartnerWords = std::array<Word, strip_partners>;

/// The same 64 observations of each partner, as in GenotypeBits.
struct alignas(64) StripWord {
  PartnerWords homozygous;
  PartnerWords negative;
  PartnerWords called;
};

struct GenotypeRow {
  const Word* homozygous;
  const Word* negative;
  const Word* called;
};

/// Counts of observations, for one left row with each partner. What is `lost` lies in the other row's gaps.
struct alignas(64) StripCounts {
  PartnerWords both_homozygous;
  PartnerWords opposite;
  PartnerWords both_called;
  PartnerWords left_lost_homozygous;
  PartnerWords left_lost_negative;
  PartnerWords right_lost_homozygous;
  PartnerWords right_lost_negative;
};

/// Adds the counts of the left row's `words`, with which `strip` starts. Without `gaps`, only the first two.
void count_strip(GenotypeRow left, Range words, const StripWord* strip, bool gaps, StripCounts& totals);

}  // namespace corr::cpu
