#include "formats/matrix_market/market_format.hpp"

#include "files/paths.hpp"
#include "formats/matrix_market/market_matrix.hpp"
#include "formats/text/matrix_market_edges.hpp"
#include "source/sparse_source.hpp"

namespace corr {
namespace {

std::unique_ptr<Source> open_matrix_market(const Opening& opening) {
  const auto timer = opening.timeline.measure(Phase::read, file_bytes(opening.path));
  TextLines lines(opening.path);
  const MarketHeader header = read_market_header(lines, opening.path);
  ThreadPool pool(opening.threads > 1 ? opening.threads : 0);
  SparseMatrix matrix = read_market_matrix(lines, header, {opening.path, opening.host_memory}, pool);
  if (opening.reading.by == VariablesIn::columns) matrix.transpose();
  return make_sparse_source(std::move(matrix), {.name = opening.path, .stored_as = "sparse"}, pool);
}

}  // namespace

FormatHandler matrix_market_handler() {
  return {.about = {.name = "mtx",
                    .description = "a Matrix Market file",
                    .reads = {".mtx"},
                    .writes = {".mtx"},
                    .options = {"by"},
                    .gzip = true},
          .open = open_matrix_market,
          .parses_at_once = true,
          .create_edges = create_matrix_market_edges,
          .holds_one_value = true};
}

}  // namespace corr
