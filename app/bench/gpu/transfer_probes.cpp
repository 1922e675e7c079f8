#include <algorithm>
#include <cstring>

#include "bench/gpu/buffers.hpp"
#include "bench/gpu/probes.hpp"
#include "core/bytes.hpp"
#include "core/host_memory.hpp"
#include "core/range.hpp"
#include "gpu/staging_ring.hpp"
#include "runtime/planner.hpp"

namespace corr::bench {
namespace {

int current_gpu() {
  int device = 0;
  gpu::check(cudaGetDevice(&device), "start");
  return device;
}

/// One direction's two ends, and a stream between them.
class Way {
 public:
  Way(Direction direction, std::shared_ptr<void> host, Index bytes)
      : up_(direction == Direction::up), host_(std::move(host)), gpu_(gpu::allocate_device(bytes)) {
    fill_on_gpu(gpu_.get(), bytes);
  }

  void start(Index bytes) const {
    gpu::start_copy({gpu_.get(), 1, bytes}, host_.get(), bytes, up_ ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost,
                    stream_.get());
  }
  void wait() const { gpu::check(cudaStreamSynchronize(stream_.get()), "copy"); }

  /// An upload is complete only after the ring is drained.
  void stage(Range part, gpu::StagingRing& ring, int worker) const {
    std::byte* host = static_cast<std::byte*>(host_.get()) + part.begin;
    const gpu::DeviceRectangle device{static_cast<std::byte*>(gpu_.get()) + part.begin, 1, part.size()};
    if (up_) {
      const auto fill = [&](void* buffer) { std::memcpy(buffer, host, part.size()); };
      ring.upload(worker, device, fill, nullptr);
    } else {
      std::memcpy(host, ring.download(worker, {&device, 1}), part.size());
    }
  }

 private:
  bool up_;
  std::shared_ptr<void> host_;
  gpu::DeviceMemory gpu_;
  gpu::Stream stream_ = gpu::make_stream();
};

/// Moves this many bytes on each of the ways at once, and waits.
using Mover = std::function<void(std::span<const Way>, Index)>;

void move_directly(std::span<const Way> ways, Index bytes) {
  for (const Way& way : ways) way.start(bytes);
  for (const Way& way : ways) way.wait();
}

/// A copy of pageable memory blocks its caller, so both ways at once take two threads.
Mover pageable_mover() {
  return [pool = std::make_shared<ThreadPool>(2), device = current_gpu()](std::span<const Way> ways, Index bytes) {
    if (ways.size() == 1) return move_directly(ways, bytes);
    pool->for_each(std::ssize(ways), [&](Index way, int) {
      gpu::check(cudaSetDevice(device), "start");
      move_directly(ways.subspan(way, 1), bytes);
    });
  };
}

Mover ring_mover(Index most_bytes, const Platform& platform) {
  constexpr Index least_chunk = 64 * kib;
  const int workers = std::min(platform.threads, most_copy_threads);
  const Index buffer_bytes = std::min(best_ring_buffer, most_bytes / most_copy_threads);
  const auto pool = std::make_shared<ThreadPool>(workers, cpus_near_gpu(platform.gpu->pci_address));
  const auto ring = std::make_shared<gpu::StagingRing>(ring_buffers_per_thread * workers * buffer_bytes, *pool);
  return [=, device = current_gpu()](std::span<const Way> ways, Index bytes) {
    const Range all{0, bytes};
    const Index chunk = std::min(buffer_bytes, round_up(ceil_div(bytes, workers), least_chunk));
    pool->for_each(all.pieces(chunk) * std::ssize(ways), [&](Index task, int worker) {
      gpu::check(cudaSetDevice(device), "start");
      ways[task % std::ssize(ways)].stage(all.piece(task / std::ssize(ways), chunk), *ring, worker);
    });
    ring->drain();
  };
}

}  // namespace

std::vector<TransferProbe> gpu_transfer_probes(Path path, Index most_bytes, const Platform& platform) {
  const auto allocate = path == Path::pinned ? allocate_pinned : touched_malloc;
  const auto ways = std::make_shared<std::vector<Way>>();
  for (const Direction direction : {Direction::up, Direction::down}) {
    ways->emplace_back(direction, allocate(most_bytes), most_bytes);
  }
  const Mover move = path == Path::pinned     ? Mover(move_directly)
                     : path == Path::pageable ? pageable_mover()
                                              : ring_mover(most_bytes, platform);
  const auto probe = [&](Direction direction, std::span<const Way> used) {
    return TransferProbe{path, direction, [move, used, owner = ways](Index bytes) { move(used, bytes); }};
  };
  const std::span<const Way> both(*ways);
  return {probe(Direction::up, both.first(1)), probe(Direction::down, both.last(1)), probe(Direction::both, both)};
}

NodeRates measure_node(const NumaNode& node, Index bytes) {
  // A mapping of its own, whose pages the kernel takes from the node of the CPU that touches them first.
  const std::shared_ptr<void> pages = allocate_pages(bytes);
  ThreadPool(1, node.cpus).for_each(1, [&](Index, int) { touch(pages.get(), bytes); });
  const std::shared_ptr<void> pinned = register_pages(pages.get(), bytes);
  const auto rate = [&](Direction direction) {
    const Way way(direction, pinned, bytes);
    return gb_per_s(bytes, median_ms([&] { move_directly({&way, 1}, bytes); }));
  };
  return {node.id, rate(Direction::up), rate(Direction::down)};
}

}  // namespace corr::bench
