#include "source/slice.hpp"

#include <cstddef>
#include <utility>

namespace corr {

Slice::Slice(std::shared_ptr<const Source> whole, Range rows, Range columns)
    : whole_(std::move(whole)), first_row_(rows.begin), first_column_(columns.begin) {
  const SourceInfo& of_whole = whole_->info();
  info_.name = of_whole.name;
  info_.rows = rows.size();
  info_.columns = columns.size();
  info_.type = of_whole.type;
  info_.float64_array = of_whole.float64_array;
  info_.column_major = of_whole.column_major;
  info_.on_disk = of_whole.on_disk;
  info_.read_buffer_bytes = of_whole.read_buffer_bytes;
  if (rows.begin % of_whole.chunk_rows == 0) info_.chunk_rows = of_whole.chunk_rows;
  if (columns.begin % of_whole.chunk_columns == 0) info_.chunk_columns = of_whole.chunk_columns;
}

void Slice::read(Range rows, Range columns, void* out, Index stride) const {
  whole_->read({first_row_ + rows.begin, first_row_ + rows.end},
               {first_column_ + columns.begin, first_column_ + columns.end}, out, stride);
}

std::optional<Input> Slice::view() const {
  std::optional<Input> view = whole_->view();
  if (!view) return view;
  view->data = static_cast<const std::byte*>(view->data) + first_row_ * view->row_stride_bytes +
               first_column_ * view->column_stride_bytes;
  view->rows = info_.rows;
  view->columns = info_.columns;
  return view;
}

}  // namespace corr
