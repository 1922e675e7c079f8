#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "files/input_file.hpp"
#include "formats/array/array_layout.hpp"
#include "formats/array/bin.hpp"
#include "source/source.hpp"

namespace corr {

/// Each throws an InputError that names the file.
ArrayLayout read_bin_layout(const InputFile& file, const BinOptions& options);
ArrayLayout read_npy_layout(const InputFile& file, bool vector_allowed = false);

/// A matrix that stays in its file. The layout's rows are the variables.
class ArrayFile : public Source {
 public:
  ArrayFile(InputFile file, const ArrayLayout& layout, std::vector<std::string> skipped = {});

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const final;
  [[nodiscard]] Encoding encoding() const override;
  void read_lines(Range rows, Range columns, void* out, Index stride_bytes) const override;
  void prefetch() const override;
  void check_unchanged() const override { file_.check_unchanged(); }

 private:
  // A line is what lies together in the file: a row, or a column if the layout is column-major.
  [[nodiscard]] Index line_length() const { return layout_.column_major ? layout_.rows : layout_.columns; }
  [[nodiscard]] Index offset_of(Index line, Index place) const;
  /// Takes some lines and places as they are stored, `pitch` bytes from one line to the next.
  using PieceConsumer = std::function<void(Range lines, Range places, const std::byte* piece, Index pitch)>;

  void read_in_place(Range lines, Range places, std::byte* out, Index stride_bytes) const;
  void read_buffered(Range lines, Range places, const PieceConsumer& consume) const;

  InputFile file_;
  ArrayLayout layout_;
  Index element_bytes_;
  SourceInfo info_;
  mutable std::once_flag prefetched_;
  mutable std::jthread prefetcher_;
};

}  // namespace corr
