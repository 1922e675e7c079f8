#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace corr {

/// Undoes deflate, and checks the wrapper's checksum.
class Inflater {
 public:
  enum class Wrapper { gzip, zlib };
  enum class State { unfinished, finished, damaged };
  struct Step {
    std::size_t consumed;
    std::size_t produced;
    State state;
  };

  /// ISA-L's, which is two to three times as fast as zlib's, where that library is there.
  static std::unique_ptr<Inflater> make(Wrapper wrapper);
  virtual ~Inflater() = default;

  /// Goes on until the input, the room or the stream ends. Each is under 4 GiB.
  virtual Step inflate(std::string_view input, std::span<char> room) = 0;
  /// Readies it for another stream.
  virtual void reset() = 0;
};

}  // namespace corr
