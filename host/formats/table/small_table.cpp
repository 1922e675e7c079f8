#include "formats/table/small_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/bytes.hpp"
#include "formats/table/decoding.hpp"
#include "formats/table/dialect.hpp"

namespace corr::table {
namespace {

/// The fields of the next line. Empty for one that is blank.
std::vector<Cell> split_record(FieldCursor& cursor, std::string_view file) {
  const Index line = cursor.lines() + 1;
  std::vector<Cell> record;
  while (cursor.in_record()) {
    const Cell& cell = record.emplace_back(Cell{cursor.next_field()});
    if (cell.flaw != Field::Flaw::none) refuse(file, line, cell.complaint());
  }
  // A lone "" is how pandas writes a gap in a table of one column.
  const bool lone_gap = record.size() == 1 && record[0].quoted;
  if (!lone_gap && std::ranges::all_of(record, &Cell::blank)) record.clear();
  return record;
}

/// PLINK starts its header with #FID or #IID, so a mark is a comment only if no letter follows.
bool starts_comment(std::string_view rest) {
  return rest.front() == '#' && (to_lower(rest[1]) < 'a' || to_lower(rest[1]) > 'z');
}

}  // namespace

std::string read_small_text(const std::string& path) {
  constexpr std::size_t most_bytes = 256 * mib;
  constexpr std::size_t step = 64 * kib;
  const std::unique_ptr<ByteStream> stream = decode(open_file(path));
  std::string text;
  for (std::size_t got = step; got == step;) {
    if (text.size() > most_bytes) {
      throw InputError(fmt::format("{}: more than {} of text is too much for names, weights or regressors",
                                   stream->name(), format_bytes(most_bytes)));
    }
    text.resize(text.size() + step);
    got = stream->read(&text[text.size() - step], step);
    text.resize(text.size() - step + got);
  }
  if (text.empty() || text.back() != '\n') text += '\n';
  return text;
}

SmallTable::SmallTable(const std::string& path)
    : name_(path == "-" ? "standard input" : path), text_(read_small_text(path)) {
  const char delimiter = find_delimiter(text_, MissingValues());
  split(delimiter);
  if (cells_.empty()) throw InputError(name_ + ": there is no table in it");
  drop_blank_last_columns();
  parse_numbers(delimiter);
}

void SmallTable::split(char delimiter) {
  for (FieldCursor cursor(text_, delimiter); cursor.start_record();) {
    if (starts_comment({cursor.position(), cursor.end()})) {
      cursor.skip_line();
      continue;
    }
    const Index line = cursor.lines() + 1;
    const std::vector<Cell> record = split_record(cursor, name_);
    if (record.empty()) continue;
    if (cells_.empty()) width_ = std::ssize(record);
    if (std::ssize(cells_) == width_ && std::ssize(record) == width_ + 1) {
      cells_.insert(record.back().blank() ? cells_.end() : cells_.begin(), Cell{});
      ++width_;
    }
    if (std::ssize(record) != width_) {
      refuse(name_, line,
             fmt::format("it has {}, and the lines above have {}", counted(std::ssize(record), "field"), width_));
    }
    cells_.insert(cells_.end(), record.begin(), record.end());
  }
}

void SmallTable::drop_blank_last_columns() {
  Index filled = 1;
  for (Index index = 0; index < std::ssize(cells_); ++index) {
    if (!cells_[index].blank()) filled = std::max(filled, index % width_ + 1);
  }
  Index kept = 0;
  for (Index index = 0; index < std::ssize(cells_); ++index) {
    if (index % width_ < filled) cells_[kept++] = cells_[index];
  }
  cells_.resize(kept);
  width_ = filled;
}

void SmallTable::parse_numbers(char delimiter) {
  // A number shows its decimal mark unless three digits follow it, which might be thousands.
  const auto shows = [&](char mark) {
    return std::ranges::any_of(cells_, [mark](const Cell& cell) {
      return parse_number(cell.text, {mark, true}) && !parse_number(cell.text, {mark == '.' ? ',' : '.', true});
    });
  };
  const bool point = shows('.');
  const bool comma = !point && shows(',');
  const Notation notation{comma ? ',' : '.', point || comma || delimiter == ','};
  const MissingValues missing;
  for (Cell& cell : cells_) {
    const std::optional<double> number = parse_number(cell.text, notation);
    cell.value = number.value_or(0);
    if (number) {
      cell.kind = Cell::Kind::number;
    } else if (!cell.blank() && !missing.has_text(cell.text)) {
      cell.kind = Cell::Kind::word;
    }
  }
}

}  // namespace corr::table
