#include "formats/table/columns.hpp"

#include <fmt/core.h>

#include <charconv>

#include "formats/table/clues.hpp"

namespace corr::table {
namespace {

class ColumnChooser {
 public:
  ColumnChooser(Layout& layout, Records rows, const TableOptions& options)
      : layout_(layout), rows_(rows), options_(options) {}

  void choose() {
    const std::optional<Index> label = options_.row_labels ? requested_label() : found_label();
    if (label) layout_.roles[*label] = Role::label;
    layout_.has_labels = label.has_value();
    skip_annotations();
    skip_unwanted();
    skip("text column", Role::words, [&](Index column) { return holds_only_words(column); });
    if (layout_.count(Role::value) == 0) {
      refuse(layout_.file, layout_.model_line,
             fmt::format("no column of values is left in {}; check --delimiter, --row-labels, --drop and --keep",
                         excerpt(first_line(rows_[0].text))));
    }
    const bool may_be_vector = options_.vector_allowed && !options_.by;
    const bool one_row = may_be_vector && rows_.size() == 1;
    const bool one_column = may_be_vector && !one_row && layout_.count(Role::value) == 1;
    if (!options_.by && !one_row && !one_column) check_direction(label);
    layout_.by = options_.by.value_or(one_column ? VariablesIn::columns : VariablesIn::rows);
    if (layout_.by == VariablesIn::rows) refuse_ids_among_values();
  }

 private:
  /// What the flags call a column: its name or, without a header, its number from 1.
  [[nodiscard]] std::string name(Index column) const {
    return layout_.has_header() ? layout_.names[column] : std::to_string(column + 1);
  }

  [[nodiscard]] bool listed(const std::vector<std::string>& patterns, Index column) const {
    return std::any_of(patterns.begin(), patterns.end(),
                       [&](const std::string& each) { return matches(each, name(column)); });
  }

  [[nodiscard]] bool wanted(Index column) const {
    return !listed(options_.drop, column) && (options_.keep.empty() || listed(options_.keep, column));
  }

  [[nodiscard]] bool kept_by_name(Index column) const {
    return std::find(options_.keep.begin(), options_.keep.end(), name(column)) != options_.keep.end();
  }

  /// Remarks, symbols or dates, which have no reading as values. A lone word is a stray, and "12 kg" a damaged value.
  [[nodiscard]] bool holds_only_words(Index column) const {
    if (!layout_.has_header() || column >= std::ssize(rows_[0].cells) || kept_by_name(column)) return false;
    const std::vector<Cell> cells = column_of(rows_, column);
    const auto plain = std::count_if(cells.begin(), cells.end(), is_plain_text);
    const Index words = count_kind(cells, Cell::Kind::word);
    return plain >= 2 && 2 * plain > words && count_kind(cells, Cell::Kind::number) == 0;
  }

  /// Whether the first column is an index as pandas and R write it.
  [[nodiscard]] bool has_index() const { return layout_.has_header() && layout_.width() > 1 && is_unnamed(name(0)); }

  [[nodiscard]] std::optional<Index> requested_label() const {
    const std::string& request = *options_.row_labels;
    if (request == "no") return std::nullopt;
    if (request == "yes") return layout_.convention ? layout_.convention->label_column : 0;
    const auto named = std::find(layout_.names.begin(), layout_.names.end(), request);
    if (named != layout_.names.end()) return named - layout_.names.begin();
    Index number = 0;
    const char* end = request.data() + request.size();
    if (std::from_chars(request.data(), end, number).ptr == end && number >= 1 && number <= layout_.width()) {
      return number - 1;
    }
    refuse(layout_.file, layout_.model_line,
           fmt::format("no column is called {}; --row-labels takes yes, no, a column's name or its number from 1",
                       excerpt(request)));
  }

  [[nodiscard]] std::optional<Index> found_label() const {
    if (layout_.convention) return layout_.convention->label_column;
    Index first = 0;
    while (first < layout_.least_width && listed(options_.drop, first)) ++first;
    if (first + 1 >= layout_.least_width) return std::nullopt;
    if ((first == 0 && has_index()) || holds_names(first)) return first;
    if (wanted(first) && !kept_by_name(first)) refuse_if_doubtful(first);
    const Index last = layout_.least_width - 1;
    const std::vector<Cell> cells = column_of(rows_, last);
    const bool names_last = layout_.has_header() && cells.size() > 1 && wanted(last) &&
                            std::all_of(cells.begin(), cells.end(), is_plain_text) && are_distinct(cells);
    return names_last ? std::optional(last) : std::nullopt;
  }

