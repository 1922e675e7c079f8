#pragma once

#include <corr/matrix.hpp>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace corr::table {

/// Bytes that arrive once, in order, with a look ahead.
class ByteStream {
 public:
  explicit ByteStream(std::string name) : name_(std::move(name)) {}
  virtual ~ByteStream() = default;
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;

  /// How messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// The next `count` bytes, fewer only at the end. The view survives skip(), but no other call.
  std::string_view peek(std::size_t count);
  /// Passes over bytes that peek() has shown.
  void skip(std::size_t count) { start_ += count; }
  /// Returns less than `count` only at the end.
  std::size_t read(char* out, std::size_t count);
  /// Puts the end of what was just read back.
  void unread(std::string_view bytes);

 private:
  /// At least one byte, or none at the end. `room` is at least `least_room`.
  virtual std::size_t produce(char* out, std::size_t room) = 0;
  static constexpr std::size_t least_room = 4096;

  std::string name_;
  std::string ahead_;
  std::size_t start_ = 0;
  bool ended_ = false;
};

/// A file's bytes; "-" is standard input.
std::unique_ptr<ByteStream> open_file(const std::string& path);

/// Bytes in memory, which must outlive the stream.
std::unique_ptr<ByteStream> open_memory(std::string_view bytes, std::string name);

}  // namespace corr::table
