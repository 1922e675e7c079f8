#include "formats/table/decoding.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <corr/error.hpp>
#include <cstdint>

#include "formats/reading/inflater.hpp"
#include "formats/table/limits.hpp"

namespace corr::table {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t step_bytes = 64 * kib;

class GzipStream : public ByteStream {
 public:
  GzipStream(std::unique_ptr<ByteStream> packed, Index expected_bytes)
      : ByteStream(packed->name()), packed_(std::move(packed)), expected_bytes_(expected_bytes) {}

 private:
  std::size_t produce(char* out, std::size_t room) override {
    room = std::min<std::size_t>(room, mib);
    std::size_t made = 0;
    while (made == 0) {
      const std::string_view input = packed_->peek(step_bytes);
      // Tape and some copying tools pad with zeros after the last member.
      if (!in_member_ && input.find_first_not_of('\0') == std::string_view::npos) {
        if (input.empty()) return finish();
        packed_->skip(input.size());
      } else {
        made = inflate_some(input, {out, room});
      }
    }
    produced_ += static_cast<Index>(made);
    if (produced_ - expected_bytes_ > std::max(freely_expanded_bytes, most_expansion * consumed_)) {
      throw InputError(
          fmt::format("{}: it expands to over {} and {} times its size, which is the limit; if that "
                      "is right, gunzip it first",
                      name(), format_bytes(freely_expanded_bytes), most_expansion));
    }
    return made;
  }

  /// bgzip writes whole members, so a file cut between two is valid gzip. Only its last, empty member tells.
  [[nodiscard]] std::size_t finish() const {
    if (!awaits_empty_member_) return 0;
    throw InputError(fmt::format(
        "{}: the bgzip data has no end marker, so it is cut short at byte {}; copy or download the file again", name(),
        consumed_));
  }

  std::size_t inflate_some(std::string_view input, std::span<char> room) {
    if (!in_member_ || consumed_ == 0) {
      inflater_->reset();
      // bgzip's header has the flag for extra fields, and the first of them is called BC.
      is_bgzip_ = input.size() >= 14 && (input[3] & 4) != 0 && input.substr(12, 2) == "BC";
      awaits_empty_member_ = false;
    }
    const Inflater::Step step = inflater_->inflate(input, room);
    packed_->skip(step.consumed);
    consumed_ += static_cast<Index>(step.consumed);
    // bgzip and `cat a.gz b.gz` write several members.
    in_member_ = step.state == Inflater::State::unfinished;
    if (step.state == Inflater::State::damaged || (in_member_ && step.consumed + step.produced == 0)) {
      throw InputError(fmt::format("{}: the gzip data is {} at byte {}; copy or download the file again", name(),
                                   in_member_ ? "cut short" : "damaged", consumed_));
    }
    awaits_empty_member_ |= is_bgzip_ && step.produced > 0;
    return step.produced;
  }

  std::unique_ptr<ByteStream> packed_;
  Index expected_bytes_;
  std::unique_ptr<Inflater> inflater_ = Inflater::make(Inflater::Wrapper::gzip);
  bool in_member_ = true;
  bool is_bgzip_ = false;
  bool awaits_empty_member_ = false;
  Index consumed_ = 0;
  Index produced_ = 0;
};

class Utf8Stream : public ByteStream {
 public:
  Utf8Stream(std::unique_ptr<ByteStream> encoded, const char* encoding)
      : ByteStream(encoded->name()),
        encoded_(std::move(encoded)),
        encoding_(encoding),
        converter_(iconv_open("UTF-8", encoding)) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
      throw InputError(fmt::format("{}: this system cannot convert {}; save the file as UTF-8", name(), encoding));
    }
  }
  ~Utf8Stream() override { iconv_close(converter_); }

 private:
  std::size_t produce(char* out, std::size_t room) override {
    const std::string_view input = encoded_->peek(step_bytes);
    if (input.empty()) return 0;
    char* next = const_cast<char*>(input.data());
    std::size_t input_left = input.size();
    std::size_t room_left = room;
    iconv(converter_, &next, &input_left, &out, &room_left);
    encoded_->skip(input.size() - input_left);
    consumed_ += input.size() - input_left;
    if (room_left == room) {
      throw InputError(fmt::format("{}: {} bytes after its byte-order mark, the text is not {}; save it again as UTF-8",
                                   name(), consumed_, encoding_));
    }
    return room - room_left;
  }

  std::unique_ptr<ByteStream> encoded_;
  const char* encoding_;
  iconv_t converter_;
  std::size_t consumed_ = 0;
};

struct Mark {
  std::string_view bytes;
  const char* encoding;
};

/// UTF-32LE's mark starts with UTF-16LE's, so it comes first.
constexpr std::array<Mark, 5> marks{{{"\xEF\xBB\xBF"sv, nullptr},
                                     {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                     {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                     {"\xFF\xFE"sv, "UTF-16LE"},
                                     {"\xFE\xFF"sv, "UTF-16BE"}}};

}  // namespace

std::unique_ptr<ByteStream> decode(std::unique_ptr<ByteStream> bytes, Index expected_bytes) {
  if (bytes->peek(2) == "\x1F\x8B") bytes = std::make_unique<GzipStream>(std::move(bytes), expected_bytes);
  for (const Mark& mark : marks) {
    if (bytes->peek(mark.bytes.size()) != mark.bytes) continue;
    bytes->skip(mark.bytes.size());
    if (mark.encoding == nullptr) break;
    return std::make_unique<Utf8Stream>(std::move(bytes), mark.encoding);
  }
  return bytes;
}

}  // namespace corr::table
