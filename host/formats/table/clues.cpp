#include "formats/table/clues.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <string>

namespace corr::table {
namespace {

using namespace std::string_view_literals;

bool all_digits(std::string_view text) { return std::all_of(text.begin(), text.end(), is_digit); }

bool is_year(double value) { return value >= 1800 && value <= 2200; }

bool is_month(std::string_view word) {
  constexpr std::array months{"january"sv, "february"sv, "march"sv,     "april"sv,   "may"sv,      "june"sv,
                              "july"sv,    "august"sv,   "september"sv, "october"sv, "november"sv, "december"sv};
  return word.size() >= 3 && std::any_of(months.begin(), months.end(), [&](std::string_view month) {
           return same_word(word, month.substr(0, word.size()));
         });
}

/// Y for four digits, D for one or two, M for a month, '-' for punctuation; a lone letter or a colon stays.
std::string shape_of(std::string_view text) {
  const auto class_of = [](char c) { return is_digit(c) ? 0 : is_letter(c) ? 1 : c == ':' ? 2 : 3; };
  std::string shape;
  while (!text.empty()) {
    const std::string_view run{
        text.begin(), std::find_if(text.begin(), text.end(), [&](char c) { return class_of(c) != class_of(text[0]); })};
    if (is_digit(run[0])) {
      shape += run.size() == 4 ? 'Y' : run.size() <= 2 ? 'D' : '?';
    } else if (is_letter(run[0])) {
      shape += is_month(run) ? 'M' : run.size() == 1 ? to_lower(run[0]) : '?';
    } else {
      shape += run == ":" ? ':' : '-';
    }
    text.remove_prefix(run.size());
  }
  return shape;
}

/// "Aa0" for Gene12.
std::string style_of(std::string_view text) {
  std::string style;
  for (const char c : text) {
    const char kind = is_digit(c) ? '0' : !is_letter(c) ? '-' : c == to_lower(c) ? 'a' : 'A';
    if (!style.ends_with(kind)) style += kind;
  }
  return style;
}

bool is_compact_date(std::string_view text) {
  return text.size() == 8 && all_digits(text) && text >= "18" && text < "22" && text.substr(4, 2) >= "01" &&
         text.substr(4, 2) <= "12" && text.substr(6) >= "01" && text.substr(6) <= "31";
}

}  // namespace

bool is_unnamed(std::string_view header) { return header.empty() || header == "Unnamed: 0"; }

bool is_label_name(std::string_view header) {
  constexpr std::array names{"id"sv,       "ids"sv,       "uid"sv,      "name"sv,     "names"sv,    "label"sv,
                             "index"sv,    "idx"sv,       "key"sv,      "row"sv,      "rownames"sv, "obs"sv,
                             "gene"sv,     "genes"sv,     "geneid"sv,   "entrez"sv,   "probe"sv,    "probeid"sv,
                             "probeset"sv, "symbol"sv,    "feature"sv,  "sample"sv,   "subject"sv,  "patient"sv,
                             "country"sv,  "region"sv,    "ticker"sv,   "variable"sv, "date"sv,     "time"sv,
                             "year"sv,     "timestamp"sv, "entrezid"sv, "code"sv};
  const std::size_t mark = header.find_last_of(" _.-");
  const bool suffixed = mark != std::string_view::npos &&
                        is_one_of(header.substr(mark + 1), std::array{"id"sv, "name"sv, "code"sv, "symbol"sv});
  const bool camel_case =
      header.size() > 3 && (header.ends_with("ID") || header.ends_with("Id")) && header[header.size() - 3] >= 'a';
  return suffixed || camel_case || is_one_of(header, names);
}

bool is_date(std::string_view text) {
  constexpr std::array shapes{"Y-D-D"sv, "D-D-Y"sv, "D-D-D"sv, "D-M-Y"sv, "D-M-D"sv, "M-D-Y"sv,      "Y-M-D"sv,
                              "DMY"sv,   "Y-D"sv,   "D-Y"sv,   "M-Y"sv,   "Y-M"sv,   "M-D"sv,        "D-M"sv,
                              "YqD"sv,   "Y-qD"sv,  "qD-Y"sv,  "YmD"sv,   "Y-wD"sv,  "Y-D-D-Y-D-D"sv};
  if (parse_any_number(text)) return is_compact_date(text);
  std::string shape = shape_of(text);
  if (shape.starts_with("D:D")) return true;
  // A weekday before it, and a time after it.
  if (shape.starts_with("?-") && shape.size() > 5) shape.erase(0, 2);
  if (const std::size_t time = shape.find("D:D"); time != std::string::npos && time > 0) shape.resize(time - 1);
  return std::find(shapes.begin(), shapes.end(), shape) != shapes.end();
}

bool are_dates(std::span<const Cell> cells) {
  const auto dates = std::count_if(cells.begin(), cells.end(), [](const Cell& cell) { return is_date(cell.text); });
  if (2 * dates > std::ssize(cells)) return true;
  const auto is_month = [](const Cell& cell) { return is_compact_date(std::string(cell.text) + "01"); };
  return cells.size() >= 3 && std::all_of(cells.begin(), cells.end(), is_month) && Sequence(cells).rising;
}

bool is_whole_number(const Cell& cell) { return cell.is_number() && all_digits(cell.text); }

bool is_amount(std::string_view text) {
  constexpr std::array marks{"%"sv, "$"sv, "€"sv, "£"sv, "¥"sv, "("sv, ")"sv, "-"sv, "<"sv, ">"sv, " "sv};
  for (bool stripped = true; stripped;) {
    const std::size_t before = text.size();
    for (const std::string_view mark : marks) {
      if (text.starts_with(mark)) text.remove_prefix(mark.size());
      if (text.ends_with(mark)) text.remove_suffix(mark.size());
    }
    stripped = text.size() < before;
  }
  return parse_any_number(text).has_value();
}

bool is_worded_as_note(std::string_view text) {
  return text.find(": ") != std::string_view::npos || text.ends_with(':');
}

bool is_name(const Cell& cell) { return cell.is_word() && !is_amount(cell.text); }

bool is_plain_text(const Cell& cell) {
  const bool numeric = cell.text.find_first_of("0123456789+-.#") == 0;
  return is_name(cell) && (!numeric || is_date(cell.text));
}

bool are_names(std::span<const Cell> cells) {
  return 2 * std::count_if(cells.begin(), cells.end(), is_name) >
         std::ssize(cells) - count_kind(cells, Cell::Kind::missing);
}

bool are_distinct(std::span<const Cell> cells) {
  std::set<std::string_view> seen;
  return std::all_of(cells.begin(), cells.end(), [&](const Cell& cell) { return seen.insert(cell.text).second; });
}

bool are_mostly_ids(std::span<const Cell> cells) {
  std::set<std::string_view> seen;
  for (const Cell& cell : cells) {
    if (!is_whole_number(cell)) return false;
    seen.insert(cell.text);
  }
  return seen.size() >= 3 && 4 * seen.size() >= 3 * cells.size();
}

bool are_damaged_values(std::span<const Cell> cells) {
  std::set<std::string_view> words;
  bool fractions = false;
  for (const Cell& cell : cells) {
    if (cell.is_word()) words.insert(cell.text);
    fractions = fractions || (cell.is_number() && cell.value != std::floor(cell.value));
  }
  const auto is_truth = [](std::string_view word) { return is_one_of(word, std::array{"true"sv, "false"sv}); };
  if (!words.empty() && std::all_of(words.begin(), words.end(), is_truth)) return true;
  return fractions && 2 * std::ssize(words) <= count_kind(cells, Cell::Kind::word);
}

bool stands_out(std::string_view name, std::span<const Cell> cells) {
  const std::string style = style_of(name);
  return std::none_of(cells.begin(), cells.end(), [&](const Cell& cell) { return style_of(cell.text) == style; });
}

Sequence::Sequence(std::span<const Cell> cells) : count(std::ssize(cells)) {
  if (count == 0 || count_kind(cells, Cell::Kind::number) < count) return;
  least = cells[0].value;
  const double step = count > 1 ? cells[1].value - least : 1;
  ids = are_distinct(cells);
  rising = evenly_spaced = years = true;
  bool falling = true;
  for (Index i = 0; i < count; ++i) {
    least = std::min(least, cells[i].value);
    ids = ids && all_digits(cells[i].text);
    years = years && is_year(cells[i].value);
    if (i == 0) continue;
    const double rise = cells[i].value - cells[i - 1].value;
    rising = rising && rise > 0;
    falling = falling && rise < 0;
    evenly_spaced = evenly_spaced && std::abs(rise - step) < 1e-6 * std::abs(step);
  }
  counts_up = ids && evenly_spaced && step == 1 && least <= 1;
  years = years && ids && (rising || falling);
}

Values::Values(Records rows, Index first_column) {
  Index numbers = 0;
  Index fractions = 0;
  Index years = 0;
  for (const Record& row : rows) {
    for (Index column = first_column; column < std::ssize(row.cells); ++column) {
      const Cell& cell = row[column];
      if (!cell.is_number()) continue;
      ++numbers;
      fractions += cell.text.find_first_of(".,eE") != std::string_view::npos ? 1 : 0;
      years += is_year(cell.value) ? 1 : 0;
      any_quoted = any_quoted || cell.quoted;
      greatest_size = std::max(greatest_size, std::abs(cell.value));
    }
  }
  any_fractions = fractions > 0;
  nearly_all_fractions = 5 * fractions > 4 * numbers;
  mostly_years = 2 * years > numbers;
}

}  // namespace corr::table
