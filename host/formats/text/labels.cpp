#include "formats/text/labels.hpp"

#include "files/output_file.hpp"
#include "formats/text/fields.hpp"

namespace corr {

void write_names(OutputFile& file, const SourceInfo& info, std::span<const Index> order) {
  constexpr Index lines_at_once = 4096;
  const Range all{0, info.rows};
  for (Index piece = 0; piece < all.pieces(lines_at_once); ++piece) {
    const Range rows = all.piece(piece, lines_at_once);
    std::string lines;
    for (Index place = rows.begin; place < rows.end; ++place) {
      const Index row = order.empty() ? place : order[place];
      lines += info.variable_names.empty() ? std::to_string(input_index(info, row))
                                           : inert(printable(info.variable_names[row]));
      lines += '\n';
    }
    file.write(lines);
  }
}

void write_labels(OutputFile& file, const Job& job) {
  write_names(file, job.left->info());
  if (!job.symmetric) write_names(file, job.right->info());
}

}  // namespace corr
