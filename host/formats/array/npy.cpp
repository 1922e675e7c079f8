#include "formats/array/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <corr/error.hpp>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "core/range.hpp"
#include "source/memory_source.hpp"

namespace corr {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t length_offset = magic.size() + 2;

[[noreturn]] void refuse_cut_header(Index file_bytes) {
  throw InputError(fmt::format("the file ends at byte {}, within its header; copy or save it again", file_bytes));
}

/// Reads the few Python literals that a header holds.
class Literals {
 public:
  Literals(std::string_view head, std::size_t start) : head_(head), at_(start) {}

  bool take(std::string_view token) {
    at_ = std::min(head_.find_first_not_of(" \t\r\n", at_), head_.size());
    if (!head_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse(fmt::format("'{}'", token));
  }

  std::string_view string() {
    if (!take("'") && !take("\"")) refuse("a string");
    const std::size_t end = head_.find(head_[at_ - 1], at_);
    if (end == std::string_view::npos) refuse("a closed string");
    const std::string_view text = head_.substr(at_, end - at_);
    at_ = end + 1;
    return text;
  }

  bool boolean() {
    if (take("True")) return true;
    expect("False");
    return false;
  }

  std::vector<Index> sizes() {
    std::vector<Index> values;
    expect("(");
    while (!take(")")) {
      Index value = 0;
      const auto [end, error] = std::from_chars(head_.data() + at_, head_.data() + head_.size(), value);
      if (error != std::errc{} || value < 0) refuse("a size from 0 to 2^63 in the shape");
      at_ = end - head_.data();
      values.push_back(value);
      take("L");  // Python 2 marked long integers.
      if (!take(",")) {
        expect(")");
        break;
      }
    }
    return values;
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    throw InputError(fmt::format("byte {}: the header is damaged, expected {}; save the array again with numpy.save",
                                 at_, expected));
  }

 private:
  std::string_view head_;
  std::size_t at_;
};

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<std::vector<Index>> shape;
};

Header parse_dictionary(Literals literals) {
  Header header;
  literals.expect("{");
  while (!literals.take("}")) {
    const std::string_view key = literals.string();
    literals.expect(":");
    if (key == "descr") {
      if (literals.take("[")) throw InputError("a structured dtype is not supported; save a 2-D array of numbers");
      header.descr = literals.string();
    } else if (key == "fortran_order") {
      header.fortran_order = literals.boolean();
    } else if (key == "shape") {
      header.shape = literals.sizes();
    } else {
      literals.refuse("a known key");
    }
    if (!literals.take(",")) {
      literals.expect("}");
      break;
    }
  }
  if (!header.descr || !header.fortran_order || !header.shape) literals.refuse("descr, fortran_order and shape");
  return header;
}

ElementType parse_type(std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  for (int index = 0; index <= static_cast<int>(ElementType::boolean); ++index) {
    if (numpy_code(static_cast<ElementType>(index)) == code) return static_cast<ElementType>(index);
  }
  std::string shown(descr.substr(0, 20));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  throw InputError(fmt::format(
      "dtype '{}' is not supported; save the array as float16, float32, float64, integers or bool, with astype",
      shown));
}

/// Where the dictionary lies.
Range find_dictionary(std::string_view head, Index file_bytes) {
  if (head.starts_with("PK")) throw InputError("this is an .npz archive; save one of its arrays with numpy.save");
  if (!head.starts_with(magic) && !magic.starts_with(head)) {
    throw InputError("byte 0: this is not an .npy file; save it with numpy.save, or name its format with " +
                     mention("format"));
  }
  if (head.size() < length_offset + 4) refuse_cut_header(file_bytes);
  const int version = static_cast<unsigned char>(head[magic.size()]);
  if (version < 1 || version > 3) {
    throw InputError(fmt::format("byte 6: .npy version {} is not supported; save it as version 1, 2 or 3", version));
  }
  const Index length_bytes = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, head.data() + length_offset, length_bytes);
  const Index begin = Index{length_offset} + length_bytes;
  if (begin + length > most_npy_header_bytes) {
    throw InputError(fmt::format("byte 8: a header of {} bytes passes the limit of {}; save the array again", length,
                                 format_bytes(most_npy_header_bytes)));
  }
  if (begin + length > std::ssize(head)) refuse_cut_header(file_bytes);
  return {begin, begin + length};
}

}  // namespace

ArrayLayout parse_npy_header(std::string_view head, Index file_bytes, bool vector_allowed) {
  const Range dictionary = find_dictionary(head, file_bytes);
  const Header header = parse_dictionary(Literals(head.substr(0, dictionary.end), dictionary.begin));
  const ElementType type = parse_type(*header.descr);
  std::vector<Index> shape = *header.shape;
  if (vector_allowed && shape.size() == 1) shape.insert(shape.begin(), 1);
  const bool stack = shape.size() == 3;
  const Index members = stack ? shape.front() : 0;
  if (stack && members == 0) throw InputError("the array is empty, with 0 matrices; save one with values");
  if (stack) shape.erase(shape.begin());
  if (shape.size() != 2) {
    throw InputError(fmt::format(
        "the array is {}-D, not 2-D or 3-D; {}", shape.size(),
        shape.size() == 1 ? "save one variable as x.reshape(1, -1)" : "reshape it to variables x observations"));
  }
  const ArrayLayout layout{type,
                           shape[0],
                           shape[1],
                           dictionary.end,
                           *header.fortran_order,
                           header.descr->starts_with('>') && bytes_of(type) > 1,
                           members};
  if (layout.bytes() == 0) {
    throw InputError(fmt::format("the array is empty ({} x {}); save one with values", layout.rows, layout.columns));
  }
  if (layout.bytes() > static_cast<double>(file_bytes - layout.offset)) {
    throw InputError(
        fmt::format("truncated at byte {}: the header's {}{} x {} {} needs {:.0f} bytes; copy or save it again",
                    file_bytes, stack ? fmt::format("{} x ", members) : "", layout.rows, layout.columns,
                    numpy_name(type), layout.bytes() + static_cast<double>(layout.offset)));
  }
  return layout;
}

std::string make_npy_header(std::string_view descr, std::string_view shape) {
  constexpr Index alignment = 64;
  constexpr Index longest_shape = 42;
  constexpr Index preamble = length_offset + 2;
  std::string dictionary = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", descr, shape);
  const Index longest = std::ssize(dictionary) - std::ssize(shape) + longest_shape + 1;
  const Index length = round_up(preamble + longest, alignment) - preamble;
  dictionary.resize(length - 1, ' ');
  return fmt::format("{}\x01{}{}{}{}\n", magic, '\0', static_cast<char>(length & 0xff), static_cast<char>(length >> 8),
                     dictionary);
}

std::string npy_descr(ElementType type) { return fmt::format("'<{}'", numpy_code(type)); }

}  // namespace corr
