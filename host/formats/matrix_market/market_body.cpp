#include "formats/matrix_market/market_body.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <corr/error.hpp>
#include <cstring>

#include "formats/table/numbers.hpp"

namespace corr {
namespace {

/// The format itself allows 1,024 characters in a line.
constexpr Index least_block_bytes = 16 * kib;
constexpr Index most_block_bytes = 256 * kib;
/// A block's text and, for usual lines, its entries.
constexpr Index bytes_per_text_byte = 4;

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

const char* skip_blanks(const char* text) {
  while (is_blank(*text)) ++text;
  return text;
}

/// Null unless a blank or the line's end follows the digits.
const char* scan_index(const char* text, Index& index) {
  constexpr Index most_digits = 18;
  const char* const first = text;
  std::uint64_t digits = 0;
  for (; *text >= '0' && *text <= '9'; ++text) digits = digits * 10 + (*text - '0');
  index = static_cast<Index>(digits);
  return text > first && text - first <= most_digits && (is_blank(*text) || *text == '\n') ? text : nullptr;
}

/// The rarer spellings: +1, .5, 5., Fortran's 1.5D+00, NaN and infinity.
const char* scan_unusual_value(const char* text, double& value) {
  const char* end = text;
  while (!is_blank(*end) && *end != '\n') ++end;
  std::string word(*text == '+' ? text + 1 : text, end);
  std::replace_if(
      word.begin(), word.end(), [](char c) { return c == 'd' || c == 'D'; }, 'e');
  const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error == std::errc() && stop == word.data() + word.size()) return end;
  const std::optional<double> tiny = table::parse_number(word, {});
  value = tiny.value_or(0);
  return tiny ? end : nullptr;
}

/// Whole lines of text, and what they hold.
class MarketBlock {
 public:
  Completion parsed;
  /// How many lines were parsed. If there is a fault, it is in the next.
  Index lines = 0;
  std::string fault;

  /// False at the end of the stream.
  bool fill(table::ByteStream& stream, Index bytes) {
    text_.resize(bytes + 1);
    size_ = stream.read(text_.data(), bytes);
    if (size_ == 0) return false;
    const std::string_view text(text_.data(), size_);
    const std::size_t whole_lines = text.rfind('\n') + 1;
    if (std::ssize(text) < bytes) {
      text_[size_++] = '\n';
    } else if (whole_lines > 0) {
      stream.unread(text.substr(whole_lines));
      size_ = whole_lines;
    }
    return true;
  }

  void parse(const MarketHeader& header) {
    lines = count_ = 0;
    const char* const end = text_.data() + size_;
    if (end[-1] != '\n') {
      fault = "it is far longer than the format's limit of 1,024 characters; save the matrix again";
      return;
    }
    const auto most = static_cast<std::size_t>(std::count(text_.cbegin(), text_.cbegin() + size_, '\n'));
    if (values_.size() < most) {
      values_.resize(most);
      rows_.resize(header.coordinate ? most : 0);
      columns_.resize(rows_.size());
    }
    for (const char* line = text_.data(); line < end; ++lines) {
      line = parse_line(skip_blanks(line), end, header);
      if (line == nullptr) return;
    }
    fit_float_ = std::none_of(values_.begin(), values_.begin() + count_, [](double value) {
      return static_cast<float>(value) < value || static_cast<float>(value) > value;
    });
    by_row_ = header.coordinate && std::is_sorted(rows_.begin(), rows_.begin() + count_);
    by_column_ = header.coordinate && std::is_sorted(columns_.begin(), columns_.begin() + count_);
  }

  [[nodiscard]] MarketEntries entries() const {
    const std::size_t indices = rows_.empty() ? 0 : count_;
    return {
        {rows_.data(), indices}, {columns_.data(), indices}, {values_.data(), count_}, fit_float_, by_row_, by_column_};
  }

