#include "formats/table/columns.hpp"

#include <fmt/core.h>

#include <charconv>

#include "formats/table/annotations.hpp"
#include "formats/table/clues.hpp"
#include "formats/table/column_list.hpp"
#include "source/chronology.hpp"

namespace corr::table {
namespace {

class ColumnChooser {
 public:
  ColumnChooser(Layout& layout, Records rows, const TableOptions& options)
      : layout_(layout), rows_(rows), options_(options), drop_(options.drop), keep_(options.keep) {}

  void choose() {
    const std::vector<Index> labels = label_columns();
    for (const Index column : labels) layout_.roles[column] = Role::label;
    layout_.has_labels = !labels.empty();
    skip_index();
    if (layout_.convention) skip_annotations(*layout_.convention);
    if (layout_.has_labels) skip_gene_lengths(name(labels[0]));
    skip_unwanted();
    skip("text column", Role::words, [&](Index column) { return holds_only_words(column); });
    if (layout_.count(Role::value) > 0) return;
    refuse(layout_.file, layout_.model_line,
           fmt::format("no column of values is left in {}; check {}, {}, {} and {}", excerpt(first_line(rows_[0].text)),
                       mention("delimiter"), mention("row_labels"), mention("drop"), mention("keep")));
  }

 private:
  [[nodiscard]] std::string name(Index column) const { return layout_.column_name(column); }

  [[nodiscard]] bool wanted(Index column) const {
    return (drop_.empty() || !drop_.covers(name(column))) && (keep_.empty() || keep_.covers(name(column)));
  }

  [[nodiscard]] bool kept_by_name(Index column) const { return keep_.names(name(column)); }

  static bool has_bare_number(std::span<const Cell> cells) {
    return std::any_of(cells.begin(), cells.end(), [](const Cell& cell) { return cell.is_bare_number(); });
  }

  /// Remarks, symbols or dates, which have no reading as values. A lone word is a stray, and "12 kg" a damaged value.
  [[nodiscard]] bool holds_only_words(Index column) const {
    if (!layout_.has_header() || column >= std::ssize(rows_[0].cells) || kept_by_name(column)) return false;
    const std::vector<Cell> cells = column_of(rows_, column);
    const auto plain = std::count_if(cells.begin(), cells.end(), is_plain_text);
    return plain >= 2 && 2 * plain > std::ssize(cells) - count_kind(cells, Cell::Kind::missing) &&
           !has_bare_number(cells);
  }

  /// Whether the first column is an index as pandas and R write it.
  [[nodiscard]] bool has_index() const { return layout_.has_header() && layout_.width() > 1 && is_unnamed(name(0)); }

  [[nodiscard]] std::vector<Index> label_columns() const {
    if (layout_.convention && options_.row_labels.value_or("yes") == "yes") {
      std::vector<Index> columns = layout_.convention->label_columns;
      std::erase_if(columns, [&](Index column) { return column >= layout_.width(); });
      if (!columns.empty() || !options_.row_labels) return columns;
    }
    const std::optional<Index> label = options_.row_labels ? requested_label() : falling_dates_or(found_label());
    return label ? std::vector{*label} : std::vector<Index>();
  }

  [[nodiscard]] std::optional<Index> requested_label() const {
    const std::string& request = *options_.row_labels;
    if (request == "no") return std::nullopt;
    if (request == "yes") return 0;
    const auto named = std::find(layout_.names.begin(), layout_.names.end(), request);
    if (named != layout_.names.end()) return named - layout_.names.begin();
    Index number = 0;
    const char* end = request.data() + request.size();
    if (std::from_chars(request.data(), end, number).ptr == end && number >= 1 && number <= layout_.width()) {
      return number - 1;
    }
    refuse(layout_.file, layout_.model_line,
           fmt::format("no column is called {}; {} takes yes, no, a column's name or its number from 1",
                       excerpt(request), mention("row_labels")));
  }

  [[nodiscard]] std::optional<Index> found_label() const {
    Index first = 0;
    while (first < layout_.least_width && drop_.covers(name(first))) ++first;
    if (first + 1 >= layout_.least_width) return std::nullopt;
    if ((first == 0 && has_index()) || holds_names(first)) return first;
    if (wanted(first) && !kept_by_name(first)) refuse_if_doubtful(first);
    const Index last = layout_.least_width - 1;
    const std::vector<Cell> cells = column_of(rows_, last);
    const bool names_last = layout_.has_header() && cells.size() > 1 && wanted(last) &&
                            std::all_of(cells.begin(), cells.end(), is_plain_text) && are_distinct(cells);
    return names_last ? std::optional(last) : std::nullopt;
  }

  /// Dates that were skipped as text could not put the oldest row first. So where order matters, falling ones name the
  /// rows, unless those have names of their own.
  [[nodiscard]] std::optional<Index> falling_dates_or(std::optional<Index> label) const {
    if (!options_.order_matters || options_.by != VariablesIn::columns) return label;
    if (label && !is_poor_label(*label)) return label;
    for (Index column = 0; column < layout_.least_width; ++column) {
      if (!holds_only_words(column) || drop_.covers(name(column))) continue;
      if (order_of(column) == Chronology::Order::falling) return column;
    }
    return label;
  }

