#pragma once

#include <corr/matrix.hpp>
#include <span>
#include <string>

namespace corr {

/// How names run, if all of them are dates of one layout.
struct Chronology {
  enum class Order { no_dates, rising, falling, unordered };

  Order order = Order::no_dates;
  /// If unordered: the first name that repeats the one before, or turns back.
  Index first_break = 0;
};

/// Dates have the year first or last, a month in figures or English, and may go on with a time. Where day and month
/// could be either way round, a reading that puts the names in order wins.
Chronology chronology_of(std::span<const std::string> names);

}  // namespace corr
