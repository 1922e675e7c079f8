#include "formats/text/labels.hpp"

#include "files/output_file.hpp"
#include "formats/text/fields.hpp"

namespace corr {
namespace {

void write_names(OutputFile& file, const SourceInfo& info) {
  constexpr Index lines_at_once = 4096;
  const Range all{0, info.rows};
  for (Index piece = 0; piece < all.pieces(lines_at_once); ++piece) {
    const Range rows = all.piece(piece, lines_at_once);
    std::string lines;
    for (Index row = rows.begin; row < rows.end; ++row) {
      lines += info.variable_names.empty() ? std::to_string(row) : inert(printable(info.variable_names[row]));
      lines += '\n';
    }
    file.write(lines);
  }
}

}  // namespace

void write_labels(OutputFile& file, const Job& job) {
  write_names(file, job.left->info());
  if (!job.symmetric) write_names(file, job.right->info());
}

}  // namespace corr
