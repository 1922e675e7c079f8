#include "formats/table/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "formats/table/limits.hpp"

namespace corr::table {
namespace {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

constexpr bool ends_field(char c, char delimiter) {
  return c == delimiter || is_line_end(c) || (delimiter == whitespace && c == '\t');
}

/// Blanks that may stand between a field's start and its opening quote.
constexpr bool is_indent(char c, char delimiter) { return is_blank(c) && !ends_field(c, delimiter); }

const char* find(const char* from, const char* end, char c) {
  const void* found = std::memchr(from, c, end - from);
  return found != nullptr ? static_cast<const char*>(found) : end;
}

/// For a quote after a backslash: whether it is the first of a doubled pair, as in the valid CSV field "a\""b", rather
/// than R's escaped quote. Only "a\"", followed by a delimiter, can be either, and the next quote on the line tells.
bool is_doubled(const char* quote, const char* limit, char delimiter) {
  if (limit - quote < 3 || quote[1] != '"') return false;
  if (!ends_field(quote[2], delimiter)) return true;
  const char* next = std::find_if(quote + 2, limit, [](char c) { return c == '"' || is_line_end(c); });
  return limit - next > 1 && *next == '"' && ends_field(next[1], delimiter) && !ends_field(next[-1], delimiter);
}

/// Null if there is none within the limit on a field. A quote inside is doubled or, from R's write.table, follows a
/// backslash; a backslash before a quote that ends the field is just a backslash.
const char* closing_quote(const char* opening, const char* end, char delimiter) {
  const char* limit = opening + std::min<Index>(end - opening, most_field_bytes);
  for (const char* next = opening + 1; next < limit; ++next) {
    next = find(next, limit, '"');
    if (next == limit) break;
    if (next + 1 == end || ends_field(next[1], delimiter)) return next;
    if (next[-1] == '\\' && !is_doubled(next, limit, delimiter)) continue;
    if (next[1] != '"') return next;
    ++next;
  }
  return nullptr;
}

Index count_line_ends(const char* from, const char* to) {
  Index count = 0;
  for (; from != to; ++from) count += *from == '\n' || (*from == '\r' && from[1] != '\n') ? 1 : 0;
  return count;
}

/// Just past the last line end in the range, or null.
const char* after_last_line(const char* from, const char* to) {
  const char* after = nullptr;
  for (const char c : {'\n', '\r'}) {
    if (const void* found = memrchr(from, c, to - from)) from = after = static_cast<const char*>(found) + 1;
  }
  return after;
}

bool opens_field(const char* quote, const char* begin, char delimiter) {
  while (quote != begin && is_indent(quote[-1], delimiter)) --quote;
  return quote == begin || ends_field(quote[-1], delimiter);
}

}  // namespace

void Field::append_to(std::string& out) const {
  if (!quoted || text.find('"') == std::string_view::npos) {
    out += text;
    return;
  }
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (rest.starts_with(R"("")") || (rest.starts_with(R"(\")") && !rest.starts_with(R"(\"")"))) ++i;
    out += text[i];
  }
}

std::string Field::name() const {
  std::string name;
  append_to(name);
  return name;
}

std::string Field::complaint() const {
  if (flaw == Flaw::open_quote) {
    return fmt::format("the quote that opens {} is not closed at the end of a field within {}; close or remove it",
                       excerpt(text), format_bytes(most_field_bytes));
  }
  return fmt::format("the field {} is longer than the limit of {}; check {}", excerpt(text),
                     format_bytes(most_field_bytes), mention("delimiter"));
}

const char* FieldCursor::field_end(const char* from) const {
  while (!ends_field(*from, delimiter_)) ++from;
  return from;
}

Field FieldCursor::next_field() {
  const char* start = next_;
  while (is_blank(*start) && (delimiter_ == whitespace || *start != delimiter_)) ++start;
  Field field;
  const char* stop = *start == '"' ? read_quoted(start, field) : field_end(start);
  if (!field.quoted) field.text = {start, stop};
  field.text = trimmed(field.text);
  if (stop - start > most_field_bytes) field.flaw = Field::Flaw::too_long;
  pass_separator(stop);
  return field;
}

const char* FieldCursor::read_quoted(const char* quote, Field& field) {
  if (const char* closing = closing_quote(quote, end_, delimiter_)) {
    const char* stop = field_end(closing + 1);
    const Index breaks = count_line_ends(quote, closing);
    field.quoted = trimmed({closing + 1, stop}).empty();
    field.text = {quote + 1, closing};
    // With text after the closing quote, the quotes are part of a name. Across lines they are more likely two strays,
    // which would swallow the rows between them.
    if (field.quoted || breaks == 0) {
      lines_ += breaks;
      return stop;
    }
  }
  field.flaw = Field::Flaw::open_quote;
  return field_end(quote);
}

void FieldCursor::skip_line() {
  if (in_record_) pass_separator(next_ + first_line({next_, end_}).size());
}

std::size_t whole_records(std::string_view text, char delimiter) {
  // The other half of a Windows line end may be yet to come.
  if (text.ends_with('\r')) text.remove_suffix(1);
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  const char* whole = begin;
  for (const char* next = begin; next != end;) {
    const char* quote = find(next, end, '"');
    if (const char* after = after_last_line(next, quote)) whole = after;
    if (quote == end) break;
    const char* closing = opens_field(quote, begin, delimiter) ? closing_quote(quote, end, delimiter) : quote;
    if (closing == nullptr && end - quote <= most_field_bytes) break;
    next = (closing != nullptr ? closing : quote) + 1;
  }
  return whole - begin;
}

std::string_view first_line(std::string_view text) {
  return {text.begin(), std::find_if(text.begin(), text.end(), is_line_end)};
}

std::string long_line_complaint() {
  return fmt::format("it is longer than the limit of {}; transpose the table, or save it as .npy",
                     format_bytes(most_line_bytes));
}

}  // namespace corr::table
