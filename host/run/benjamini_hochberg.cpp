#include "run/benjamini_hochberg.hpp"

#include <algorithm>

namespace corr {

math::Bins bins_of_p_values() {
  constexpr int bits_of_an_octave = 5;
  return math::Bins::up_to_one(bits_of_an_octave);
}

/// A p that passes is at most level * rank / family, and its rank at most the count up to its bin.
FdrBracket bracket_fdr(std::span<const Index> counts, Index family, double level) {
  const math::Bins bins = bins_of_p_values();
  FdrBracket bracket;
  Index up_to_bin = 0;
  for (int bin = 0; bin < math::Bins::count; ++bin) {
    up_to_bin += counts[bin];
    if (up_to_bin == 0) continue;
    const double most_p = level * static_cast<double>(up_to_bin) / static_cast<double>(family) * (1 + 1e-12);
    if (bins.start(bin) <= most_p) bracket = {most_p, up_to_bin};
  }
  return bracket;
}

void write_q_values(std::span<const double> ascending_p, Index family, double* q) {
  double least_q = 1;
  for (Index rank = std::ssize(ascending_p); rank > 0; --rank) {
    least_q = std::min(least_q, ascending_p[rank - 1] * static_cast<double>(family) / static_cast<double>(rank));
    q[rank - 1] = least_q;
  }
}

}  // namespace corr
