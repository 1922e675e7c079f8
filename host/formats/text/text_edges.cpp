#include "formats/text/text_edges.hpp"

#include <corr/names.hpp>

#include "formats/edge_values.hpp"
#include "model/selection.hpp"

namespace corr {

TextEdgeWriter::TextEdgeWriter(OutputFile& file, const Job& job, const TextOptions& options, ThreadPool& pool)
    : separator_(options.separator),
      precision_(job.precision),
      fields_(edge_fields(job)),
      row_names_(job.left->info(), options),
      column_names_(job.right->info(), options),
      stream_(file, options, gzip::Content::phrases, pool) {}

void TextEdgeWriter::write(std::span<const Edge> edges) {
  write_header_once();
  const Index bytes_beside_names = std::ssize(fields_) * (number_bytes + 1);
  const auto most_bytes = [&](Index index) {
    return row_names_.most_bytes(edges[index].row) + column_names_.most_bytes(edges[index].col) + bytes_beside_names;
  };
  stream_.write_each(std::ssize(edges), most_bytes, [&](Index index, char* out) {
    for (const EdgeField field : fields_) {
      out = put(edges[index], field, out);
      *out++ = separator_;
    }
    out[-1] = '\n';
    return out;
  });
}

void TextEdgeWriter::finish() {
  write_header_once();
  stream_.finish();
}

void TextEdgeWriter::write_header_once() {
  if (started_) return;
  started_ = true;
  std::string header;
  for (const EdgeField field : fields_) header.append(name_of(field)).push_back(separator_);
  header.back() = '\n';
  stream_.write(header);
}

char* TextEdgeWriter::put(const Edge& edge, EdgeField field, char* out) const {
  if (field == EdgeField::row) return row_names_.put(edge.row, out);
  if (field == EdgeField::col) return column_names_.put(edge.col, out);
  return with_field(field, precision_, [&](auto value_of) { return put_number(value_of(edge), out); });
}

}  // namespace corr
