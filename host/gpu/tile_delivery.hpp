#pragma once

#include "gpu/context.hpp"
#include "gpu/layout.hpp"
#include "model/backend.hpp"
#include "model/job.hpp"
#include "views.hpp"

// The ways from a finished tile of a matrix to where it is wanted.
namespace corr::gpu {

/// A tile's planes within the caller's GPU memory, whose rows must be contiguous.
kernels::TileView planes_in(const Outputs& out, const Tile& tile);

/// Queues the copies into the caller's GPU memory: of the tile, unless it was computed there, and of its mirror image.
void place_on_gpu(const Job& job, const Tile& tile, const kernels::TileView& planes, cudaStream_t stream);

/// Ends the tile's timer, and has another thread wait for it and for any direct download. The result is done after
/// that, and after the tasks that `next`, if any, then spawns.
Completion after_tile(const Job& job, const Tile& tile, const TileBuffer& buffer, Context& context, ThreadPool& pool,
                      const std::function<void(const Completion&)>& next);

/// Spawns the tasks that bring a finished tile through the ring to the sink. Only one triangle of a symmetric result
/// crosses the bus: the sink mirrors it from the cache.
void spawn_downloads(const Job& job, const Tile& tile, const kernels::TileView& planes, BlockSink& sink,
                     Context& context, ThreadPool& pool, const Completion& done);

/// Downloads part of the planes into the worker's ring buffer. The block has no place yet.
Block download_block(const Job& job, const kernels::TileView& planes, Range rows, Range columns, StagingRing& ring,
                     int worker);

}  // namespace corr::gpu
