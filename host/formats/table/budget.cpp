#include "formats/table/budget.hpp"

#include <fmt/core.h>

#include <limits>

#include "core/range.hpp"
#include "formats/table/fields.hpp"
#include "formats/table/limits.hpp"

namespace corr::table {
namespace {

/// The text is held twice, by the stream and by the sample, and the header's names need the other half.
constexpr Index look_ahead_share = 4;

/// Sizes up a table without keeping any of it. It knows no layout, so it takes every likely delimiter for one and the
/// first wide line for a header, and errs on the high side.
class Census {
 public:
  void add(char c) {
    const bool line_end = is_line_end(c);
    length_ += line_end ? 0 : 1;
    if (!line_end && c != ',' && c != '\t' && c != ';' && c != '|' && c != ' ') {
      ++field_length_;
    } else if (length_ > 0 && (c != ' ' || field_length_ > 0)) {
      ++fields_;
      as_names_ += name_bytes(std::exchange(field_length_, 0));
    }
    if (line_end) end_line();
  }

  [[nodiscard]] Index line_length() const { return length_; }

  [[nodiscard]] Index needed() const {
    return std::max({budget_for(held_ + header_, line_bytes(longest_, widest_)), 2 * header_,
                     look_ahead_share * 2 * (longest_ + kib)});
  }

 private:
  void end_line() {
    constexpr Index row_name_length = 100;
    if (fields_ > 0) held_ += fields_ * Index{sizeof(double)} + name_bytes(row_name_length);
    if (fields_ > 2 * widest_) header_ = std::max(header_, as_names_);
    widest_ = std::max(widest_, fields_);
    longest_ = std::max(longest_, length_);
    length_ = fields_ = as_names_ = 0;
  }

  Index held_ = 0;
  Index header_ = 0;
  Index widest_ = 0;
  Index longest_ = 0;
  /// Of the current line.
  Index length_ = 0;
  Index fields_ = 0;
  Index as_names_ = 0;
  Index field_length_ = 0;
};

}  // namespace

Index name_bytes(Index length) {
  const bool in_place = length <= static_cast<Index>(std::string().capacity());
  return Index{sizeof(std::string)} + (in_place ? 0 : round_up(length + 1, 16) + 16);
}

Index line_bytes(Index length, Index fields) { return 5 * length + fields * Index{sizeof(double) + 1}; }

Index budget_for(Index held, Index least_buffers) {
  return held + std::max(least_buffers, ceil_div(held, buffer_share - 1));
}

bool is_hopeless(Index needed, const TableOptions& options) { return needed / 4 > std::max(options.host_memory, gib); }

std::size_t most_look_ahead(const TableOptions& options) {
  if (options.host_memory <= 0) return std::numeric_limits<std::size_t>::max();
  return std::max(options.host_memory / look_ahead_share, 128 * kib);
}

void refuse_for_memory(const std::string& file, const TableOptions& options, Index needed, std::string_view roughly) {
  throw OutOfMemory(
      fmt::format("{}: the table does not fit in {} of host memory; reading it takes {}{}, or fewer columns with {}",
                  file, format_bytes(static_cast<double>(options.host_memory)), roughly,
                  mention("host_memory", format_budget(needed)), mention("keep")),
      needed);
}

void refuse_wide_table(ByteStream& stream, Index line, const TableOptions& options) {
  Census census;
  for (std::string_view text; !(text = stream.peek(64 * kib)).empty(); stream.skip(text.size())) {
    if (options.interrupted && options.interrupted()) throw Interrupted();
    for (const char c : text) census.add(c);
    line += std::count(text.begin(), text.end(), '\n');
    if (census.line_length() > most_line_bytes) refuse(stream.name(), line, long_line_complaint());
    if (is_hopeless(census.needed(), options)) refuse_for_memory(stream.name(), options, census.needed(), "more than ");
  }
  census.add('\n');
  refuse_for_memory(stream.name(), options, census.needed(), "up to ");
}

}  // namespace corr::table