 private:
  /// Returns the next line, or null after a fault.
  const char* parse_line(const char* const line, const char* end, const MarketHeader& header) {
    if (*line == '\n' || *line == '%') return std::find(line, end, '\n') + 1;
    const char* next = line;
    Index row = 1;
    Index column = 1;
    if (header.coordinate) {
      next = scan_index(next, row);
      if (next != nullptr) next = scan_index(skip_blanks(next), column);
    }
    double value = 1;
    if (next != nullptr && !header.pattern) {
      const char* const word = skip_blanks(next);
      next = table::scan_number(word, end, '.', value);
      if (next == nullptr || !(*next == '\n' || is_blank(*next))) next = scan_unusual_value(word, value);
    }
    if (next != nullptr) next = skip_blanks(next);
    if (next == nullptr || *next != '\n') return refuse_text({line, std::find(line, end, '\n')}, header);
    if (row < 1 || row > header.rows || column < 1 || column > header.columns) return refuse_place(row, column, header);
    if (header.coordinate) {
      rows_[count_] = static_cast<std::int32_t>(row - 1);
      columns_[count_] = static_cast<std::int32_t>(column - 1);
    }
    values_[count_++] = value;
    return next + 1;
  }

  [[gnu::cold]] const char* refuse_text(std::string_view line, const MarketHeader& header) {
    fault = fmt::format("{} is not {}; copy or save the file again", quoted_excerpt(line),
                        !header.coordinate ? "one number"
                        : header.pattern   ? "a row and a column"
                                           : "a row, a column and a number");
    return nullptr;
  }

  [[gnu::cold]] const char* refuse_place(Index row, Index column, const MarketHeader& header) {
    fault = fmt::format("row {}, column {} is outside the matrix of {} x {}; indices count from 1", row, column,
                        header.rows, header.columns);
    return nullptr;
  }

  std::vector<char> text_;
  std::size_t size_ = 0;
  std::vector<std::int32_t> rows_;
  std::vector<std::int32_t> columns_;
  std::vector<double> values_;
  std::size_t count_ = 0;
  bool fit_float_ = true;
  bool by_row_ = false;
  bool by_column_ = false;
};

/// The pool parses the blocks of a ring while this thread inflates the next one and consumes the oldest.
struct MarketRing {
  std::vector<MarketBlock> blocks;

  explicit MarketRing(Index count) : blocks(count) {}
  MarketRing(const MarketRing&) = delete;
  MarketRing& operator=(const MarketRing&) = delete;
  ~MarketRing() {
    for (const MarketBlock& block : blocks) block.parsed.abandon();
  }
  MarketBlock& operator[](Index index) { return blocks[index % blocks.size()]; }
};

}  // namespace

void read_market_body(TextLines& lines, const MarketHeader& header, ThreadPool& pool, Index buffer_bytes,
                      const std::function<void(const MarketEntries&)>& consume) {
  const Index text_bytes = buffer_bytes / bytes_per_text_byte;
  const Index depth = std::clamp<Index>(text_bytes / least_block_bytes, 1, 2 * pool.workers() + 2);
  const Index block_bytes = std::clamp(text_bytes / depth, least_block_bytes, most_block_bytes);
  MarketRing ring(depth);
  Index line = lines.number();
  Index found = 0;
  for (Index started = 0, consumed = 0;; ++consumed) {
    for (; started < consumed + depth && ring[started].fill(lines.rest(), block_bytes); ++started) {
      MarketBlock& block = ring[started];
      block.parsed = {};
      pool.spawn(block.parsed, 1, [&block, &header](Index, int) { block.parse(header); });
    }
    if (consumed == started) break;
    const MarketBlock& block = ring[consumed];
    block.parsed.get();
    line += block.lines;
    if (!block.fault.empty()) lines.refuse(line + 1, block.fault);
    found += std::ssize(block.entries().values);
    if (found > header.lines) break;
    consume(block.entries());
  }
  if (found == header.lines) return;
  throw InputError(fmt::format("{}: its header announces {}, but {} follow; copy or save the file again",
                               lines.rest().name(), counted(header.lines, "value"),
                               found > header.lines ? "more" : fmt::format("only {}", found)));
}

}  // namespace corr
