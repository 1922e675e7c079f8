#include "source/chronology.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace corr {
namespace {

using Names = std::vector<std::string>;
using enum Chronology::Order;

TEST(Chronology, KnowsTheUsualLayoutsInBothDirections) {
  for (Names names : std::vector<Names>{{"2023-12-31", "2024-01-02", "2024-01-10"},
                                        {"12/31/2023", "1/2/2024", "1/10/2024"},
                                        {"31.12.99", "02.01.00", "01.02.00"},
                                        {"30/01/2024", "01/02/2024", "02/02/2024"},
                                        {"Fri, Dec 29, 2023", "Tue, Jan 2, 2024", "Thu, Feb 1, 2024"},
                                        {"Nov-23", "Dec-23", "Jan-24"},
                                        {"2023Q4", "2024Q1", "2024Q2"},
                                        {"195012", "195101", "195102"},
                                        {"20231231", "20240102", "20240110"},
                                        {"1999", "2000", "2001"},
                                        {"1700000000", "1700000060", "1700000120"},
                                        {"1/2/2024 12:30 AM", "1/2/2024 11:00 AM", "1/2/2024 1:00 PM"},
                                        {"2024-01-02T09:00:00.25Z", "2024-01-02T09:00:00.5Z", "2024-01-02T09:00:01Z"},
                                        {"2021-11-07 01:30:00-04:00", "2021-11-07 01:00:00-05:00"}}) {
    EXPECT_EQ(chronology_of(names).order, rising) << names.front();
    std::reverse(names.begin(), names.end());
    EXPECT_EQ(chronology_of(names).order, falling) << names.front();
  }
}

TEST(Chronology, OtherNamesAreNoDates) {
  for (const Names& names : std::vector<Names>{{"3", "2", "1"},
                                               {"s2021", "s2020"},
                                               {"MARCH1", "MARCH2"},
                                               {"", ""},
                                               {"2024-01-02", "total"},
                                               {"9876", "5432"},
                                               {"1-2-3-4", "1-2-3-5"}}) {
    EXPECT_EQ(chronology_of(names).order, no_dates) << names.front();
  }
}

TEST(Chronology, FindsTheFirstRepeatOrTurn) {
  const Chronology found = chronology_of(Names{"2024-01-01", "2024-01-02", "2024-01-02", "2024-01-01"});
  EXPECT_EQ(found.order, unordered);
  EXPECT_EQ(found.first_break, 2);
}

}  // namespace
}  // namespace corr