  /// An index that only numbers the rows, or words that repeat, as a ticker does.
  [[nodiscard]] bool is_poor_label(Index column) const {
    if (order_of(column) != Chronology::Order::no_dates) return false;
    const std::vector<Cell> cells = column_of(rows_, column);
    return (column == 0 && has_index() && Sequence(cells).ids) || (holds_only_words(column) && !are_distinct(cells));
  }

  [[nodiscard]] Chronology::Order order_of(Index column) const {
    std::vector<std::string> texts;
    for (const Cell& cell : column_of(rows_, column)) texts.emplace_back(cell.text);
    return chronology_of(texts).order;
  }

  [[nodiscard]] bool holds_names(Index column) const {
    const std::vector<Cell> cells = column_of(rows_, column);
    if (are_names(cells)) return is_label_name(name(column)) || !are_damaged_values(cells);
    const bool some_name = std::any_of(cells.begin(), cells.end(), is_name);
    if (is_label_name(name(column)) && (some_name || !has_bare_number(cells))) return true;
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
    const std::string as_names = mention("row_labels", column == 0 ? "yes" : std::to_string(column + 1));
    const auto word = std::find_if(rows_.begin(), rows_.end(), [&](const Record& row) {
      return is_name(row[column]) && !row[column].has_unit && row.width >= layout_.least_width &&
             !row.text.starts_with('#');
    });
    if (word != rows_.end()) {
      refuse(layout_.file, word->line,
             fmt::format("{}: {} is not a number; correct it, list it in {}, or give {} if the column "
                         "names the rows",
                         layout_.describe_column(column), excerpt((*word)[column].text), mention("na"), as_names));
    }
    if (!might_be_ids(column)) return;
    const std::string direction = fmt::format(", and {} or {}", mention("by", "rows"), mention("by", "columns"));
    refuse(layout_.file, rows_[0].line,
           fmt::format("{}: numbers such as {} could be the rows' names or values; give {} or {}{}",
                       layout_.describe_column(column), excerpt(rows_[0][column].text), as_names,
                       mention("row_labels", "no"), options_.by || !layout_.has_header() ? "" : direction));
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
          fmt::format("{} ({}{})", counted(count, noun), names, count > most_named ? ", ..." : ""));
  }

  void skip_index() {
    // Told that there are no row labels, only R's row names go: they have no place in the header, so they cannot be
    // values.
    if (layout_.short_header || (has_index() && options_.row_labels != "no")) {
      skip("index column", Role::skipped, [&](Index column) { return column == 0; });
    }
  }

  void skip_annotations(const Convention& convention) {
    Index end = convention.leading_columns;
    if (convention.columns && layout_.least_width - end != *convention.columns) {
      refuse(layout_.file, layout_.model_line,
             fmt::format("the table has {} of values, but the line above declares {}; correct one of them",
                         counted(std::max<Index>(layout_.least_width - end, 0), "column"), *convention.columns));
    }
    while (convention.more_annotations && are_names(column_of(rows_, end))) ++end;
    const std::vector<Index>& others = convention.annotation_columns;
    const auto fits = [&](const std::string& header) { return matches(convention.value_pattern, header); };
    // People rename their samples.
    const bool by_pattern =
        !convention.value_pattern.empty() && std::any_of(layout_.names.begin(), layout_.names.end(), fits);
    skip("annotation column", Role::skipped, [&](Index column) {
      if (column < end) return true;
      if (by_pattern) return !fits(name(column));
      return std::binary_search(others.begin(), others.end(), column) && !kept_by_name(column);
    });
  }

  /// No standard fixes this layout, and by columns the length is a variable like any other, so it takes a warning.
  void skip_gene_lengths(const std::string& label) {
    if (options_.by == VariablesIn::columns || !keep_.empty()) return;
    for (Index column = 0; column < layout_.width(); ++column) {
      if (!is_near_an_end(column, layout_.width()) || layout_.roles[column] != Role::value) continue;
      if (!is_gene_length(name(column), label) || !wanted(column)) continue;
      layout_.roles[column] = Role::skipped;
      layout_.warnings.push_back(fmt::format(
          "{}: {} is left out as the genes' length; give {} to say so, or {} if it is a sample", layout_.file,
          layout_.describe_column(column), mention("drop", as_pattern(name(column))), mention("keep", "*")));
    }
  }

  void skip_unwanted() {
    check_names("drop", drop_);
    check_names("keep", keep_);
    skip("column", Role::skipped, [&](Index column) { return !wanted(column); });
  }

  void check_names(std::string_view option, const ColumnList& list) {
    for (std::string& entry : list.unmatched(layout_)) {
      if (!options_.allow_unmatched) {
        refuse(layout_.file, layout_.model_line,
               fmt::format("no column is called {}, which {} lists; {}", excerpt(entry), mention(option),
                           layout_.has_header() ? "check its spelling and letter case"
                                                : "without a header, give numbers from 1"));
      }
      layout_.unmatched.push_back(std::move(entry));
    }
  }

  Layout& layout_;
  Records rows_;
  const TableOptions& options_;
  const ColumnList drop_;
  const ColumnList keep_;
};

}  // namespace

void assign_roles(Layout& layout, Records rows, const TableOptions& options) {
  ColumnChooser(layout, rows, options).choose();
}

}  // namespace corr::table