  [[nodiscard]] bool holds_names(Index column) const {
    const std::vector<Cell> cells = column_of(rows_, column);
    if (are_names(cells)) return is_label_name(name(column)) || !are_damaged_values(cells);
    const bool some_name = std::any_of(cells.begin(), cells.end(), is_name);
    if (is_label_name(name(column)) && (some_name || count_kind(cells, Cell::Kind::number) == 0)) return true;
    const auto quoted_id = [](const Cell& cell) {
      return cell.quoted && cell.text.find(',') == std::string_view::npos;
    };
    return !cells.empty() && std::all_of(cells.begin(), cells.end(), quoted_id) &&
           !Values(rows_, column + 1).any_quoted;
  }

  /// Numbers taken for values when they are ids spoil every result by rows, but only add a variable by columns; so
  /// by rows it takes less to ask.
  [[nodiscard]] bool might_be_ids(Index column) const {
    constexpr Index long_run = 8;
    if (is_label_name(name(column))) return true;
    const std::vector<Cell> below = column_of(rows_, column);
    if (!are_mostly_ids(below)) return false;
    const Sequence cells(below);
    const Sequence next(column_of(rows_, column + 1));
    const Values others(rows_, column + 1);
    if (cells.count >= long_run && cells.rising &&
        (layout_.has_header() ? cells.evenly_spaced || !next.rising : !next.rising)) {
      return true;
    }
    if (cells.years && !others.mostly_years) return true;
    if (options_.by == VariablesIn::columns) return cells.rising && others.nearly_all_fractions;
    return others.nearly_all_fractions || cells.least > 10 * others.greatest_size ||
           (layout_.has_header() && cells.ids && cells.count >= long_run && !next.ids);
  }

  void refuse_if_doubtful(Index column) const {
    const std::string as_names = column == 0 ? "yes" : std::to_string(column + 1);
    const auto word = std::find_if(rows_.begin(), rows_.end(), [&](const Record& row) {
      return is_name(row[column]) && row.width >= layout_.least_width && !row.text.starts_with('#');
    });
    if (word != rows_.end()) {
      refuse(layout_.file, word->line,
             fmt::format("{}: {} is not a number; correct it, list it in --na, or give --row-labels {} if the column "
                         "names the rows",
                         layout_.describe_column(column), excerpt((*word)[column].text), as_names));
    }
    if (!might_be_ids(column)) return;
    refuse(layout_.file, rows_[0].line,
           fmt::format(
               "{}: numbers such as {} could be the rows' names or values; give --row-labels {} or --row-labels no{}",
               layout_.describe_column(column), excerpt(rows_[0][column].text), as_names,
               options_.by || !layout_.has_header() ? "" : ", and --by rows or --by columns"));
  }

  /// Beside an index or a column of symbols there is often a second one, of numeric ids.
  void refuse_ids_among_values() const {
    if (layout_.convention || !layout_.has_header() || options_.row_labels || !options_.keep.empty()) return;
    const Index end = std::min(layout_.width(), std::ssize(rows_[0].cells));
    const auto is_label = [&](Index column) {
      return layout_.roles[column] == Role::value && is_label_name(name(column));
    };
    // Where most columns are called like sample_id, they are what they seem: the samples.
    Index found = 0;
    for (Index column = 0; column < end; ++column) found += is_label(column) ? 1 : 0;
    if (2 * found > std::min(layout_.count(Role::value), end)) return;
    for (Index column = 0; column < end; ++column) {
      if (!is_label(column) || !rows_[0][column].is_number()) continue;
      refuse(layout_.file, rows_[0].line,
             fmt::format("{0}: numbers such as {1} could be ids or values; give --row-labels {2} or --drop {2}, or "
                         "--keep '*' if they are values",
                         layout_.describe_column(column), excerpt(rows_[0][column].text), excerpt(name(column))));
    }
  }

