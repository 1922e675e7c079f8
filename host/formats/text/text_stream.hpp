#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/range.hpp"
#include "core/thread_pool.hpp"
#include "formats/text/gzip.hpp"

namespace corr {

class OutputFile;

struct TextOptions {
  char separator = '\t';
  bool gzip = false;
  /// Whether a terminal may show the text, as on standard output. Control characters in names are then escaped.
  bool terminal = false;
  /// What one writer's buffers may take; see text_buffer_bytes().
  Index buffer_bytes = mib;
};

/// A small share of the host budget that keeps `threads` busy: from 512 KiB in all to 2 MiB a thread.
Index text_buffer_bytes(int threads, Index host_budget);

/// Text that a pool formats and compresses in chunks, while the calling thread writes the finished ones in order.
class TextStream {
 public:
  struct Cut {
    Index items = 0;
    Index most_bytes = 0;
  };
  /// Takes as many of the first of `items` as are sure to fit in `bytes`, but at least one.
  using Cutter = std::function<Cut(Range items, Index bytes)>;
  /// Writes the items at `out` and returns the end of their text. Runs on several threads at once.
  using Formatter = std::function<char*(Range items, char* out)>;

  TextStream(OutputFile& file, const TextOptions& options, gzip::Content content, ThreadPool& pool);
  ~TextStream();

  /// Returns when all `count` items are written. A task of the pool must not call it.
  void write(Index count, const Cutter& cut, const Formatter& format);
  void write(std::string_view text);

  /// The same for items that are measured, and put at a `char*`, one at a time.
  template <class MostBytes, class Put>
  void write_each(Index count, MostBytes most_bytes, Put put) {
    const auto cut = [&](Range items, Index bytes) {
      Cut taken{1, most_bytes(items.begin)};
      for (; taken.items < items.size(); ++taken.items) {
        const Index more = taken.most_bytes + most_bytes(items.begin + taken.items);
        if (more > bytes) break;
        taken.most_bytes = more;
      }
      return taken;
    };
    write(count, cut, [&](Range items, char* out) {
      for (Index item = items.begin; item < items.end; ++item) out = put(item, out);
      return out;
    });
  }

  /// Before any item: leaves room for a short text that is known only at the end. Not for pipes.
  void reserve_head(Index bytes);
  /// Follows at least one item, or else takes the head, which must fill its room.
  void finish(std::string_view head = {});

 private:
  struct Chunk;
  void start(Chunk& chunk, Range items, Index most_bytes, const Formatter& format);
  void deliver(Chunk& chunk);
  [[nodiscard]] std::string as_start_of_file(std::string_view head) const;

  OutputFile& file_;
  ThreadPool& pool_;
  bool gzip_;
  gzip::Content content_;
  gzip::Checksum checksum_;
  std::vector<Chunk> chunks_;
  Index chunk_bytes_;
};

}  // namespace corr
