#include "source/suspect_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <corr/error.hpp>
#include <map>
#include <span>

#include "core/text.hpp"

namespace corr {
namespace {

/// The index-th of `count` places spread evenly from 0 to `last`.
Index spread(Index index, Index count, Index last) { return count > 1 ? index * last / (count - 1) : 0; }

/// Calls `visit` with each of some variables' values at the same observations, and returns those observations. They are
/// evenly spread runs that include both ends, where annotations stand.
template <class Visit>
std::vector<Index> visit_sample(const Source& source, Index most_observations, Index most_values, Visit visit) {
  constexpr Index most_variables = 512;
  constexpr Index most_runs = 16;
  const SourceInfo& info = source.info();
  const Index runs = info.columns <= most_observations ? 1 : most_runs;
  const Index length = std::min(info.columns, most_observations) / runs;
  std::vector<Index> observations(runs * length);
  for (Index i = 0; i < runs * length; ++i)
    observations[i] = spread(i / length, runs, info.columns - length) + i % length;
  const Index variables = std::min({info.rows, most_variables, most_values / std::max<Index>(runs * length, 1)});
  std::vector<double> values(runs * length);
  for (Index i = 0; i < variables && length > 0; ++i) {
    const Index row = spread(i, variables, info.rows - 1);
    for (Index at = 0; at < runs * length; at += length) {
      read_doubles(source, {row, row + 1}, {observations[at], observations[at] + length}, &values[at]);
    }
    visit(row, std::span<const double>(values));
  }
  return observations;
}

/// Reorders the values, of which there must be some.
double quantile(std::vector<double>& values, double share) {
  const auto nth = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

/// The places of the few values that carry nearly all of a variable's variance and are on another scale than the rest.
/// The scale keeps a deeply sequenced sample from counting. Nothing if the variable is too short or constant.
std::optional<std::vector<Index>> find_dominant(std::span<const double> values) {
  constexpr Index most_dominant = 8;
  constexpr double least_share = 0.9;
  constexpr double least_step = 5;
  constexpr double least_ratio = 8;
  std::vector<double> present;
  std::copy_if(values.begin(), values.end(), std::back_inserter(present), [](double x) { return std::isfinite(x); });
  if (present.size() < 4) return std::nullopt;
  const double median = quantile(present, 0.499);
  std::vector<std::pair<double, Index>> distances;
  double squares = 0;
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (!std::isfinite(values[i])) continue;
    squares += std::pow(distances.emplace_back(std::abs(values[i] - median), i).first, 2);
  }
  if (squares == 0) return std::nullopt;
  const Index few = std::min(most_dominant, std::ssize(distances) / 2);
  std::partial_sort(distances.begin(), distances.begin() + few + 1, distances.end(), std::greater());
  std::vector<Index> places;
  std::size_t dominant = 0;
  double carried = 0;
  for (Index k = 0; k < few; ++k) {
    const auto [distance, place] = distances[k];
    const double ratio = values[place] / median;
    if (distance == 0 || (ratio > 1 / least_ratio && ratio < least_ratio)) break;
    places.push_back(place);
    carried += distance * distance;
    if (carried >= least_share * squares && distance >= least_step * distances[k + 1].first) dominant = places.size();
  }
  places.resize(dominant);
  return places;
}

std::optional<std::string> check_dominant_observations(const Source& source, bool drops_by_name) {
  // With fewer variables, short ones would agree by chance.
  constexpr Index fewest_votes = 3;
  std::map<Index, Index> votes;
  Index voters = 0;
  const std::vector<Index> observations =
      visit_sample(source, 1024, 32 * 1024, [&](Index, std::span<const double> values) {
        const std::optional<std::vector<Index>> places = find_dominant(values);
        if (!places) return;
        ++voters;
        for (const Index place : *places) ++votes[place];
      });
  std::erase_if(votes, [&](const auto& vote) { return vote.second < fewest_votes || 2 * vote.second <= voters; });
  if (votes.empty()) return std::nullopt;
  const SourceInfo& info = source.info();
  const bool named = !info.observation_names.empty();
  std::string described;
  std::string list;
  for (const auto& vote : votes) {
    const Index column = observations[vote.first];
    std::string name = named ? printable(info.observation_names[column]) : std::to_string(column);
    described += (described.empty() ? "" : ", ") + (named ? "'" + name + "'" : "index " + name);
    // A list cannot hold a comma, but * matches one.
    std::replace(name.begin(), name.end(), ',', '*');
    list.append(list.empty() ? "" : ",").append(name);
  }
  return fmt::format(
      "{}: nearly all the variance of most variables lies in {} ({}), which will decide the correlations; leave out "
      "what is an annotation or a total with {}",
      info.name, counted(std::ssize(votes), "observation"), described,
      drops_by_name && named ? mention("drop", list) : mention("observations", "^" + list));
}

/// Whether people use such a number for missing: a row of nines or of another digit, a round negative number, or the
/// end of a type's range.
bool looks_like_code(double value) {
  constexpr std::array codes{9.9F,  9.99F, 9.999F, 99.F,   99.9F,   99.99F,  99.999F, 666.F,
                             777.F, 888.F, 7777.F, 8888.F, 32767.F, 32768.F, 65535.F, 2147483647.F};
  const double size = std::abs(value);
  if (size < (value < 0 ? 9 : 99)) return false;
  if (size >= 1e20 || value == -9) return true;
  const double leading_place = std::pow(10, std::floor(std::log10(size)));
  if (value <= -100 && size <= 1e5 && std::fmod(size, leading_place) == 0) return true;
  for (double power = 1000; power <= size + 3; power *= 10) {
    if (size < power && size + 3 >= power) return true;
  }
  return std::find(codes.begin(), codes.end(), static_cast<float>(size)) != codes.end();
}

/// How often each of a variable's far-out values occurs, for those that may be codes.
std::map<double, Index> find_far_out(std::span<const double> values) {
  constexpr Index fewest_repeats = 3;
  double least = INFINITY;
  double greatest = -least;
  for (const double x : values) {
    least = x < least ? x : least;
    greatest = x > greatest ? x : greatest;
  }
  const auto is_candidate = [&](double end) {
    return end != 0 && (looks_like_code(end) || std::count(values.begin(), values.end(), end) >= fewest_repeats);
  };
  const bool low = is_candidate(least);
  const bool high = is_candidate(greatest);
  if (!low && !high) return {};

  std::map<double, Index> counts;
  std::vector<double> rest;
  for (const double x : values) {
    if (!std::isfinite(x)) continue;
    const bool at_end = (low && x == least) || (high && x == greatest);
    // A variable can have two codes, such as -999 and -99.99, of which only one is its least value.
    if (at_end || (low && x < 0 && looks_like_code(x))) {
      ++counts[x];
    } else {
      rest.push_back(x);
    }
  }
  if (rest.size() < 2) return {};
  const double bottom = *std::min_element(rest.begin(), rest.end());
  const double top = *std::max_element(rest.begin(), rest.end());
  std::erase_if(counts, [&](const auto& count) {
    const double value = count.first;
    const Index times = count.second;
    // Any other number must be beyond doubt: the floor of log counts and the levels of a category repeat too.
    if (!looks_like_code(value)) return top == bottom || std::abs(value) < 20 * std::max(top, -bottom);
    // Counts have long tails upwards, in which a lone 99 is nothing special.
    if (value > 0)
      return value - top <= (top - bottom) / (times < fewest_repeats ? 1 : 4) || (value == 99 && times == 1);
    if (bottom >= 0 && times > 1) return false;
    return bottom - value <= 2 * (quantile(rest, 0.9) - quantile(rest, 0.1));
  });
  return counts;
}

/// The range of the values that look like no code.
struct OrdinarySpan {
  void add(std::span<const double> values) {
    for (const double x : values) {
      if (!(x < least || x > greatest) || looks_like_code(x)) continue;
      least = std::min(least, x);
      greatest = std::max(greatest, x);
    }
  }

