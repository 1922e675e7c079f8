#include "source/matching.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/error.hpp>
#include <corr/text.hpp>
#include <optional>
#include <unordered_map>

namespace corr {
namespace {

constexpr Index repeated = -1;

/// Each observation's index by its name, or `repeated`.
std::unordered_map<std::string_view, Index> index_observations(const SourceInfo& info) {
  std::unordered_map<std::string_view, Index> indices(info.columns);
  for (Index i = 0; i < info.columns; ++i) {
    const auto [entry, is_new] = indices.emplace(info.observation_names[i], i);
    if (!is_new) entry->second = repeated;
  }
  return indices;
}

struct Repeats {
  /// How many names equal an earlier one, and the first that does.
  Index count = 0;
  std::string_view first;
};

/// A table of indices with open addressing, since a node for each of millions of names would pass a small budget.
Repeats find_repeats(const std::vector<std::string>& names) {
  constexpr std::int32_t vacant = -1;
  std::vector<std::int32_t> table(names.size() * 3 / 2 + 1, vacant);
  Repeats repeats;
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::size_t slot = std::hash<std::string>{}(names[i]) % table.size();
    while (table[slot] != vacant && names[table[slot]] != names[i]) slot = (slot + 1) % table.size();
    if (table[slot] == vacant) {
      table[slot] = static_cast<std::int32_t>(i);
    } else if (repeats.count++ == 0) {
      repeats.first = names[i];
    }
  }
  return repeats;
}

}  // namespace

Matches match_by_name(const SourceInfo& left, const SourceInfo& right) {
  const auto in_left = index_observations(left);
  const auto in_right = index_observations(right);
  Matches matches;
  for (Index i = 0; i < left.columns; ++i) {
    const std::string& name = left.observation_names[i];
    const auto partner = in_right.find(name);
    if (partner == in_right.end()) continue;
    if (partner->second == repeated || in_left.at(name) == repeated) {
      throw InputError(fmt::format(
          "{}: several observations are named '{}', so matching them by name is ambiguous; rename or drop them",
          partner->second == repeated ? right.name : left.name, name));
    }
    matches.left.push_back(i);
    matches.right.push_back(partner->second);
  }
  if (matches.left.size() >= 2) return matches;
  throw InputError(fmt::format(
      "{} and {} share the name of {} observation (their first are {} and {}); name them alike, or check {}", left.name,
      right.name, matches.left.empty() ? "no" : "only one", describe_observation(left, 0),
      describe_observation(right, 0), mention("by")));
}

std::vector<std::string> repeated_name_warnings(const SourceInfo& info) {
  std::vector<std::string> warnings;
  if (const Repeats repeats = find_repeats(info.variable_names); repeats.count > 0) {
    warnings.push_back(fmt::format("{}: {}, first '{}': a graph or a lookup made from the names merges those variables",
                                   info.name, counted(repeats.count, "duplicate name"), repeats.first));
  }
  if (const Repeats repeats = find_repeats(info.observation_names); repeats.count > 0) {
    warnings.push_back(
        fmt::format("{}: {} among the observations, first '{}': each counts as an observation of its own", info.name,
                    counted(repeats.count, "duplicate name"), repeats.first));
  }
  return warnings;
}

}  // namespace corr
