#include "formats/table/doubts.hpp"

#include <fmt/core.h>

#include <array>
#include <set>

#include "core/range.hpp"
#include "formats/table/annotations.hpp"
#include "formats/table/clues.hpp"

namespace corr::table {
namespace {

using namespace std::string_view_literals;
using Columns = std::set<Index>;

/// Proteomics and RNA-seq tools write several blocks with a column for each sample. These are the blocks that people
/// correlate, the most usual first.
constexpr std::array quantities{"LFQ intensity *"sv,
                                "* MaxLFQ Intensity"sv,
                                "Reporter intensity corrected *"sv,
                                "Ratio H/L normalized *"sv,
                                "Intensity *"sv,
                                "* Intensity"sv,
                                "Abundance: *"sv,
                                "* Peak area"sv,
                                "*TPM*"sv,
                                "*FPKM*"sv};

template <class Predicate>
Columns value_columns_where(const Layout& layout, Predicate holds) {
  Columns found;
  for (Index column = 0; column < layout.width(); ++column) {
    if (layout.roles[column] == Role::value && is_near_an_end(column, layout.width()) && holds(column)) {
      found.insert(column);
    }
  }
  return found;
}

/// The longest run of neighbouring columns about which there is no doubt.
Range longest_clean_run(const Layout& layout, const Columns& doubtful) {
  Range longest;
  for (Range run; run.end < layout.width();) {
    const bool clean = layout.roles[run.end] == Role::value && !doubtful.contains(run.end);
    ++run.end;
    if (!clean) run.begin = run.end;
    if (run.size() >= longest.size()) longest = run;
  }
  return longest;
}

/// The start or else the end that the names share, as a pattern: GSM* for GSM101 and GSM102.
std::string shared_pattern(std::span<const std::string> names) {
  std::string_view start = names[0];
  std::string_view end = names[0];
  for (const std::string& name : names) {
    while (!name.starts_with(start)) start.remove_suffix(1);
    while (!name.ends_with(end)) end.remove_prefix(1);
  }
  start = start.substr(0, start.find_last_not_of("0123456789") + 1);
  if (!start.empty()) return as_pattern(start) + '*';
  return end.size() > 1 ? '*' + as_pattern(end) : "";
}

bool fits_only_samples(std::string_view pattern, const Layout& layout, const Columns& doubtful) {
  const auto fits = [&](const std::string& name) { return matches(pattern, name); };
  return std::count_if(layout.names.begin(), layout.names.end(), fits) >= 2 &&
         std::none_of(doubtful.begin(), doubtful.end(), [&](Index column) { return fits(layout.names[column]); });
}

/// The first of the known quantities that the table has, also as R and others rewrite names; or nothing.
std::string quantity_pattern(const Layout& layout, const Columns& doubtful) {
  for (const std::string_view quantity : quantities) {
    for (const char space : {' ', '.', '_'}) {
      std::string pattern(quantity);
      std::replace(pattern.begin(), pattern.end(), ' ', space);
      if (fits_only_samples(pattern, layout, doubtful)) return pattern;
    }
  }
  return {};
}

/// Of a run of columns, those after any that lead it with names unlike the rest: samples are numbered, and annotations
/// are not.
Range samples_in(Range run, const Layout& layout) {
  Range samples = run;
  while (2 * samples.size() > run.size() + 2 && has_digit(layout.names[run.end - 1]) &&
         !has_digit(layout.names[samples.begin])) {
    ++samples.begin;
  }
  return samples;
}

/// Annotations of unknown names show by their place: before the numbered samples, and among other annotations.
Columns find_by_place(const Layout& layout, const Columns& doubtful) {
  const Range run = longest_clean_run(layout, doubtful);
  const Range samples = samples_in(run, layout);
  if (samples.size() < 2 || !has_digit(layout.names[samples.begin])) return {};
  const Index end = doubtful.empty() ? run.begin : samples.begin;
  return value_columns_where(layout, [&](Index column) { return column < end && !has_digit(layout.names[column]); });
}

/// A pattern that fits the samples and no doubtful column, or nothing.
std::string sample_pattern(const Layout& layout, const Columns& doubtful) {
  if (!layout.has_header()) return {};
  if (std::string quantity = quantity_pattern(layout, doubtful); !quantity.empty()) return quantity;
  const Range samples = samples_in(longest_clean_run(layout, doubtful), layout);
  if (samples.size() < 2 || layout.by == VariablesIn::columns) return {};
  const std::string pattern = shared_pattern(std::span(layout.names).subspan(samples.begin, samples.size()));
  return !pattern.empty() && fits_only_samples(pattern, layout, doubtful) ? pattern : "";
}

std::string list_names(const Layout& layout, const Columns& columns) {
  constexpr std::size_t most_named = 24;
  std::string list;
  std::size_t count = 0;
  for (const Index column : columns) {
    if (++count > most_named) return list + ", ...";
    list += (count > 1 ? ", " : "") + excerpt(layout.column_name(column));
  }
  return list;
}

std::string describe_doubts(const Layout& layout, const Columns& doubtful) {
  return fmt::format("{} ({}) may describe the rows rather than hold values", counted(std::ssize(doubtful), "column"),
                     list_names(layout, doubtful));
}

/// The options that leave all the doubtful columns out at once.
std::string ways_to_leave_out(const Layout& layout, const Columns& doubtful, const TableOptions& options) {
  const std::string pattern = sample_pattern(layout, doubtful);
  if (!pattern.empty()) return mention("keep", pattern) + " to read only the columns named so";
  std::string list;
  for (const std::string& earlier : options.drop) list += as_pattern(earlier) + ',';
  for (const Index column : doubtful) list += as_pattern(layout.column_name(column)) + ',';
  list.pop_back();
  return mention("drop", list);
}

/// The columns of values in which the sample has words, and those words.
struct Strays {
  Strays(const Layout& layout, Records rows) {
    for (const Record& row : rows) {
      if (row.width < layout.least_width || row.filled > layout.width()) continue;
      for (Index column = 0; column < std::min(layout.width(), std::ssize(row.cells)); ++column) {
        if (layout.roles[column] != Role::value || !row[column].is_word() || row[column].has_unit) continue;
        columns.insert(column);
        words.insert(row[column].text);
      }
    }
  }

