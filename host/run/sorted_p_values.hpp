#pragma once

#include <span>
#include <vector>

#include "core/thread_pool.hpp"

namespace corr {

/// P-values in ascending order. They are dealt into buckets by their leading bits, which lets all threads share the
/// sort, and starts a search among millions near its end.
class SortedPValues {
 public:
  SortedPValues() = default;
  /// Sorts `values`, which lie from 0 to 1, into `room`.
  SortedPValues(std::span<const double> values, double* room, ThreadPool& pool);

  [[nodiscard]] double operator[](Index place) const { return sorted_[place]; }
  /// How many are smaller.
  [[nodiscard]] Index count_below(double p) const;

 private:
  [[nodiscard]] Index bucket_of(double p) const;

  double* sorted_ = nullptr;
  int shift_ = 0;
  /// Of each bucket, and last their end.
  std::vector<Index> starts_;
};

}  // namespace corr
