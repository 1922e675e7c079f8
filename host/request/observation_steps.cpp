#include "request/observation_steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/text.hpp>

#include "request/name_list.hpp"
#include "source/chronology.hpp"
#include "source/matching.hpp"
#include "source/transform.hpp"

namespace corr {
namespace {

bool has_dates(const SourceInfo& info) {
  return chronology_of(info.observation_names).order != Chronology::Order::no_dates;
}

bool names_observations(PreparedInput& side) { return !side.info().observation_names.empty(); }

void require_equal_lengths(const SourceInfo& first, const SourceInfo& second) {
  if (first.columns == second.columns) return;
  throw InputError(
      fmt::format("{} has {} but {} has {}; the lengths must agree unless both name their observations, so check {}",
                  first.name, counted(first.columns, "observation"), second.name, second.columns, mention("by")));
}

void choose_observations(const NameList& list, std::span<PreparedInput> sides, PreparationLog& log) {
  ListChoice choice("observations", list);
  PreparedInput& first = sides.front();
  PreparedInput& second = sides.back();
  const auto choose_from = [&](PreparedInput& side) {
    return choice.choose({side.info().columns, side.info().observation_names});
  };
  std::vector<std::vector<Index>> kept;
  if (names_observations(first) == names_observations(second)) {
    for (PreparedInput& side : sides) kept.push_back(choose_from(side));
  } else {
    // They are paired by position, so the list chooses from whichever it is written for.
    require_equal_lengths(first.info(), second.info());
    kept.assign(2, choose_from(names_observations(first) != choice.has_only_indices() ? first : second));
  }
  choice.require_matches("observation of " + first.info().name + (sides.size() > 1 ? " or " + second.info().name : ""));
  const Index before = first.info().columns;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    if (kept[side].empty()) {
      throw InputError(fmt::format("{} leaves no observation of {}", mention("observations"), sides[side].info().name));
    }
    sides[side].keep_observations(std::move(kept[side]));
  }
  log.tell(fmt::format("chose {} of {}", first.info().columns, counted(before, "observation")));
  log.dropped.push_back({.option = "observations", .observations = before - first.info().columns});
}

void match_observations(PreparedInput& left, PreparedInput& right, bool order_matters, PreparationLog& log) {
  const SourceInfo& first = left.info();
  const SourceInfo& second = right.info();
  if (!names_observations(left) || !names_observations(right)) {
    require_equal_lengths(first, second);
    return log.tell(fmt::format("paired {} by position", counted(first.columns, "observation")));
  }
  const auto tell_matched = [&](Index shared) {
    log.tell(
        fmt::format("matched {} by name, of {} and {}", counted(shared, "observation"), first.columns, second.columns));
  };
  if (first.observation_names == second.observation_names) return tell_matched(first.columns);
  Matches matches = match_by_name(first, second);
  const Index shared = std::ssize(matches.left);
  if (order_matters && !std::ranges::is_sorted(matches.right) && !has_dates(first)) {
    throw InputError(
        fmt::format("{} and {} list their observations in different orders, and no dates tell which is "
                    "that of time; sort both with the oldest first",
                    first.name, second.name));
  }
  if (shared < std::max(first.columns, second.columns)) {
    log.warnings.push_back(fmt::format("{} and {} share the names of {}, of {} and {}; the others are left out",
                                       first.name, second.name, counted(shared, "observation"), first.columns,
                                       second.columns));
  }
  tell_matched(shared);
  left.keep_observations(std::move(matches.left));
  right.keep_observations(std::move(matches.right));
}

void put_oldest_first(std::span<PreparedInput> sides, PreparationLog& log) {
  const SourceInfo& dated = (names_observations(sides.front()) ? sides.front() : sides.back()).info();
  const Chronology chronology = chronology_of(dated.observation_names);
  if (chronology.order == Chronology::Order::unordered) {
    log.warnings.push_back(
        fmt::format("{}: the dates repeat or are out of order, first where {} follows {}; they are taken as they "
                    "stand, so sort them with one observation for each",
                    dated.name, describe_observation(dated, chronology.first_break),
                    describe_observation(dated, chronology.first_break - 1)));
  }
  if (chronology.order != Chronology::Order::falling) return;
  std::vector<Index> reversed = indices_of({0, dated.columns});
  std::ranges::reverse(reversed);
  for (PreparedInput& side : sides) side.keep_observations(reversed);
  log.tell("the dates fall, so read oldest first");
}

}  // namespace

Transform second_transform(const Preparation& preparation) {
  return preparation.with_transform.value_or(preparation.transform);
}

bool takes_differences(const Preparation& preparation) {
  return depends_on_order(preparation.transform) || depends_on_order(second_transform(preparation));
}

bool needs_oldest_first(const Request& request) {
  return takes_differences(request.preparation) || request.preparation.half_life || request.batch.window;
}

void arrange_observations(const Request& request, std::span<PreparedInput> sides, PreparationLog& log) {
  const Preparation& preparation = request.preparation;
  const bool order_matters = needs_oldest_first(request);
  if (!preparation.observations.empty()) choose_observations(preparation.observations, sides, log);
  if (sides.size() == 2) match_observations(sides.front(), sides.back(), order_matters, log);
  if (order_matters) put_oldest_first(sides, log);
}

}  // namespace corr
