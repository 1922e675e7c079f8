#pragma once

#include <optional>
#include <string>

#include "reference/pair.hpp"
#include "reference/validate.hpp"

namespace corr::reference {

/// The accuracy promise.
constexpr double tolerance_of(Precision precision) { return precision == Precision::f32 ? 5e-5 : 1e-12; }

struct Place {
  Index row = 0;
  Index column = 0;

  bool operator<(const Place& other) const { return row != other.row ? row < other.row : column < other.column; }
};

/// What a result says of a pair. A matrix may come without n and p.
struct Reported {
  double r = undefined;
  std::optional<double> n{};
  std::optional<double> p{};
};

/// The largest error and the first fault among the pairs compared so far, whatever their order.
class Findings {
 public:
  explicit Findings(const Job& job) : job_(job) {}

  void compare(Place place, const Reported& reported, const Pair& exact);
  /// `what` follows the name of the place in the summary.
  void add_fault(Place place, std::string what);
  void add_pairs(Index count) { pairs_ += count; }
  void merge(const Findings& other);

  /// `remark` ends the summary of a result that passed.
  [[nodiscard]] Validation outcome(const std::string& remark = "") const;

 private:
  struct Deviation {
    double error = 0;
    Place place;
    double reported = 0;
    double exact = 0;
  };
  struct Fault {
    Place place;
    std::string what;
  };

  void compare_r(Place place, double reported, const Pair& exact);
  void compare_p(Place place, double reported_r, double reported_p, Pair exact);
  void note(const Deviation& deviation);
  [[nodiscard]] std::string describe(Place place) const;

  const Job& job_;
  Index pairs_ = 0;
  std::optional<Deviation> worst_;
  std::optional<Fault> first_fault_;
};

}  // namespace corr::reference
