#include "run/sorted_p_values.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/range.hpp"
#include "math/bins.hpp"

namespace corr {

SortedPValues::SortedPValues(std::span<const double> values, double* room, ThreadPool& pool) : sorted_(room) {
  // Both choices keep the counters to a few percent of the values' own memory.
  const int bits_of_an_octave = std::clamp(static_cast<int>(std::bit_width(values.size() >> 18)), 0, 4);
  const Range all{0, std::ssize(values)};
  const Index step = std::max<Index>(1 << 18, ceil_div(all.size(), pool.workers()));
  shift_ = math::Bins::mantissa_bits - bits_of_an_octave;
  const Index buckets = bucket_of(1) + 1;

  // For each piece and bucket: first how many values it has, then where the next of them goes.
  std::vector<std::vector<Index>> places(all.pieces(step), std::vector<Index>(buckets));
  const auto for_each_value = [&](auto visit) {
    pool.for_each(all.pieces(step), [&](Index piece, int) {
      const Range some = all.piece(piece, step);
      for (const double p : values.subspan(some.begin, some.size())) visit(p, places[piece][bucket_of(p)]);
    });
  };
  for_each_value([](double /*p*/, Index& count) { ++count; });
  starts_.assign(1, 0);
  for (Index bucket = 0; bucket < buckets; ++bucket) {
    Index next = starts_.back();
    for (std::vector<Index>& of_piece : places) next += std::exchange(of_piece[bucket], next);
    starts_.push_back(next);
  }
  for_each_value([room](double p, Index& place) { room[place++] = p; });

  std::vector<std::span<double>> unsorted;
  for (Index bucket = buckets - 1; bucket >= 0; --bucket) {
    const std::span some(room + starts_[bucket], room + starts_[bucket + 1]);
    // The p-values that underflowed to 0 may be most of all, and would keep one thread busy.
    if (!std::ranges::is_sorted(some)) unsorted.push_back(some);
  }
  pool.for_each(std::ssize(unsorted), [&](Index index, int) { std::ranges::sort(unsorted[index]); });
}

Index SortedPValues::bucket_of(double p) const { return math::key_of(p < 1 ? p : 1) >> shift_; }

Index SortedPValues::count_below(double p) const {
  const Index bucket = bucket_of(p);
  return std::lower_bound(sorted_ + starts_[bucket], sorted_ + starts_[bucket + 1], p) - sorted_;
}

}  // namespace corr
