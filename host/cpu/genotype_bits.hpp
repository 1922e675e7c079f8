#pragma once

#include <cstring>

#include "cpu/row_store.hpp"

namespace corr::cpu {

/// 64 genotypes, as one bit each in three words. A genotype less 1 is +1 or -1 if it is homozygous, and else 0.
struct GenotypeBits {
  Word called;
  Word homozygous;
  Word negative;
};

/// The bits at even places, moved together into the lower half.
inline Word even_bits(Word word) {
  word &= 0x5555555555555555;
  word = (word | word >> 1) & 0x3333333333333333;
  word = (word | word >> 2) & 0x0f0f0f0f0f0f0f0f;
  word = (word | word >> 4) & 0x00ff00ff00ff00ff;
  word = (word | word >> 8) & 0x0000ffff0000ffff;
  return (word | word >> 16) & 0xffffffff;
}

/// The bytes that genotype_bits() may read of a line of `count` genotypes.
inline Index padded_genotype_bytes(Index count) { return ceil_div(count, word_bits) * 2 * Index{sizeof(Word)}; }

/// The genotypes from 64 * `word` on, of a line of `count` in GenotypeEncoding. Those past its end are uncalled.
inline GenotypeBits genotype_bits(const void* line, Index word, Index count) {
  static_assert(std::endian::native == std::endian::little, "the first byte must hold a word's lowest bits");
  Word codes[2];
  std::memcpy(codes, static_cast<const std::byte*>(line) + word * sizeof codes, sizeof codes);
  const Word low = even_bits(codes[0]) | even_bits(codes[1]) << 32;
  const Word high = even_bits(codes[0] >> 1) | even_bits(codes[1] >> 1) << 32;
  const Word within = low_bits(count - word * word_bits);
  return {.called = (high | ~low) & within, .homozygous = ~(low ^ high) & within, .negative = low & high & within};
}

}  // namespace corr::cpu
