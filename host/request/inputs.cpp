#include "request/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/text.hpp>
#include <numeric>

#include "request/arrays.hpp"
#include "request/reading_options.hpp"
#include "source/chronology.hpp"
#include "source/matching.hpp"
#include "source/observation_subset.hpp"
#include "source/transform.hpp"

namespace corr {
namespace {

std::vector<Index> indices_of(Range range) {
  std::vector<Index> indices(range.size());
  std::iota(indices.begin(), indices.end(), range.begin);
  return indices;
}

Transform second_transform(const Preparation& preparation) {
  return preparation.with_transform.value_or(preparation.transform);
}

bool order_matters(const Request& request) {
  return depends_on_order(request.preparation.transform) || depends_on_order(second_transform(request.preparation));
}

bool has_dates(const SourceInfo& info) {
  return chronology_of(info.observation_names).order != Chronology::Order::no_dates;
}

}  // namespace

Inputs::Inputs(const Request& request, int threads, Index host_budget, Timeline& timeline)
    : opener_(request.options, threads, host_budget, timeline) {
  open(request);
  if (has_second()) match_observations(order_matters(request));
  if (order_matters(request)) put_oldest_first();
  transform(request.preparation);
}

void Inputs::open(const Request& request) {
  // An entry of drop or keep that serves two files need match a column of only one. A file that is no table matches
  // none.
  const Reading& own = request.with_reading;
  const bool shared = std::holds_alternative<std::string>(request.with) && own.drop.empty() && own.keep.empty();
  std::vector<std::string> not_in_first = shared ? request.reading.drop : std::vector<std::string>{};
  if (shared) not_in_first.insert(not_in_first.end(), request.reading.keep.begin(), request.reading.keep.end());
  std::vector<std::string> not_in_second = not_in_first;

  sides_.push_back(opener_.open(request.input, request.reading,
                                {.unmatched = shared ? &not_in_first : nullptr, .takes_stack = true}));
  if (is_given(request.with)) {
    sides_.push_back(opener_.open(request.with, second_reading(request),
                                  {.name = "y",
                                   .is_second = true,
                                   .takes_vector = !own.by,
                                   .unmatched = shared ? &not_in_second : nullptr,
                                   .takes_stack = true}));
  }
  const auto in_neither =
      std::find_first_of(not_in_first.begin(), not_in_first.end(), not_in_second.begin(), not_in_second.end());
  if (in_neither != not_in_first.end()) {
    throw InputError(fmt::format("neither {} nor {} has a column '{}'; check {} and {}", left()->info().name,
                                 right()->info().name, *in_neither, mention("drop"), mention("keep")));
  }
  warnings_ = opener_.warnings();
  opened_ = sides_;
  for (Side& side : sides_) {
    describe(side->info());
    if (side->info().members > 0) side = side->member(0);
    for (std::string& warning : repeated_name_warnings(side->info())) warnings_.push_back(std::move(warning));
  }
}

void Inputs::describe(const SourceInfo& info) {
  description_ +=
      fmt::format("{} {}: {}{} x {} (variables x observations)", description_.empty() ? "read" : "; and", info.name,
                  info.members > 0 ? counted(info.members, "member") + " of " : "", info.rows, info.columns);
  if (!info.stored_as.empty()) description_ += ", " + info.stored_as;
  for (const std::string& phrase : info.skipped) {
    description_ += (&phrase == info.skipped.data() ? ", skipped " : ", ") + phrase;
  }
}

void Inputs::match_observations(bool order_matters) {
  const SourceInfo& first = left()->info();
  const SourceInfo& second = right()->info();
  if (first.observation_names.empty() || second.observation_names.empty()) {
    if (first.columns != second.columns) {
      throw InputError(fmt::format(
          "{} has {} but {} has {}; the lengths must agree unless both name their observations, so check {}",
          first.name, counted(first.columns, "observation"), second.name, second.columns, mention("by")));
    }
    description_ += fmt::format("; paired {} by position", counted(first.columns, "observation"));
    return;
  }
  Index shared = first.columns;
  if (first.observation_names != second.observation_names) {
    Matches matches = match_by_name(first, second);
    shared = std::ssize(matches.left);
    if (order_matters && !std::is_sorted(matches.right.begin(), matches.right.end()) && !has_dates(first)) {
      throw InputError(
          fmt::format("{} and {} list their observations in different orders, and no dates tell which is "
                      "that of time; sort both with the oldest first",
                      first.name, second.name));
    }
    if (shared < std::max(first.columns, second.columns)) {
      warnings_.push_back(fmt::format("{} and {} share the names of {}, of {} and {}; the others are left out",
                                      first.name, second.name, counted(shared, "observation"), first.columns,
                                      second.columns));
    }
    keep_observations(sides_.front(), std::move(matches.left));
    keep_observations(sides_.back(), std::move(matches.right));
  }
  description_ +=
      fmt::format("; matched {} by name, of {} and {}", counted(shared, "observation"), first.columns, second.columns);
}

void Inputs::put_oldest_first() {
  const SourceInfo& dated = (left()->info().observation_names.empty() ? right() : left())->info();
  const Chronology chronology = chronology_of(dated.observation_names);
  if (chronology.order == Chronology::Order::unordered) {
    warnings_.push_back(
        fmt::format("{}: the dates repeat or are out of order, first where {} follows {}; they are taken as they "
                    "stand, so sort them "
                    "with one observation for each",
                    dated.name, describe_observation(dated, chronology.first_break),
                    describe_observation(dated, chronology.first_break - 1)));
  }
  if (chronology.order != Chronology::Order::falling) return;
  std::vector<Index> reversed = indices_of({0, dated.columns});
  std::reverse(reversed.begin(), reversed.end());
  for (Side& side : sides_) keep_observations(side, reversed);
  description_ += "; the dates fall, so read oldest first";
}

void Inputs::transform(const Preparation& preparation) {
  const std::array transforms{preparation.transform, second_transform(preparation)};
  for (std::size_t index = 0; index < sides_.size(); ++index) {
    if (transforms.at(index) != Transform::none) wrap<TransformedSource>(sides_[index], transforms.at(index));
  }
  // A difference belongs to its later end, so an input that takes none loses its first observation.
  const Index length = std::min(left()->info().columns, right()->info().columns);
  for (Side& side : sides_) {
    if (side->info().columns > length) keep_observations(side, indices_of({1, length + 1}));
  }
  if (transforms[0] != transforms[1]) {
    description_ +=
        fmt::format("; applied {} to the first and {} to the second", name_of(transforms[0]), name_of(transforms[1]));
  } else if (transforms[0] != Transform::none) {
    description_ += fmt::format("; applied {}", name_of(transforms[0]));
  }
}

void Inputs::keep_observations(Side& side, std::vector<Index> kept) {
  if (std::ssize(kept) == side->info().columns && std::is_sorted(kept.begin(), kept.end())) return;
  wrap<ObservationSubset>(side, std::move(kept));
}

template <class Step, class... Arguments>
void Inputs::wrap(Side& side, Arguments&&... arguments) {
  const Side& below = underlying_.emplace_back(readable_on_host(side));
  side = std::make_shared<Step>(*below, std::forward<Arguments>(arguments)...);
}

}  // namespace corr
