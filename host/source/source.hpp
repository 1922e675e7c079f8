#pragma once

#include <corr/source.hpp>
#include <string>

#include "core/range.hpp"

namespace corr {

bool is_on_gpu(const Source& source);

/// Of the input as it was opened.
Index input_index(const SourceInfo& info, Index row);

/// The variable's name in quotes, or else its index in the input, for messages.
std::string describe_variable(const SourceInfo& info, Index row);
std::string describe_observation(const SourceInfo& info, Index column);

/// Reads the piece as doubles into a packed array, whatever the source's type.
void read_doubles(const Source& source, Range rows, Range columns, double* out);
/// The same into rows that lie `stride` apart.
void read_doubles(const Source& source, Range rows, Range columns, double* out, Index stride);

/// Reads a run of cells, counted row after row, into a packed array of the source's type.
void read_cells(const Source& source, Range cells, void* out);

/// Cuts a range of rows into pieces of at most `most_bytes`, shaped to suit the source's layout.
class Pieces {
 public:
  struct Piece {
    Range rows;
    Range columns;
  };

  /// Pieces are at least so tall, and cut at multiples of the chunks, as far as their size allows.
  struct Preference {
    Index height = 1;
    Index chunk_rows = 1;
    Index chunk_columns = 1;
  };

  Pieces(const SourceInfo& info, Range rows, Index most_bytes);
  Pieces(Range rows, Range columns, Index most_cells, const Preference& preference);
  static Preference preference_of(const SourceInfo& info);

  [[nodiscard]] Index count() const { return rows_.pieces(height_) * columns_.pieces(width_); }
  [[nodiscard]] Piece operator[](Index index) const;

 private:
  Range rows_;
  Range columns_;
  Index height_;
  Index width_;
};

}  // namespace corr
