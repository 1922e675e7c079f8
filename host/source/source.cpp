#include "source/source.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>
#include <cstring>

#include "core/bytes.hpp"

namespace corr {
namespace {

std::string describe(const std::vector<std::string>& names, Index index) {
  return names.empty() ? std::to_string(index) : fmt::format("'{}'", names[index]);
}

Index in_whole_chunks(Index length, Index chunk) {
  return chunk > 1 && length > chunk ? length / chunk * chunk : length;
}

/// The floats fill the first half, so widening from the back overwrites none that is still needed.
void widen_in_place(double* values, Index count) {
  for (Index i = count - 1; i >= 0; --i) {
    float value = 0;
    std::memcpy(&value, reinterpret_cast<const std::byte*>(values) + i * sizeof value, sizeof value);
    values[i] = value;
  }
}

}  // namespace

void Source::read_lines(Range /*rows*/, Range /*columns*/, void* /*out*/, Index /*stride_bytes*/) const {
  throw UsageError(fmt::format("{}: a source with an encoding in lines must implement read_lines", info().name));
}

void Source::read_entries(Range /*rows*/, Range /*columns*/, const EntryConsumer& /*consume*/) const {
  throw UsageError(fmt::format("{}: a source with a sparse encoding must implement read_entries", info().name));
}

std::unique_ptr<Source> Source::member(Index /*index*/) const {
  throw UsageError(fmt::format("{}: a source with members must implement member", info().name));
}

bool is_on_gpu(const Source& source) {
  const std::optional<Input> view = source.view();
  return view && view->memory == Memory::gpu;
}

Index input_index(const SourceInfo& info, Index row) {
  return info.variable_indices.empty() ? row : info.variable_indices[row];
}

std::string describe_variable(const SourceInfo& info, Index row) {
  return describe(info.variable_names, info.variable_names.empty() ? input_index(info, row) : row);
}

std::string describe_observation(const SourceInfo& info, Index column) {
  return describe(info.observation_names, column);
}

void read_doubles(const Source& source, Range rows, Range columns, double* out) {
  source.read(rows, columns, out, columns.size());
  if (source.info().type == Precision::f32) widen_in_place(out, rows.size() * columns.size());
}

void read_doubles(const Source& source, Range rows, Range columns, double* out, Index stride) {
  if (source.info().type == Precision::f64) return source.read(rows, columns, out, stride);
  source.read(rows, columns, out, 2 * stride);
  for (Index i = 0; i < rows.size(); ++i) widen_in_place(out + i * stride, columns.size());
}

void read_cells(const Source& source, Range cells, void* out) {
  const Index width = source.info().columns;
  auto* to = static_cast<std::byte*>(out);
  while (!cells.empty()) {
    const Index row = cells.begin / width;
    const Range columns{cells.begin % width, std::min(width, cells.end - row * width)};
    const Index rows = columns.size() == width ? cells.size() / width : 1;
    source.read({row, row + rows}, columns, to, width);
    cells.begin += rows * columns.size();
    to += rows * columns.size() * bytes_of(source.info().type);
  }
}

Pieces::Preference Pieces::preference_of(const SourceInfo& info) {
  // So many neighbouring variables are a page of memory, or a read that is worth its system call.
  constexpr Index tall = 1024;
  return {info.column_major ? tall : 1, info.chunk_rows, info.chunk_columns};
}

Pieces::Pieces(const SourceInfo& info, Range rows, Index most_bytes)
    : Pieces(rows, {0, info.columns}, most_bytes / bytes_of(info.type), preference_of(info)) {}

Pieces::Pieces(Range rows, Range columns, Index most_cells, const Preference& preference)
    : rows_(rows), columns_(columns) {
  const Index cells = std::max<Index>(most_cells, 1);
  const Index wanted_height = std::max({preference.height, preference.chunk_rows, Index{1}});
  const Index widest = cells / std::clamp<Index>(rows.size(), 1, std::min(wanted_height, cells));
  width_ =
      widest >= columns.size() ? std::max<Index>(columns.size(), 1) : in_whole_chunks(widest, preference.chunk_columns);
  height_ = cells / width_;
  if (height_ < rows.size()) height_ = in_whole_chunks(height_, preference.chunk_rows);
}

Pieces::Piece Pieces::operator[](Index index) const {
  const Index across = columns_.pieces(width_);
  return {rows_.piece(index / across, height_), columns_.piece(index % across, width_)};
}

}  // namespace corr
