#include "gpu/edge_upload.hpp"

#include <fmt/core.h>

#include "source/memory_source.hpp"

namespace corr::gpu {

void upload_edges(std::span<const FieldArray> fields, std::span<const Edge> edges, Context& context) {
  for (const FieldArray& field : fields)
    context.await_caller(field.array, fmt::format("the output for {}", field.name));
  check(cudaStreamSynchronize(context.prepare_stream.get()), "wait for the caller's stream");

  StagingRing& ring = *context.ring;
  ring.set_clock(nullptr);
  const Range all{0, std::ssize(edges)};
  const Index step = std::min(edges_per_split, ring.buffer_bytes() / Index{sizeof(double)});
  ThreadPool& pool = all.size() > step ? *context.copy_threads : context.calling_thread;
  try {
    pool.for_each(all.pieces(step), [&](Index piece, int worker) {
      const DeviceScope scope(context.device);
      const Range some = all.piece(piece, step);
      for (const FieldArray& field : fields) {
        const auto fill = [&](void* buffer) { field.pack(edges.subspan(some.begin, some.size()), buffer); };
        ring.upload(worker, {field.place_of(some.begin), 1, some.size() * bytes_of(field.array.type)}, fill, nullptr);
      }
    });
    ring.drain();
  } catch (...) {
    // Queued copies may still write to the caller's arrays.
    ring.abandon();
    throw;
  }
}

}  // namespace corr::gpu
