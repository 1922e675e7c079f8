#include <fmt/core.h>

#include <cmath>
#include <random>

#include "formats/table/table_support.hpp"

namespace corr::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

/// With rows g0, g1, ... and columns s0, s1, ...
template <class Value>
std::string table_of(Index rows, Index columns, Value value) {
  std::string text = "id";
  for (Index j = 0; j < columns; ++j) text += fmt::format(",s{}", j);
  for (Index i = 0; i < rows; ++i) {
    text += fmt::format("\ng{}", i);
    for (Index j = 0; j < columns; ++j) text += fmt::format(",{}", static_cast<double>(value(i, j)));
  }
  return text;
}

class SuspectValues : public ::testing::Test {
 protected:
  double normal(double mean, double deviation) { return std::normal_distribution(mean, deviation)(random_); }

  /// Overdispersed counts, of genes whose means span orders of magnitude in libraries of unequal depth.
  double count(Index gene, Index sample, double level) {
    const double mean = level * std::exp(static_cast<double>(gene % 9)) * (sample == 1 ? 4 : 1);
    return std::poisson_distribution<int>(mean * std::exp(normal(0, 0.6)))(random_);
  }

 private:
  std::mt19937_64 random_{1};
};

TEST_F(SuspectValues, ObservationsThatCarryTheVarianceAreNamed) {
  for (const Index columns : {5, 12, 3000}) {
    const std::string text = table_of(
        20, columns, [&](Index, Index j) { return j == 0 || j == columns - 1 ? normal(5e6, 1e6) : normal(8, 1); });
    const std::string last = fmt::format("s{}", columns - 1);
    EXPECT_THAT(warnings_of(text), HasSubstr("--drop s0," + last));
    EXPECT_EQ(warnings_of(text, {.drop = {"s0", last}}), "");
  }
  EXPECT_THAT(warnings_of(table_of(20, 8, [&](Index, Index j) { return j == 2 ? normal(0.4, 0.1) : normal(25, 1); })),
              HasSubstr("'s2'"));
  EXPECT_THAT(warnings_of(table_of(30, 4, [&](Index i, Index) { return normal(i == 29 ? 300 : 10, 1); }), by_columns),
              HasSubstr("--observations ^g29"));
}

TEST_F(SuspectValues, AFarOutValueThatRepeatsNamesNa) {
  for (const double code : {-200.0, -99.99, -999.25, 9999.0, 1e20, -12345.0}) {
    const std::string text =
        table_of(200, 3, [&](Index i, Index j) { return j == 1 && i % 20 == 7 ? code : normal(18, 4); });
    const std::string spelled = fmt::format("{}", code);
    EXPECT_THAT(warnings_of(text, by_columns), AllOf(HasSubstr("'s1'"), HasSubstr("--na " + spelled)));
    EXPECT_EQ(warnings_of(text, {.by = VariablesIn::columns, .na = {spelled}}), "");
  }
  const auto warnings = [&](auto value, const TableOptions& options) {
    return warnings_of(table_of(100, 6, value), options);
  };
  EXPECT_THAT(warnings([&](Index i, Index) { return i < 4 ? -9 : i + 14; }, by_columns), HasSubstr("--na -9"));
  EXPECT_THAT(warnings([&](Index i, Index) { return i < 4 ? 9999 : 60 * i; }, by_columns), HasSubstr("--na 9999"));
  EXPECT_THAT(warnings([&](Index i, Index) { return i > 9 ? -200 : normal(9, 2); }, by_columns),
              HasSubstr("--na -200"));
  EXPECT_THAT(warnings([&](Index i, Index j) { return i % 30 == j ? -999 : normal(9, 2); }, by_rows),
              HasSubstr("--na -999"));
  EXPECT_THAT(warnings([&](Index i, Index) { return i < 3   ? -999
                                                    : i < 9 ? -99.99
                                                            : normal(1, 5); }, by_columns),
              HasSubstr("--na -999,-99.99"));
}

TEST_F(SuspectValues, AShortOutageInALongSeriesIsFound) {
  const std::string text = table_of(40000, 2, [&](Index i, Index) { return i / 10 == 150 ? -9999 : i % 17; });
  EXPECT_THAT(warnings_of(text, by_columns), HasSubstr("--na -9999"));
}

TEST_F(SuspectValues, OrdinaryDataGetsNoWarning) {
  for (const Index samples : {4, 6, 40}) {
    for (const std::string& text : {
             table_of(600, samples, [&](Index i, Index j) { return count(i, j, 1); }),
             table_of(600, samples, [&](Index i, Index j) { return count(i, j, 0.002); }),
             table_of(600, samples, [&](Index i, Index j) { return std::log2(count(i, j, 0.02) + 0.001); }),
             table_of(600, samples, [&](Index, Index) { return normal(0, 1) > 0.8 ? 0 : normal(25, 1); }),
             table_of(600, samples, [&](Index, Index) { return std::round(normal(0, 80)); }),
             table_of(600, samples, [&](Index, Index) { return 1e4 * std::round(normal(0, 300)); }),
             table_of(600, samples, [&](Index, Index) { return normal(0, 1) > 1.5 ? 1 : 0; }),
         }) {
      EXPECT_EQ(warnings_of(text), "");
      EXPECT_EQ(warnings_of(text, by_columns), "");
    }
  }
}

}  // namespace
}  // namespace corr::testing
