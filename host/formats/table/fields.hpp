#pragma once

#include <corr/matrix.hpp>
#include <string>
#include <string_view>

#include "formats/table/words.hpp"

namespace corr::table {

/// As a delimiter, a space stands for any run of spaces and tabs.
inline constexpr char whitespace = ' ';

struct Field {
  enum class Flaw { none, open_quote, too_long };

  /// Trimmed and without its quotes, but with the quotes inside it still escaped.
  std::string_view text;
  bool quoted = false;
  Flaw flaw = Flaw::none;

  [[nodiscard]] bool blank() const { return text.empty() && flaw == Flaw::none; }
  /// The text as its writer meant it.
  void append_to(std::string& out) const;
  [[nodiscard]] std::string name() const;
  /// What is wrong and what to do, for a field with a flaw.
  [[nodiscard]] std::string complaint() const;
};

/// Walks through records, which are lines unless a quoted field holds a line end. The text must end with a line end.
class FieldCursor {
 public:
  FieldCursor(std::string_view text, char delimiter)
      : next_(text.data()), end_(text.data() + text.size()), delimiter_(delimiter) {}

  /// False at the end of the text.
  bool start_record() {
    in_record_ = next_ != end_;
    return in_record_;
  }
  /// Whether the record has another field.
  [[nodiscard]] bool in_record() const { return in_record_; }
  /// At the start of a record: whether it is a comment, whatever follows the mark.
  [[nodiscard]] bool at_comment() const { return next_[0] == '#' && next_[1] == ' '; }
  Field next_field();
  /// Passes to the end of the line, whatever quotes it holds.
  void skip_line();

  /// For a caller that has read the next field by itself up to `stop`: moves on if the field does end there.
  bool end_field_at(const char* stop) {
    if (*stop != delimiter_ && !is_line_end(*stop)) return false;
    pass_separator(stop);
    return true;
  }

  [[nodiscard]] const char* position() const { return next_; }
  [[nodiscard]] const char* end() const { return end_; }
  /// How many line ends lie behind.
  [[nodiscard]] Index lines() const { return lines_; }

 private:
  [[nodiscard]] const char* field_end(const char* from) const;
  const char* read_quoted(const char* quote, Field& field);

  void pass_separator(const char* stop) {
    if (delimiter_ == whitespace) {
      while (*stop == ' ' || *stop == '\t') ++stop;
      next_ = stop;
    } else {
      next_ = stop + 1;
    }
    if (!is_line_end(*stop)) return;
    next_ = stop + (*stop == '\r' && stop + 1 != end_ && stop[1] == '\n' ? 2 : 1);
    in_record_ = false;
    ++lines_;
  }

  const char* next_;
  const char* end_;
  char delimiter_;
  bool in_record_ = false;
  Index lines_ = 0;
};

/// The length of the whole records at the start of text that goes on; 0 if there is none yet.
std::size_t whole_records(std::string_view text, char delimiter);

/// The text up to its first line end.
std::string_view first_line(std::string_view text);

/// What to say of a line past the limit.
std::string long_line_complaint();

}  // namespace corr::table