  /// As a list, if they are a few words such as ND that several columns share.
  [[nodiscard]] std::string spellings_of_missing() const {
    constexpr std::size_t few = 4;
    if (columns.size() < 2 || words.size() > std::min(few, columns.size())) return {};
    std::string list;
    for (const std::string_view word : words) {
      if ((has_digit(word) && !word.starts_with('#')) || as_pattern(word) != word) return {};
      list.append(list.empty() ? "" : ",").append(word);
    }
    return list;
  }

  Columns columns;
  std::set<std::string_view> words;
};

/// Beside an index or a column of symbols there is often a second one, of numeric ids.
Columns find_ids(const Layout& layout, Records rows) {
  const Index sampled = std::min(layout.width(), std::ssize(rows[0].cells));
  Columns ids = value_columns_where(
      layout, [&](Index column) { return column < sampled && is_label_name(layout.names[column]); });
  // Where most columns are called like sample_id, they are what they seem: the samples.
  if (2 * std::ssize(ids) > std::min(layout.count(Role::value), sampled)) return {};
  std::erase_if(ids, [&](Index column) { return !rows[0][column].is_number(); });
  return ids;
}

}  // namespace

void review_columns(Layout& layout, Records rows, const TableOptions& options) {
  // By columns, an annotation is only one variable more. By rows, it spoils every correlation.
  const bool by_name = layout.by == VariablesIn::rows && layout.has_header() && options.keep.empty();
  const Columns ids = by_name ? find_ids(layout, rows) : Columns();
  const Strays strays(layout, rows);
  const std::string spellings = strays.spellings_of_missing();
  Columns doubtful = value_columns_where(layout, [&](Index column) {
    return ids.contains(column) || (spellings.empty() && strays.columns.contains(column)) ||
           (by_name && is_annotation_name(layout.names[column]));
  });
  if (!spellings.empty()) {
    layout.advice_on_words = fmt::format(", and {} have such words; correct them, or give {} if they mean missing",
                                         counted(std::ssize(strays.columns), "column"), mention("na", spellings));
  }
  if (by_name && options.drop.empty() && (doubtful.empty() || quantity_pattern(layout, doubtful).empty())) {
    doubtful.merge(find_by_place(layout, doubtful));
  }
  // If no column is beyond doubt, leaving them out is no remedy.
  if (doubtful.empty() || std::ssize(doubtful) == layout.count(Role::value)) return;

  const std::string doubts = describe_doubts(layout, doubtful);
  const std::string remedy = ways_to_leave_out(layout, doubtful, options);
  if (!ids.empty() && !layout.convention && !options.row_labels) {
    const Index id = *ids.begin();
    refuse(
        layout.file, rows[0].line,
        fmt::format("{}: numbers such as {} could be ids or values{}; give {}, or {} if it names the rows, or {} if "
                    "all are values",
                    layout.describe_column(id), excerpt(rows[0][id].text), doubtful.size() > 1 ? ", and " + doubts : "",
                    remedy, mention("row_labels", as_pattern(layout.names[id])), mention("keep", "*")));
  }
  if (strays.columns.empty()) {
    layout.warnings.push_back(fmt::format("{}: {}, but counted as observations; give {}, or {} if all are values",
                                          layout.file, doubts, remedy, mention("keep", "*")));
  } else if (spellings.empty() && doubtful.size() > 1) {
    layout.advice_on_words =
        fmt::format(", and {}; give {}, or list words that mean missing in {}", doubts, remedy, mention("na"));
  }
}

}  // namespace corr::table
