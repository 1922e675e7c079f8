#include "formats/text/text_matrix.hpp"

namespace corr {

TextMatrixWriter::TextMatrixWriter(OutputFile& file, const Job& job, Quantity quantity, const TextOptions& options,
                                   ThreadPool& pool)
    : quantity_(quantity),
      separator_(options.separator),
      row_names_(job.left->info(), options),
      column_names_(job.right->info(), options),
      stream_(file, options, quantity == Quantity::n ? gzip::Content::phrases : gzip::Content::digits, pool) {}

void TextMatrixWriter::write(const Block& band) {
  if (band.rows.begin == 0) write_header(band.columns.size());
  switch (quantity_) {
    case Quantity::r:
      return std::visit([&](const auto& r) { write_rows(band, r); }, band.r);
    case Quantity::n:
      return write_rows(band, band.n);
    case Quantity::p:
      return write_rows(band, band.p);
  }
}

void TextMatrixWriter::finish() { stream_.finish(); }

void TextMatrixWriter::write_header(Index columns) {
  stream_.write_each(
      columns, [&](Index column) { return column_names_.most_bytes(column) + 1; },
      [&](Index column, char* out) {
        *out++ = separator_;
        return column_names_.put(column, out);
      });
  stream_.write("\n");
}

/// The items are cells rather than lines, as one line may be longer than all buffers together.
TextStream::Cut TextMatrixWriter::cut(Range cells, Index columns, Index first_row, Index bytes) const {
  constexpr Index cell_bytes = number_bytes + 1;
  TextStream::Cut taken;
  for (Index cell = cells.begin; cell < cells.end; cell = cells.begin + taken.items) {
    const Index line_bytes = row_names_.most_bytes(first_row + cell / columns) + 1;
    const Index room = (bytes - taken.most_bytes - line_bytes) / cell_bytes;
    if (room < 1 && taken.items > 0) break;
    const Index count = std::clamp<Index>(room, 1, columns - cell % columns);
    taken.items += count;
    taken.most_bytes += line_bytes + count * cell_bytes;
  }
  return taken;
}

template <class T>
void TextMatrixWriter::write_rows(const Block& band, const MatrixView<const T>& values) {
  const Index columns = band.columns.size();
  const auto format = [&](Range cells, char* out) {
    for (Index row = cells.begin / columns; row * columns < cells.end; ++row) {
      const Range part{std::max<Index>(cells.begin - row * columns, 0), std::min(cells.end - row * columns, columns)};
      if (part.begin == 0) out = row_names_.put(band.rows.begin + row, out);
      for (Index column = part.begin; column < part.end; ++column) {
        *out++ = separator_;
        out = put_number(values.row(row)[column], out);
      }
      if (part.end == columns) *out++ = '\n';
    }
    return out;
  };
  stream_.write(
      band.rows.size() * columns, [&](Range cells, Index bytes) { return cut(cells, columns, band.rows.begin, bytes); },
      format);
}

}  // namespace corr
