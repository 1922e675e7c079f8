#include "formats/text/text_stream.hpp"

#include "files/output_file.hpp"

namespace corr {
namespace {

/// Two a thread, so that one is formatted while the other waits for the file.
Index chunk_count(const TextOptions& options, const ThreadPool& pool) {
  return std::clamp<Index>(options.buffer_bytes / (256 * kib), 2, 2 * pool.workers());
}

Index text_bytes_within(Index bytes, bool gzip) {
  // The text and its deflated form take less than 2.5 times the text.
  return std::clamp<Index>(gzip ? (bytes - gzip::working_bytes) * 2 / 5 : bytes, 1, mib);
}

}  // namespace

Index text_buffer_bytes(int threads, Index host_budget) {
  return std::clamp(host_budget / 32, 512 * kib, 2 * mib * std::max(threads, 1));
}

struct TextStream::Chunk {
  Matrix<char> buffer;
  Completion ready;
  std::string_view bytes;
  gzip::Checksum checksum;
};

TextStream::TextStream(OutputFile& file, const TextOptions& options, gzip::Content content, ThreadPool& pool)
    : file_(file),
      pool_(pool),
      gzip_(options.gzip),
      content_(content),
      chunks_(chunk_count(options, pool)),
      chunk_bytes_(text_bytes_within(options.buffer_bytes / std::ssize(chunks_), gzip_)) {}

TextStream::~TextStream() = default;

void TextStream::write(Index count, const Cutter& cut, const Formatter& format) {
  const Index ring = std::ssize(chunks_);
  Index started = 0;
  Index delivered = 0;
  try {
    for (Range rest{0, count}; !rest.empty(); ++started) {
      const Cut next = cut(rest, chunk_bytes_);
      if (started - delivered == ring) deliver(chunks_[delivered++ % ring]);
      start(chunks_[started % ring], rest.piece(0, next.items), next.most_bytes, format);
      rest.begin += next.items;
    }
    while (delivered < started) deliver(chunks_[delivered++ % ring]);
  } catch (...) {
    for (const Chunk& chunk : chunks_) chunk.ready.abandon();
    throw;
  }
}

void TextStream::write(std::string_view text) {
  write_each(
      1, [&](Index) { return std::ssize(text); },
      [&](Index, char* out) { return std::copy(text.begin(), text.end(), out); });
}

void TextStream::start(Chunk& chunk, Range items, Index most_bytes, const Formatter& format) {
  // Only a name longer than a whole chunk makes one grow.
  const Index text_bytes = std::max(most_bytes, chunk_bytes_);
  const Index needed = text_bytes + (gzip_ ? gzip::most_deflated_bytes(text_bytes) : 0);
  if (chunk.buffer.columns() != needed) chunk.buffer = Matrix<char>(1, needed);
  chunk.ready = Completion();
  pool_.spawn(chunk.ready, 1, [this, &chunk, items, &format](Index, int) {
    char* end = format(items, chunk.buffer.data());
    chunk.bytes = {chunk.buffer.data(), end};
    if (!gzip_) return;
    chunk.checksum = gzip::Checksum::of(chunk.bytes);
    chunk.bytes = gzip::deflate_piece(chunk.bytes, content_, end);
  });
}

void TextStream::deliver(Chunk& chunk) {
  chunk.ready.get();
  if (gzip_) {
    if (file_.size() == 0) file_.write(gzip::header);
    checksum_.append(chunk.checksum);
  }
  file_.write(chunk.bytes);
}

std::string TextStream::as_start_of_file(std::string_view head) const {
  return gzip_ ? std::string(gzip::header) + gzip::stored_piece(head) : std::string(head);
}

void TextStream::reserve_head(Index bytes) { file_.write(as_start_of_file(std::string(bytes, ' '))); }

void TextStream::finish(std::string_view head) {
  if (!head.empty() && !file_.is_stream()) file_.overwrite(0, as_start_of_file(head));
  if (!gzip_) return;
  gzip::Checksum whole = gzip::Checksum::of(head);
  whole.append(checksum_);
  file_.write(gzip::trailer(whole));
}

}  // namespace corr
