#include "gpu/pinned_result.hpp"

#include <algorithm>
#include <utility>

#include "core/copy.hpp"
#include "rearrange.hpp"
#include "source/memory_source.hpp"

namespace corr::gpu {
namespace {

void start_direct_copy(const kernels::Plane& from, Range rows, Range columns, const Input& out, cudaStream_t stream) {
  const Index element = bytes_of(out.type);
  const auto* corner =
      static_cast<const std::byte*>(out.data) + rows.begin * out.row_stride_bytes + columns.begin * element;
  start_copy({from.data, rows.size(), columns.size() * element, from.stride * element}, corner, out.row_stride_bytes,
             cudaMemcpyDeviceToHost, stream);
}

/// The block is packed first, because memory gives its rows far faster than its columns.
template <class T>
void mirror_block(const Input& matrix, Range rows, Range columns, void* buffer) {
  const MatrixView<T> out{static_cast<T*>(const_cast<void*>(matrix.data)), matrix.rows, matrix.columns,
                          matrix.row_stride_bytes / Index{sizeof(T)}};
  const MatrixView<T> packed{static_cast<T*>(buffer), rows.size(), columns.size()};
  const RowAddress<T> packed_row = [&](Index i) { return packed.row(i); };
  const RowAddress<T> mirror_row = [&](Index j) { return &out(columns.begin + j, rows.begin); };
  copy_rows<T>({&out(rows.begin, columns.begin), rows.size(), columns.size(), out.row_stride}, packed_row, false);
  copy_transposed<T>({packed.data, packed.rows, packed.columns}, mirror_row, true);
}

}  // namespace

PinnedResult::PinnedResult(const Job& job, const Outputs* out) : job_(&job) {
  if (out == nullptr || out->upper) return;
  std::vector<Pinned> wanted{{std::visit([](auto r) { return Input(r); }, out->r), &kernels::TileView::r}};
  if (out->n.data != nullptr) wanted.push_back({out->n, &kernels::TileView::n});
  if (out->p.data != nullptr) wanted.push_back({out->p, &kernels::TileView::p});
  for (auto& [matrix, plane] : wanted) {
    const Index element = bytes_of(matrix.type);
    // A symmetric result is its own transpose.
    if (job.symmetric && matrix.row_stride_bytes == element)
      std::swap(matrix.row_stride_bytes, matrix.column_stride_bytes);
    const Index row_bytes = matrix.columns * element;
    if (matrix.column_stride_bytes != element || matrix.row_stride_bytes < row_bytes ||
        !is_pinned(matrix.data, (matrix.rows - 1) * matrix.row_stride_bytes + row_bytes)) {
      return;
    }
  }
  matrices_ = std::move(wanted);
}

void PinnedResult::download(const Tile& tile, const kernels::TileView& planes, const kernels::TileView& mirror,
                            Context& context) const {
  const bool mirrored = mirror.r.data != nullptr && !tile.diagonal;
  for (const auto& [out, plane] : matrices_) {
    if (!mirrored) break;
    kernels::copy_matrix({(planes.*plane).data, (planes.*plane).stride}, nullptr,
                         {(mirror.*plane).data, 1, (mirror.*plane).stride},
                         {planes.rows, planes.columns, bytes_of(out.type)}, context.tile_stream.get());
  }
  DirectTransfers& downloads = context.direct_downloads;
  downloads.wait_for(context.tile_stream.get());
  StreamTimer& timer = downloads.timer(tile.buffer);
  timer.begin(downloads.stream(), Phase::download,
              static_cast<double>(planes.rows * planes.columns * job_->cell_bytes() * (mirrored ? 2 : 1)));
  for (const auto& [out, plane] : matrices_) {
    start_direct_copy(planes.*plane, tile.left.rows, tile.right.rows, out, downloads.stream());
    if (mirrored) start_direct_copy(mirror.*plane, tile.right.rows, tile.left.rows, out, downloads.stream());
  }
  timer.end(downloads.stream());
}

void PinnedResult::spawn_mirroring(const Tile& tile, Context& context, ThreadPool& pool, Timeline& timeline,
                                   const Completion& done) const {
  // Small enough for a core's own cache, and for every thread to have a share of a small tile.
  constexpr Index width = 512;
  const Index height = std::min<Index>(128, context.ring->buffer_bytes() / (width * Index{sizeof(double)}));
  const Index across = tile.right.rows.pieces(width);
  pool.spawn(done, tile.left.rows.pieces(height) * across, [=, *this, &context, &timeline](Index index, int worker) {
    const Range rows = tile.left.rows.piece(index / across, height);
    const Range columns = tile.right.rows.piece(index % across, width);
    const DeviceScope scope(context.device);
    void* buffer = context.ring->next_buffer(worker);
    const auto timer = timeline.measure(Phase::write, rows.size() * columns.size() * job_->cell_bytes());
    for (const auto& [out, plane] : matrices_) {
      const auto mirror = out.type == ElementType::f32   ? mirror_block<float>
                          : out.type == ElementType::f64 ? mirror_block<double>
                                                         : mirror_block<std::int32_t>;
      mirror(out, rows, columns, buffer);
    }
  });
}

}  // namespace corr::gpu