  /// Skips the value columns for which `unwanted` holds, and says so.
  template <class Predicate>
  void skip(std::string_view noun, Role role, Predicate unwanted) {
    constexpr Index most_named = 6;
    Index count = 0;
    std::string names;
    for (Index column = 0; column < layout_.width(); ++column) {
      if (layout_.roles[column] != Role::value || !unwanted(column)) continue;
      layout_.roles[column] = role;
      if (++count <= most_named) names += (count > 1 ? ", " : "") + excerpt(name(column));
    }
    if (count > 0)
      layout_.skipped.push_back(
          fmt::format("{} ({}{})", count_of(count, noun), names, count > most_named ? ", ..." : ""));
  }

  void skip_annotations() {
    if (!layout_.convention) {
      // With --row-labels no, only R's row names go: they have no place in the header, so they cannot be values.
      const bool index = layout_.short_header || (has_index() && options_.row_labels != "no");
      skip("index column", Role::skipped, [&](Index column) { return index && column == 0; });
      return;
    }
    const Convention& convention = *layout_.convention;
    Index end = convention.leading_columns;
    if (convention.columns && layout_.least_width - end != *convention.columns) {
      refuse(layout_.file, layout_.model_line,
             fmt::format("the table has {} of values, but the line above declares {}; correct one of them",
                         count_of(std::max<Index>(layout_.least_width - end, 0), "column"), *convention.columns));
    }
    while (convention.more_annotations && are_names(column_of(rows_, end))) ++end;
    skip("annotation column", Role::skipped, [&](Index column) { return column < end; });
  }

  void skip_unwanted() {
    check_names("--drop", options_.drop);
    check_names("--keep", options_.keep);
    skip("column", Role::skipped, [&](Index column) { return !wanted(column); });
  }

  void check_names(std::string_view flag, const std::vector<std::string>& patterns) {
    for (const std::string& pattern : patterns) {
      Index column = 0;
      while (column < layout_.width() && !matches(pattern, name(column))) ++column;
      if (column < layout_.width()) continue;
      layout_.unmatched.push_back(pattern);
      if (options_.allow_unmatched) continue;
      refuse(layout_.file, layout_.model_line,
             fmt::format("no column is called {}, which {} lists; {}", excerpt(pattern), flag,
                         layout_.has_header() ? "check its spelling and letter case"
                                              : "without a header, give numbers from 1"));
    }
  }

  /// Whether the header is just 0, 1, 2, ... or, with `prefix` "V", R's V1, V2, V3, ...
  [[nodiscard]] bool header_only_counts(std::string_view prefix, Index first) const {
    const Index start = layout_.roles[0] == Role::value ? 0 : 1;
    for (Index column = start; column < layout_.least_width; ++column) {
      if (name(column) != fmt::format("{}{}", prefix, first + column - start)) return false;
    }
    return true;
  }

  void check_direction(std::optional<Index> label) const {
    if (layout_.convention || !layout_.has_header()) return;
    const std::vector<Cell> cells = label ? column_of(rows_, *label) : std::vector<Cell>();
    const auto dates = std::count_if(cells.begin(), cells.end(), [](const Cell& cell) { return is_date(cell.text); });
    const bool dated = 2 * dates > std::ssize(cells);
    const bool blank = std::all_of(cells.begin(), cells.end(), [](const Cell& cell) { return cell.blank(); });
    const bool nameless = !label || (!cells.empty() && blank);
    const bool numbered = !options_.row_labels && Sequence(cells).counts_up && !header_only_counts("V", 1);
    if (!dated && (header_only_counts("", 0) || !(nameless || numbered))) return;
    const std::string_view rows_have = dated ? "dates for names" : nameless ? "no names" : "only numbers in order";
    refuse(
        layout_.file, layout_.model_line,
        fmt::format("the columns have names and the rows have {}, so either could be the variables; give --by columns "
                    "to correlate the columns, or --by rows",
                    rows_have));
  }

  Layout& layout_;
  Records rows_;
  const TableOptions& options_;
};

}  // namespace

void assign_roles(Layout& layout, Records rows, const TableOptions& options) {
  ColumnChooser(layout, rows, options).choose();
}

}  // namespace corr::table
