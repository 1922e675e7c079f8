#include "formats/array/array_file.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>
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
  auto* const bytes = static_cast<std::byte*>(out);
  if (layout_.column_major) return read_and_convert(columns, rows, bytes, stride);
  const bool as_stored = layout_.type == element_type_of(info_.type) && !layout_.byte_swapped;
  if (as_stored && (columns.size() == layout_.columns || columns.size() * element_bytes_ >= call_bytes)) {
    return read_in_place(rows, columns, bytes, stride);
  }
  read_and_convert(rows, columns, bytes, stride);
}

void ArrayFile::read_in_place(Range rows, Range columns, std::byte* out, Index stride) const {
  const Index row_bytes = columns.size() * element_bytes_;
  const auto row = [&](Index i) { return out + (i - rows.begin) * stride * element_bytes_; };
  if (columns.size() < layout_.columns) {
    for (Index i = rows.begin; i < rows.end; ++i) file_.read(offset_of(i, columns.begin), row(i), row_bytes);
  } else if (stride == columns.size()) {
    file_.read(offset_of(rows.begin, 0), out, rows.size() * row_bytes);
  } else {
    std::vector<iovec> pieces;
    pieces.reserve(rows.size());
    for (Index i = rows.begin; i < rows.end; ++i) pieces.push_back({row(i), static_cast<std::size_t>(row_bytes)});
    file_.read(offset_of(rows.begin, 0), pieces);
  }
}

void ArrayFile::read_and_convert(Range lines, Range places, std::byte* out, Index stride) const {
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
        for (Index i = 0; i < some.size(); ++i)
          file_.read(offset_of(some.begin + i, part.begin), &buffer(i, 0), part_bytes);
      }
      Input piece;
      piece.data = buffer.data();
      piece.type = layout_.type;
      piece.byte_swapped = layout_.byte_swapped;
      piece.row_stride_bytes = pitch;
      piece.column_stride_bytes = element_bytes_;
      Shape size{some.size(), part.size()};
      Shape corner{some.begin - lines.begin, part.begin - places.begin};
      if (layout_.column_major) {
        std::swap(piece.row_stride_bytes, piece.column_stride_bytes);
        std::swap(size.rows, size.columns);
        std::swap(corner.rows, corner.columns);
      }
      convert(piece, {0, size.rows}, {0, size.columns},
              out + (corner.rows * stride + corner.columns) * bytes_of(info_.type), stride);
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
