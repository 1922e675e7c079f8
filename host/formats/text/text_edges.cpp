#include "formats/text/text_edges.hpp"

namespace corr {

TextEdgeWriter::TextEdgeWriter(OutputFile& file, const Job& job, const TextOptions& options, ThreadPool& pool)
    : separator_(options.separator),
      precision_(job.precision),
      has_p_(traits_of(job.method).p_values != math::PValues::none),
      has_q_(job.selection.fdr.has_value()),
      row_names_(job.left->info(), options),
      column_names_(job.right->info(), options),
      stream_(file, options, gzip::Content::phrases, pool) {}

void TextEdgeWriter::write(std::span<const Edge> edges) {
  write_header_once();
  constexpr Index bytes_beside_names = 4 * number_bytes + 6;
  const auto most_bytes = [&](Index index) {
    return row_names_.most_bytes(edges[index].row) + column_names_.most_bytes(edges[index].col) + bytes_beside_names;
  };
  stream_.write_each(std::ssize(edges), most_bytes, [&](Index index, char* out) { return put(edges[index], out); });
}

void TextEdgeWriter::finish() {
  write_header_once();
  stream_.finish();
}

void TextEdgeWriter::write_header_once() {
  if (started_) return;
  started_ = true;
  std::string header = std::string("row,col,r,n") + (has_p_ ? ",p" : "") + (has_q_ ? ",q" : "") + '\n';
  std::replace(header.begin(), header.end(), ',', separator_);
  stream_.write(header);
}

char* TextEdgeWriter::put(const Edge& edge, char* out) const {
  const auto append = [&](auto number) {
    *out++ = separator_;
    out = put_number(number, out);
  };
  out = row_names_.put(edge.row, out);
  *out++ = separator_;
  out = column_names_.put(edge.col, out);
  with_type(precision_, [&](auto type) { append(static_cast<decltype(type)>(edge.r)); });
  append(edge.n);
  if (has_p_) append(edge.p);
  if (has_q_) append(edge.q);
  *out++ = '\n';
  return out;
}

}  // namespace corr
