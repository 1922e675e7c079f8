#include "gpu/tile_delivery.hpp"

#include <bit>
#include <cmath>
#include <utility>

#include "gpu/panel_loader.hpp"

namespace corr::gpu {
namespace {

template <class T>
kernels::Plane corner_of(MatrixView<T> view, const Tile& tile) {
  return {view.data != nullptr ? &view(tile.left.rows.begin, tile.right.rows.begin) : nullptr, view.row_stride};
}

template <class T>
void place_plane(const Job& job, const Tile& tile, const kernels::Plane& plane, MatrixView<T> out, bool upper,
                 cudaStream_t stream) {
  if (out.data == nullptr) return;
  const Index row = tile.left.rows.begin;
  const Index column = tile.right.rows.begin;
  const kernels::Strided from{plane.data, plane.stride};
  const kernels::Extent extent{tile.left.rows.size(), tile.right.rows.size(), sizeof(T)};
  if (upper) return kernels::copy_condensed(from, row, column, job.rows(), strided(out), extent, stream);
  if (!writes_in_place(job)) {
    kernels::copy_matrix(from, nullptr, {&out(row, column), out.row_stride, out.column_stride}, extent, stream);
  }
  if (job.symmetric && !tile.diagonal) {
    kernels::copy_matrix(from, nullptr, {&out(column, row), out.column_stride, out.row_stride}, extent, stream);
  }
}

/// Squares, because a block's rows and its mirror image's both want to be long runs.
Index block_side(const Job& job, const StagingRing& ring) {
  // A small result is cut finer, so that every copy thread gets a share.
  const Index share = std::max<Index>(job.rows() * job.partners() / ring.workers(), 256 * 256);
  const Index most_cells = std::min(share, ring.buffer_bytes() / job.cell_bytes());
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::sqrt(most_cells))));
}

}  // namespace

Block download_block(const Job& job, const kernels::TileView& planes, Range rows, Range columns, StagingRing& ring,
                     int worker) {
  const auto rectangle = [&](const kernels::Plane& plane, Index cell_bytes, bool wanted) {
    if (!wanted) return DeviceRectangle{};
    return DeviceRectangle{
        static_cast<std::byte*>(plane.data) + (rows.begin * plane.stride + columns.begin) * cell_bytes, rows.size(),
        columns.size() * cell_bytes, plane.stride * cell_bytes};
  };
  const std::array parts{rectangle(planes.p, 8, job.p_values), rectangle(planes.r, bytes_of(job.precision), true),
                         rectangle(planes.n, 4, job.counts)};
  const std::byte* next = ring.download(worker, parts);
  const auto take = [&]<class T>(T, const DeviceRectangle& part) {
    const std::byte* start = std::exchange(next, next + part.bytes());
    return MatrixView<const T>{part.bytes() > 0 ? reinterpret_cast<const T*>(start) : nullptr, rows.size(),
                               columns.size()};
  };
  Block block;
  block.p = take(double{}, parts[0]);
  with_type(job.precision, [&](auto type) { block.r = take(type, parts[1]); });
  block.n = take(std::int32_t{}, parts[2]);
  return block;
}

kernels::TileView planes_in(const Outputs& out, const Tile& tile) {
  return {.r = std::visit([&](auto r) { return corner_of(r, tile); }, out.r),
          .n = corner_of(out.n, tile),
          .p = corner_of(out.p, tile)};
}

void place_on_gpu(const Job& job, const Tile& tile, const kernels::TileView& planes, cudaStream_t stream) {
  if (!job.gpu_outputs) return;
  const Outputs& out = *job.gpu_outputs;
  std::visit([&](auto r) { place_plane(job, tile, planes.r, r, out.upper, stream); }, out.r);
  place_plane(job, tile, planes.n, out.n, out.upper, stream);
  place_plane(job, tile, planes.p, out.p, out.upper, stream);
}

Completion after_tile(const Job& job, const Tile& tile, const TileBuffer& buffer, Context& context, ThreadPool& pool,
                      const std::function<void(const Completion&)>& next) {
  StreamTimer& computed = context.tile_timers[tile.buffer];
  StreamTimer& downloaded = context.direct_downloads.timer(tile.buffer);
  computed.end(context.tile_stream.get());
  Completion done;
  const auto check_range = [&job, &buffer, &context](Index, int worker) {
    const DeviceScope scope(context.device);
    if (context.ring->fetch(worker, buffer.status).covariance_out_of_range != 0) covariance_out_of_range(job);
  };
  const auto go_on = [=] {
    if (next) next(done);
  };
  const bool covariance = job.method == Method::covariance;
  // Of many copy threads one is hardly missed for a product's time, and it starts on what follows without being woken.
  const bool on_copy_thread = next && !downloaded.pending() && pool.workers() >= many_copy_threads;
  ThreadPool& waiter = on_copy_thread ? pool : context.helper_of(pool, context.tile_thread);
  waiter.spawn(done, 1, [=, &context, &pool, &computed, &downloaded](Index, int) {
    const DeviceScope scope(context.device);
    computed.settle(&context.clock);
    downloaded.settle(&context.clock);
    covariance ? pool.spawn(done, 1, check_range, go_on) : go_on();
  });
  return done;
}

void spawn_downloads(const Job& job, const Tile& tile, const kernels::TileView& planes, BlockSink& sink,
                     Context& context, ThreadPool& pool, const Completion& done) {
  const Index side = block_side(job, *context.ring);
  const Range all_rows{0, planes.rows};
  const Range all_columns{0, planes.columns};
  const Index across = all_columns.pieces(side);
  pool.spawn(done, all_rows.pieces(side) * across, [=, &job, &sink, &context](Index index, int worker) {
    const Range rows = all_rows.piece(index / across, side);
    const Range columns = all_columns.piece(index % across, side);
    if (tile.diagonal && columns.begin < rows.begin) return;
    const DeviceScope scope(context.device);
    Block block = download_block(job, planes, rows, columns, *context.ring, worker);
    block.rows = {tile.left.rows.begin + rows.begin, tile.left.rows.begin + rows.end};
    block.columns = {tile.right.rows.begin + columns.begin, tile.right.rows.begin + columns.end};
    block.mirrored = job.symmetric && block.rows != block.columns;
    sink.write(block);
  });
}

}  // namespace corr::gpu
