#pragma once

#include <gmock/gmock.h>

#include <corr/error.hpp>
#include <limits>
#include <string>
#include <vector>

#include "formats/table/read_table.hpp"
#include "support/samples.hpp"

namespace corr::testing {

using Rows = std::vector<std::vector<double>>;
using Names = std::vector<std::string>;

inline const Rows values{{1.5, 2, -3}, {4, 0.25, 6}};
inline const Rows transposed{{1.5, 4}, {2, 0.25}, {-3, 6}};
inline const Names genes{"g1", "g2"};
inline const Names samples{"a", "b", "c"};
inline const TableOptions by_rows{.by = VariablesIn::rows};
inline const TableOptions by_columns{.by = VariablesIn::columns};

inline std::string repeated(std::string_view text, Index times) {
  std::string all;
  for (Index i = 0; i < times; ++i) all += text;
  return all;
}

inline std::unique_ptr<Table> parse(std::string_view text, const TableOptions& options = {}) {
  return read_table(table::open_memory(text, "t.csv"), options);
}

inline std::unique_ptr<Table> parse_as(const std::string& file, std::string_view text,
                                       const TableOptions& options = {}) {
  return read_table(table::open_memory(text, file), options);
}

/// All of them, as the command would print them.
inline std::string warnings_of(std::string_view text, const TableOptions& options = {}) {
  const std::unique_ptr<Table> table = parse(text, options);
  std::string all;
  for (const std::string& warning : table->info().warnings) all += spell(warning, spell_as_flag) + '\n';
  return all;
}

inline Rows values_of(const Source& source) {
  const SourceInfo& info = source.info();
  Rows rows(info.rows, std::vector<double>(info.columns));
  for (Index i = 0; i < info.rows; ++i) source.read({i, i + 1}, {0, info.columns}, rows[i].data(), info.columns);
  return rows;
}

/// Exactly equal, with gaps in the same places.
inline bool same_values(const Rows& left, const Rows& right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end(), [](const auto& one, const auto& other) {
    return std::equal(one.begin(), one.end(), other.begin(), other.end(),
                      [](double a, double b) { return a == b || (a != a && b != b); });
  });
}

inline void expect_table(std::string_view text, const Rows& values, const Names& variables, const Names& observations,
                         const TableOptions& options = {}) {
  SCOPED_TRACE(::testing::PrintToString(std::string(text.substr(0, 300))));
  try {
    const std::unique_ptr<Table> table = parse(text, options);
    EXPECT_PRED2(same_values, values_of(*table), values);
    EXPECT_EQ(table->info().variable_names, variables);
    EXPECT_EQ(table->info().observation_names, observations);
  } catch (const Error& error) {
    ADD_FAILURE() << error.what();
  }
}

inline void expect_refusal(std::string_view text, const Names& naming, const TableOptions& options = {}) {
  SCOPED_TRACE(::testing::PrintToString(std::string(text.substr(0, 300))));
  try {
    parse(text, options);
    ADD_FAILURE() << "it was read";
  } catch (const InputError& error) {
    EXPECT_THAT(error.what(), ::testing::StartsWith("t.csv: "));
    for (const std::string& part : naming) EXPECT_THAT(error.message(spell_as_flag), ::testing::HasSubstr(part));
  }
}

}  // namespace corr::testing
