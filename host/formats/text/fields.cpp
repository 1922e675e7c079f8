#include "formats/text/fields.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <cstdint>

namespace corr {
namespace {

bool is_signed_number(std::string_view text) {
  if (text.size() < 2 || (text[0] != '-' && text[0] != '+') || text.find_first_of("0123456789.") != 1) return false;
  double value = 0;
  return std::from_chars(text.begin() + 1, text.end(), value).ptr == text.end();
}

bool runs_as_formula(std::string_view name) {
  const std::size_t start = name.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) return false;
  return std::string_view("=+-@").find(name[start]) != std::string_view::npos && !is_signed_number(name.substr(start));
}

}  // namespace

std::string inert(std::string_view name) { return std::string(runs_as_formula(name) ? "'" : "").append(name); }

std::string name_field(std::string_view name, const TextOptions& options) {
  // pandas and R cut a name short at a NUL, quoted or not.
  const bool escaped = options.terminal || name.find('\0') != std::string_view::npos;
  std::string text = escaped ? inert(printable(name)) : inert(name);
  // Beyond what CSV demands: R's read.table splits at spaces and gives ' and # a meaning, and a spreadsheet may
  // split at any of the usual separators.
  if (!text.empty() && text.find_first_of(",;\t \"'#\r\n") == std::string::npos) return text;
  std::string field = "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

template <class T>
char* put_number(T value, char* out) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) return std::copy_n("NaN", 3, out);
    // Written out, it would look like an integer too large for 64 bits, which pandas may keep as text.
    if (std::abs(value) >= 1e15) {
      return std::to_chars(out, out + number_bytes, value, std::chars_format::scientific).ptr;
    }
  }
  return std::to_chars(out, out + number_bytes, value).ptr;
}
template char* put_number(float, char*);
template char* put_number(double, char*);
template char* put_number(std::int32_t, char*);
template char* put_number(std::int64_t, char*);

NameFields::NameFields(const SourceInfo& info, const TextOptions& options) {
  if (info.variable_names.empty()) return;
  starts_.reserve(info.rows + 1);
  starts_.push_back(0);
  for (const std::string& name : info.variable_names) {
    text_ += name_field(name, options);
    starts_.push_back(std::ssize(text_));
  }
  text_.shrink_to_fit();
}

Index NameFields::bytes_needed(const SourceInfo& info, const TextOptions& options) {
  Index bytes = 0;
  for (const std::string& name : info.variable_names) bytes += std::ssize(name_field(name, options)) + sizeof(Index);
  return bytes;
}

char* NameFields::put(Index variable, char* out) const {
  if (starts_.empty()) return put_number(variable, out);
  return std::copy_n(text_.data() + starts_[variable], most_bytes(variable), out);
}

Index text_writer_bytes(const Job& job, const TextOptions& options) {
  return options.buffer_bytes + NameFields::bytes_needed(job.left->info(), options) +
         NameFields::bytes_needed(job.right->info(), options);
}

}  // namespace corr