  [[nodiscard]] bool holds(double value) const { return value > least && value < greatest; }

  double least = INFINITY;
  double greatest = -least;
};

std::optional<std::string> check_codes(const Source& source) {
  constexpr std::size_t most_codes = 6;
  const SourceInfo& info = source.info();
  std::map<double, Index> counts;
  std::map<double, Index> first_variable;
  // Among a few values any may stand apart by chance, so there a code must lie beyond those of all variables.
  constexpr Index short_length = 16;
  OrdinarySpan span;
  // A sensor fails for a short while, so a few long variables are read whole.
  constexpr Index most_values = 1024 * 1024;
  const Index most_observations = std::clamp<Index>(most_values / std::max<Index>(info.rows, 1), 16 * 1024, 128 * 1024);
  visit_sample(source, most_observations, most_values, [&](Index row, std::span<const double> values) {
    for (const auto& [value, times] : find_far_out(values)) {
      counts[value] += times;
      first_variable.emplace(value, row);
    }
    if (info.columns < short_length) span.add(values);
  });
  std::erase_if(counts, [&](const auto& count) { return count.second < 2 || span.holds(count.first); });
  if (counts.empty()) return std::nullopt;
  const auto spelled = [&](double value) {
    return info.type == Precision::f32 ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  };
  while (counts.size() > most_codes) counts.erase(std::prev(counts.end()));
  std::string list;
  for (const auto& count : counts) list.append(list.empty() ? "" : ",").append(spelled(count.first));
  const double first = counts.begin()->first;
  return fmt::format(
      "{}: {} occurs repeatedly, far from the other values of variable {}, and is read as a value; if it is a code for "
      "missing, give {}",
      info.name, spelled(first), printable(describe_variable(info, first_variable[first])), mention("na", list));
}

}  // namespace

std::vector<std::string> find_suspect_values(const Source& source, bool drops_by_name) {
  std::vector<std::string> warnings;
  if (auto warning = check_codes(source)) warnings.push_back(std::move(*warning));
  if (auto warning = check_dominant_observations(source, drops_by_name)) warnings.push_back(std::move(*warning));
  return warnings;
}

}  // namespace corr
