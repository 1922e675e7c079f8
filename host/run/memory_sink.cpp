#include "run/memory_sink.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "core/bytes.hpp"
#include "core/copy.hpp"
#include "math/common.hpp"

namespace corr {
namespace {

/// From here on many threads share the writing, and would only pull the result's lines out of each other's caches.
constexpr Index uncached_bytes = mib;
constexpr Index prefaulted_bytes = 8 * mib;

/// Calls function(from, to) for each plane that is wanted.
template <class Function>
void for_planes(const Block& block, const Outputs& out, Function function) {
  std::visit([&]<class T>(MatrixView<T> r) { function(std::get<MatrixView<const T>>(block.r), r); }, out.r);
  if (out.n.data != nullptr) function(block.n, out.n);
  if (out.p.data != nullptr) function(block.p, out.p);
}

template <class T>
void place_plane(MatrixView<const T> from, MatrixView<T> to, Index row, Index column) {
  const bool large = to.rows * to.columns * Index{sizeof(T)} >= uncached_bytes;
  if (to.column_stride == 1) {
    copy_rows<T>(
        from, [&](Index i) { return &to(row + i, column); }, large);
  } else if (to.row_stride == 1) {
    copy_transposed<T>(
        from, [&](Index j) { return &to(row, column + j); }, large);
  } else {
    for (Index i = 0; i < from.rows; ++i) {
      for (Index j = 0; j < from.columns; ++j) to(row + i, column + j) = from(i, j);
    }
  }
}

/// Blocks side by side share pages. Left to fault them in, several threads would each clear the same huge page.
template <class T>
void fault_in(MatrixView<T> view, const ParallelFor& parallel_for) {
  const Index bytes = view.rows * view.columns * Index{sizeof(T)};
  const bool packed = (view.column_stride == 1 && view.row_stride == view.columns) ||
                      (view.row_stride == 1 && view.column_stride == view.rows);
  if (view.data == nullptr || bytes < prefaulted_bytes || !packed) return;

  const auto address = static_cast<Index>(reinterpret_cast<std::uintptr_t>(view.data));
  const Index skipped = round_up(address, huge_page) - address;
  std::byte* start = reinterpret_cast<std::byte*>(view.data) + skipped;
  const Index pages = (bytes - skipped) / huge_page;
  unsigned char resident = 0;
  if (mincore(start + pages / 2 * huge_page, 1, &resident) != 0 || (resident & 1) != 0) return;
  parallel_for(pages, [&](Index page) { madvise(start + page * huge_page, huge_page, MADV_POPULATE_WRITE); });
}

}  // namespace

void place(const Block& block, const Outputs& out, Index row, Index column) {
  for_planes(block, out, [&](auto from, auto to) { place_plane(from, to, row, column); });
}

void place_mirror(const Block& block, const Outputs& out, Index row, Index column) {
  for_planes(block, out, [&](auto from, auto to) { place_plane(from, to.transposed(), column, row); });
}

void MemorySink::prepare(const ParallelFor& parallel_for) {
  std::visit([&](auto r) { fault_in(r, parallel_for); }, out_.r);
  fault_in(out_.n, parallel_for);
  fault_in(out_.p, parallel_for);
}

void MemorySink::write(const Block& block) {
  if (!out_.upper) {
    place(block, out_, block.rows.begin, block.columns.begin);
    if (block.mirrored) place_mirror(block, out_, block.columns.begin, block.rows.begin);
    return;
  }
  for_planes(block, out_, [&](auto from, auto to) {
    for (Index i = block.rows.begin; i < block.rows.end; ++i) {
      const Index before = math::condensed_index(i, 0, rows_);
      for (Index j = std::max(i + 1, block.columns.begin); j < block.columns.end; ++j) {
        to(0, before + j) = from.row(i - block.rows.begin)[j - block.columns.begin];
      }
    }
  });
}

}  // namespace corr
