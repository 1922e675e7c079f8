#include "request/name_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <corr/error.hpp>
#include <corr/range.hpp>
#include <optional>
#include <unordered_map>
#include <utility>

#include "formats/table/small_table.hpp"
#include "formats/table/words.hpp"

namespace corr {
namespace {

/// "3" or "0-4", with both ends.
std::optional<Range> index_range(std::string_view text) {
  std::uint32_t first = 0;
  std::from_chars_result read = std::from_chars(text.begin(), text.end(), first);
  std::uint32_t last = first;
  if (read.ec == std::errc{} && read.ptr != text.end() && *read.ptr == '-') {
    read = std::from_chars(read.ptr + 1, text.end(), last);
  }
  if (read.ec != std::errc{} || read.ptr != text.end() || last < first) return std::nullopt;
  return Range{first, Index{last} + 1};
}

}  // namespace

std::vector<std::string> files_listed_in(const NameList& list) {
  std::vector<std::string> paths;
  for (const std::string& item : list) {
    if (item.starts_with('@') || item.starts_with("^@")) paths.push_back(item.substr(item.find('@') + 1));
  }
  return paths;
}

ListChoice::ListChoice(std::string option, const NameList& list)
    : option_(std::move(option)), leaves_out_(list.front().starts_with('^')) {
  for (std::string_view item : list) {
    if (leaves_out_ && item.starts_with('^')) item.remove_prefix(1);
    item.starts_with('@') ? add_lines_of(std::string(item.substr(1))) : add(item);
  }
  if (entries_.empty()) throw InputError(fmt::format("{} lists no name", mention(option_, list.front())));
}

void ListChoice::add(std::string_view text) {
  text = table::trimmed(text);
  if (!text.empty()) entries_.push_back({std::string(text)});
}

void ListChoice::add_lines_of(const std::string& path) {
  const std::string text = table::read_small_text(path);
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = text.find_first_of("\r\n", begin);
    const std::string_view line = table::trimmed(std::string_view(text).substr(begin, end - begin));
    const bool quoted = line.size() > 1 && line.front() == '"' && line.back() == '"';
    add(quoted ? line.substr(1, line.size() - 2) : line);
  }
}

bool ListChoice::has_only_indices() const {
  return std::ranges::all_of(entries_, [](const Entry& entry) { return index_range(entry.text).has_value(); });
}

void ListChoice::mark_names(std::span<const std::string> names, std::vector<bool>& listed) {
  std::unordered_multimap<std::string_view, Entry*> plain;
  std::vector<Entry*> patterns;
  for (Entry& entry : entries_) {
    if (entry.text.find('*') == std::string::npos) {
      plain.emplace(entry.text, &entry);
    } else {
      patterns.push_back(&entry);
    }
  }
  for (std::size_t place = 0; place < names.size(); ++place) {
    const std::string_view name = table::trimmed(names[place]);
    for (auto [same, end] = plain.equal_range(name); same != end; ++same) listed[place] = same->second->matched = true;
    for (Entry* pattern : patterns) {
      if (table::matches(pattern->text, name)) listed[place] = pattern->matched = true;
    }
  }
  example_ = fmt::format("its names are such as {}", table::excerpt(names.front()));
}

void ListChoice::mark_indices(const Axis& axis, std::vector<bool>& listed) {
  const Index end = axis.indices.empty() ? axis.count : axis.indices.back() + 1;
  const auto place_of = [&](Index index) -> Index {
    return axis.indices.empty() ? index : std::ranges::lower_bound(axis.indices, index) - axis.indices.begin();
  };
  for (Entry& entry : entries_) {
    const std::optional<Range> range = entry.text == "*" ? Range{0, end} : index_range(entry.text);
    if (!range || (axis.indices.empty() && range->end > end)) continue;
    const Range places{place_of(range->begin), place_of(range->end)};
    std::fill(listed.begin() + places.begin, listed.begin() + places.end, true);
    entry.matched = entry.matched || !places.empty();
  }
  example_ = fmt::format("it has no names, so give indices from 0 to {}, or ranges such as 0-{}", end - 1, end / 2);
}

std::vector<Index> ListChoice::choose(const Axis& axis) {
  std::vector<bool> listed(axis.count);
  axis.names.empty() ? mark_indices(axis, listed) : mark_names(axis.names, listed);
  std::vector<Index> kept;
  for (Index place = 0; place < axis.count; ++place) {
    if (listed[place] != leaves_out_) kept.push_back(place);
  }
  return kept;
}

void ListChoice::require_matches(std::string_view what) const {
  const auto unmatched = std::ranges::find(entries_, false, &Entry::matched);
  if (unmatched == entries_.end()) return;
  const Index others = std::ranges::count(entries_, false, &Entry::matched) - 1;
  throw InputError(fmt::format("{}: {}{} no {}; {}", mention(option_), table::excerpt(unmatched->text),
                               others > 0 ? fmt::format(" and {} more match", others) : " matches", what, example_));
}

}  // namespace corr
