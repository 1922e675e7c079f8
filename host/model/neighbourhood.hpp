#pragma once

#include <span>
#include <vector>

#include "model/job.hpp"

namespace corr {

/// Which pairs Selection::within admits. Every variable has a place on one line, on which chromosomes lie farther apart
/// than any distance. The places may come in any order, though only sorted ones leave most tiles out.
class Neighbourhood {
 public:
  enum class Admits { none, some, all };

  /// Without Selection::within it admits every pair, and holds no places.
  explicit Neighbourhood(const Job& job);

  [[nodiscard]] bool admits_all() const { return places_.empty(); }
  [[nodiscard]] Index distance() const { return distance_; }
  /// Of the result's rows, and of its columns.
  [[nodiscard]] std::span<const Index> row_places() const { return std::span(places_).first(rows_); }
  [[nodiscard]] std::span<const Index> column_places() const { return std::span(places_).last(columns_); }

  /// `some` may be said of a rectangle that holds no pair after all.
  [[nodiscard]] Admits admits(Range rows, Range columns) const;

  /// From the least of some variables' places to past the greatest.
  static Range extent_of(std::span<const Index> places, Range variables);

 private:
  Index rows_;
  Index columns_;
  Index distance_ = 0;
  std::vector<Index> places_;
};

/// Throws UsageError if a distance in bases is asked of a source without positions.
void check_neighbourhood(const Job& job);

}  // namespace corr
