#include <cstdint>

#include "formats/matrix_market/market_matrix.hpp"
#include "opening.hpp"
#include "source/sparse_source.hpp"

namespace corr::fuzz {
namespace {

/// The format's own function lies beside its writer, which needs most of the library.
std::unique_ptr<Source> open_market(const Opening& opening) {
  TextLines lines(opening.path);
  const MarketHeader header = read_market_header(lines, opening.path);
  ThreadPool pool(0);
  return make_sparse_source(read_market_matrix(lines, header, {opening.path, opening.host_memory}, pool), {}, pool);
}

}  // namespace
}  // namespace corr::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace corr;
  using namespace corr::fuzz;
  const auto source = open_or_refuse(open_market, file_with("m.mtx", {reinterpret_cast<const char*>(data), size}), {});
  if (source == nullptr) return 0;
  read_corners(*source);
  const Range rows{0, source->info().rows};
  const Range columns{0, source->info().columns};
  Index count = 0;
  source->read_entries(rows, columns, [&](std::span<const SparseEntry> entries) {
    for (const SparseEntry& entry : entries) {
      require(rows.contains(entry.row) && columns.contains(entry.column), "an entry lies in its matrix");
    }
    count += std::ssize(entries);
  });
  require(count == std::get<SparseEncoding>(source->encoding()).entries_before.back(), "the entries are counted");
  return 0;
}
