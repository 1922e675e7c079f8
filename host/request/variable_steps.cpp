#include "request/variable_steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/text.hpp>

#include "model/job.hpp"
#include "request/name_list.hpp"
#include "request/observation_steps.hpp"
#include "request/variable_filters.hpp"

namespace corr {
namespace {

bool is_a_step(const Normalization& normalization) { return normalization.kind != Normalization::Kind::none; }

bool filters_by_values(const Preparation& preparation) { return preparation.max_missing || preparation.top_variance; }

/// Names the second input in a phrase, and leaves the first understood.
std::string of_side(std::size_t side) { return side == 0 ? "" : " of the second"; }

std::string describe_normalization(const Normalization& normalization, const SourceInfo& info, std::size_t side) {
  const std::string each = (info.variables_are_cells ? "each cell" : "each observation") + of_side(side);
  if (normalization.kind == Normalization::Kind::clr) return "took the centred log-ratios of " + each;
  if (normalization.kind == Normalization::Kind::median) return "normalized " + each + " to the median total";
  return fmt::format("normalized {} to a total of {}", each, normalization.total);
}

/// Returns a tally for each of the first input's variables as read, if normalizing or `min_nonzero` had one made.
std::vector<math::Tally> normalize_sides(const Request& request, std::span<PreparedInput> sides, PreparationLog& log) {
  const Preparation& preparation = request.preparation;
  // Without either, a value is 0 after the transform just if it was before, so the filters' own pass can count.
  const bool counts_later =
      filters_by_values(preparation) && !is_a_step(preparation.normalize) && !takes_differences(preparation);
  std::vector<math::Tally> as_read;
  if (preparation.min_nonzero && !is_a_step(preparation.normalize) && !counts_later) {
    as_read = sides.front().tally(math::Summand::none).variables;
  }
  const std::array normalizations{preparation.normalize, preparation.with_normalize};
  for (std::size_t side = 0; side < sides.size(); ++side) {
    if (!is_a_step(normalizations.at(side))) continue;
    std::vector<math::Tally> tallies =
        sides[side].normalize(normalizations.at(side), traits_of(request.options.method).sorts());
    if (side == 0) as_read = std::move(tallies);
    log.tell(describe_normalization(normalizations.at(side), sides[side].info(), side));
  }
  return as_read;
}

void transform_sides(const Preparation& preparation, std::span<PreparedInput> sides, PreparationLog& log) {
  const std::array transforms{preparation.transform, second_transform(preparation)};
  for (std::size_t side = 0; side < sides.size(); ++side) sides[side].transform(transforms.at(side));
  // A difference belongs to its later end, so an input that takes none loses its first observation.
  const Index length = std::min(sides.front().info().columns, sides.back().info().columns);
  for (PreparedInput& side : sides) {
    if (side.info().columns > length) side.keep_observations(indices_of({1, length + 1}));
  }
  if (transforms[0] != transforms[1]) {
    log.tell(
        fmt::format("applied {} to the first and {} to the second", name_of(transforms[0]), name_of(transforms[1])));
  } else if (transforms[0] != Transform::none) {
    log.tell(fmt::format("applied {}", name_of(transforms[0])));
  }
}

void choose_variables(const Preparation& preparation, std::span<PreparedInput> sides, PreparationLog& log) {
  for (std::size_t side = 0; side < sides.size(); ++side) {
    const NameList& list = side == 0 ? preparation.variables : preparation.with_variables;
    if (list.empty()) continue;
    const std::string option = side == 0 ? "variables" : "with_variables";
    const Index before = sides[side].info().rows;
    sides[side].keep_variables(listed_variables(option, list, sides[side].info()));
    const Index after = sides[side].info().rows;
    log.tell(fmt::format("chose {} of {}{}", after, counted(before, "variable"), of_side(side)));
    log.dropped.push_back({.option = option, .variables = before - after});
  }
}

void apply_filters(const Preparation& preparation, PreparedInput& input, std::span<const math::Tally> as_read,
                   PreparationLog& log) {
  const std::vector<math::Scatter> scatters =
      filters_by_values(preparation) ? input.scatter() : std::vector<math::Scatter>{};
  const Picks& chosen = input.steps().variables;
  std::vector<Index> nonzero(preparation.min_nonzero ? input.info().rows : 0);
  for (Index row = 0; row < std::ssize(nonzero); ++row) {
    nonzero[row] = as_read.empty() ? scatters[row].nonzero : as_read[chosen ? (*chosen)[row] : row].nonzero;
  }
  FilteredVariables filtered = filter_variables(preparation, input.info().rows, nonzero, scatters);
  if (filtered.kept.empty()) {
    const FilterEffect& last = filtered.effects.back();
    throw InputError(fmt::format("{}: {} leaves nothing, as it drops {} {}; relax it", input.info().name,
                                 mention(last.option), counted(last.dropped, "variable"), last.reason));
  }
  for (const FilterEffect& effect : filtered.effects) {
    log.tell(fmt::format("dropped {} {}", counted(effect.dropped, "variable"), effect.reason));
    log.dropped.push_back({.option = effect.option, .variables = effect.dropped});
  }
  input.keep_variables(std::move(filtered.kept));
}

}  // namespace

std::vector<Index> listed_variables(const std::string& option, const NameList& list, const SourceInfo& info) {
  ListChoice choice(option, list);
  std::vector<Index> kept = choice.choose({info.rows, info.variable_names, info.variable_indices});
  choice.require_matches(info.variable_indices.empty() ? "variable of " + info.name
                                                       : "variable that is left of " + info.name);
  if (kept.empty()) throw InputError(fmt::format("{} leaves no variable of {}", mention(option), info.name));
  return kept;
}

std::optional<InputSteps> prepare_variables(const Request& request, std::span<PreparedInput> sides,
                                            PreparationLog& log) {
  const Preparation& preparation = request.preparation;
  const std::vector<math::Tally> as_read = normalize_sides(request, sides, log);
  transform_sides(preparation, sides, log);
  choose_variables(preparation, sides, log);
  if (!preparation.min_nonzero && !filters_by_values(preparation)) return std::nullopt;
  InputSteps unfiltered = sides.front().steps();
  apply_filters(preparation, sides.front(), as_read, log);
  return unfiltered;
}

}  // namespace corr
