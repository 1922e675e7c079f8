#include "formats/array/array_file.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>
#include <cstring>
#include <utility>
#include <vector>

#include "core/bytes.hpp"
#include "formats/array/npy.hpp"
#include "source/memory_source.hpp"

namespace corr {
namespace {

/// Small enough to stay in a core's cache between the read and the conversion.
constexpr Index buffer_bytes = 256 * kib;
/// Copying this much costs as much as a system call, so shorter gaps are read and shorter rows are buffered.
constexpr Index call_bytes = 4 * kib;
/// A transposition needs this many lines at once to fill whole cache lines of its destination.
constexpr Index transposed_lines = 32;

template <class Parse>
ArrayLayout parse_head(const InputFile& file, Index head_bytes, Parse parse) {
  if (file.size() == 0) throw InputError(fmt::format("{}: the file is empty; copy or save it again", file.name()));
  const std::string head = file.head(head_bytes);
  try {
    return parse(head);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.name(), error.text()));
  }
}

}  // namespace

ArrayLayout read_bin_layout(const InputFile& file, const BinOptions& options) {
  return parse_head(file, bin_header_bytes, [&](auto& head) { return parse_bin_header(head, file.size(), options); });
}

ArrayLayout read_npy_layout(const InputFile& file, bool vector_allowed) {
  return parse_head(file, most_npy_header_bytes,
                    [&](auto& head) { return parse_npy_header(head, file.size(), vector_allowed); });
}

ArrayFile::ArrayFile(InputFile file, const ArrayLayout& layout, std::vector<std::string> skipped)
    : file_(std::move(file)), layout_(layout), element_bytes_(bytes_of(layout.type)) {
  // A single row or column lies the same way in both orders, and rows read faster.
  if (layout.rows == 1 || layout.columns == 1) layout_.column_major = false;
  info_ = {.name = file_.name(),
           .rows = layout.rows,
           .columns = layout.columns,
           .type = float_type_for(layout.type),
           .float64_array = layout.type == ElementType::f64,
           .column_major = layout_.column_major,
           .stored_as = std::string(numpy_name(layout.type)),
           .skipped = std::move(skipped),
           .on_disk = true};
  // Each line in the buffer may bring a short gap with it.
  info_.read_buffer_bytes =
      std::min(file_.size(), buffer_bytes + (layout_.column_major ? transposed_lines : 1) * call_bytes);
}

Index ArrayFile::offset_of(Index line, Index place) const {
  return layout_.offset + (line * line_length() + place) * element_bytes_;
}

void ArrayFile::read(Range rows, Range columns, void* out, Index stride) const {
  if (rows.empty() || columns.empty()) return;
  const bool turned = layout_.column_major;
  if (!turned && layout_.type == element_type_of(info_.type) && !layout_.byte_swapped) {
    return read_lines(rows, columns, out, stride * element_bytes_);
  }
  const auto convert_piece = [&](Range lines, Range places, const std::byte* bytes, Index pitch) {
    Input piece;
    piece.data = bytes;
    piece.type = layout_.type;
    piece.byte_swapped = layout_.byte_swapped;
    piece.row_stride_bytes = turned ? element_bytes_ : pitch;
    piece.column_stride_bytes = turned ? pitch : element_bytes_;
    const Range down = turned ? places : lines;
    const Range across = turned ? lines : places;
    const Index corner = (down.begin - rows.begin) * stride + across.begin - columns.begin;
    convert(piece, {0, down.size()}, {0, across.size()}, static_cast<std::byte*>(out) + corner * bytes_of(info_.type),
            stride);
  };
  read_buffered(turned ? columns : rows, turned ? rows : columns, convert_piece);
}

Encoding ArrayFile::encoding() const { return layout_.byte_swapped ? Encoding{} : DenseEncoding{layout_.type}; }

void ArrayFile::read_lines(Range rows, Range columns, void* out, Index stride_bytes) const {
  if (rows.empty() || columns.empty()) return;
  const Range lines = layout_.column_major ? columns : rows;
  const Range places = layout_.column_major ? rows : columns;
  auto* const bytes = static_cast<std::byte*>(out);
  if (places.size() == line_length() || places.size() * element_bytes_ >= call_bytes) {
    return read_in_place(lines, places, bytes, stride_bytes);
  }
  read_buffered(lines, places, [&](Range some, Range part, const std::byte* piece, Index pitch) {
    std::byte* corner =
        bytes + (some.begin - lines.begin) * stride_bytes + (part.begin - places.begin) * element_bytes_;
    for (Index i = 0; i < some.size(); ++i) {
      std::memcpy(corner + i * stride_bytes, piece + i * pitch, part.size() * element_bytes_);
    }
  });
}

void ArrayFile::read_in_place(Range lines, Range places, std::byte* out, Index stride_bytes) const {
  const Index line_bytes = places.size() * element_bytes_;
  const auto line = [&](Index i) { return out + (i - lines.begin) * stride_bytes; };
  if (places.size() < line_length()) {
    for (Index i = lines.begin; i < lines.end; ++i) file_.read(offset_of(i, places.begin), line(i), line_bytes);
  } else if (stride_bytes == line_bytes) {
    file_.read(offset_of(lines.begin, 0), out, lines.size() * line_bytes);
  } else {
    std::vector<iovec> pieces;
    pieces.reserve(lines.size());
    for (Index i = lines.begin; i < lines.end; ++i) pieces.push_back({line(i), static_cast<std::size_t>(line_bytes)});
    file_.read(offset_of(lines.begin, 0), pieces);
  }
}

void ArrayFile::read_buffered(Range lines, Range places, const PieceConsumer& consume) const {
  const Index least_lines = layout_.column_major ? std::min<Index>(lines.size(), transposed_lines) : 1;
  const Index width = std::min(places.size(), buffer_bytes / least_lines / element_bytes_);
  const bool through_gaps = (line_length() - width) * element_bytes_ < call_bytes;
  // The padding keeps lines of a power-of-two length out of each other's cache sets.
  const Index pitch = through_gaps ? line_length() * element_bytes_ : width * element_bytes_ + cache_line;
  const Index height = std::clamp(buffer_bytes / pitch, least_lines, lines.size());
  Matrix<std::byte> buffer(height, pitch);

  for (Index down = 0; down < lines.pieces(height); ++down) {
    for (Index across = 0; across < places.pieces(width); ++across) {
      const Range some = lines.piece(down, height);
      const Range part = places.piece(across, width);
      const Index part_bytes = part.size() * element_bytes_;
      if (through_gaps) {
        file_.read(offset_of(some.begin, part.begin), buffer.data(), (some.size() - 1) * pitch + part_bytes);
      } else {
        for (Index i = 0; i < some.size(); ++i) {
          file_.read(offset_of(some.begin + i, part.begin), &buffer(i, 0), part_bytes);
        }
      }
      consume(some, part, buffer.data(), pitch);
    }
  }
}

void ArrayFile::prefetch() const {
  // The kernel cuts one piece of advice to its read-ahead window, and may block on the disk's queue.
  constexpr Index window = 128 * kib;

  if (file_.size() < 64 * window) return;
  std::call_once(prefetched_, [this] {
    prefetcher_ = std::jthread([this](const std::stop_token& stop) {
      const Range bytes{0, std::min(file_.size(), gib)};
      for (Index i = 0; i < bytes.pieces(window) && !stop.stop_requested(); ++i)
        file_.will_need(bytes.piece(i, window));
    });
  });
}

}  // namespace corr
