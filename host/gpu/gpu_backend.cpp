#include "gpu/gpu_backend.hpp"

#include <corr/error.hpp>
#include <optional>

#include "gpu/panel_loader.hpp"
#include "gpu/pinned_result.hpp"
#include "gpu/reducers/gpu_reducer.hpp"
#include "gpu/tile_delivery.hpp"

//     copy threads    | read 0 | read 1 | read 2 | write 0,0 | write 0,1 | ...
//     their streams        | up 0 | up 1 | up 2 |   | down 0,0 | down 0,1 |
//     prepare stream              | 0 |  | 1 |  | 2 |
//     tile stream                     | 0,0 | 0,1 | 1,1 | 0,2 | ...
namespace corr::gpu {
namespace {

class GpuBackend : public Backend {
 public:
  GpuBackend(const Job& job, const Plan& plan, Context& context, ThreadPool& pool, void* memory, Timeline& timeline)
      : job_(job),
        context_(context),
        pool_(pool),
        timeline_(timeline),
        layout_(make_layout(job, plan, memory)),
        panels_(job, plan, layout_, context, pool, timeline),
        tiles_(job, plan, layout_, panels_, context, pool, timeline) {
    context.clock.start(timeline, stream());
    context.ring->set_clock(&context.clock);
    for (const Source* source : {job.left, job.symmetric ? nullptr : job.right}) {
      if (source == nullptr || !is_on_gpu(before_stages(*source))) continue;
      context.await_caller(before_stages(*source).view().value_or(Input{}), source->info().name);
    }
    if (const auto& out = job.gpu_outputs) {
      context.await_caller(std::visit([](auto r) { return Input(r); }, out->r), "the output for r");
      context.await_caller(out->n, "the output for n");
      context.await_caller(out->p, "the output for p");
    }
    if (!job.reduces()) return;
    const ReducerScratch& scratch = layout_.scratch.reducers;
    reducer_tiles_.emplace(job, plan, scratch, tiles_, context);
    reducers_ = make_reducers({job, plan, scratch, *reducer_tiles_, tiles_, context, pool});
  }

  ~GpuBackend() override {
    if (!finished_) context_.abandon();
  }

  Completion load(const Panel& panel, const Source& source) override { return panels_.load(panel, source); }
  PanelNotes notes(const Panel& panel) override { return panels_.notes(panel); }

  Completion correlate(const Tile& tile, BlockSink& sink) override {
    const DeviceScope scope(context_.device);
    const kernels::TileView planes = tiles_.open(tile);
    tiles_.compute(tile, planes);
    place_on_gpu(job_, tile, planes, stream());
    if (job_.gpu_outputs) return tiles_.close(tile);
    if (const PinnedResult pinned(job_, sink.destination()); pinned.exists()) {
      const kernels::TileView& mirror = layout_.tiles[tile.buffer].mirror;
      pinned.download(tile, planes, mirror, context_);
      if (!job_.symmetric || tile.diagonal || mirror.r.data != nullptr) return tiles_.close(tile);
      return tiles_.close(
          tile, [=, this](const Completion& done) { pinned.spawn_mirroring(tile, context_, pool_, timeline_, done); });
    }
    return tiles_.close(tile, [=, this, &sink](const Completion& done) {
      spawn_downloads(job_, tile, planes, sink, context_, pool_, done);
    });
  }

  Reducer& begin(const Reduction& reduction) override {
    const DeviceScope scope(context_.device);
    GpuReducer& reducer = *reducers_.at(reduction.index());
    reducer.begin(reduction);
    return reducer;
  }

  void finish() override {
    const DeviceScope scope(context_.device);
    context_.ring->drain();
    finished_ = true;
  }

 private:
  [[nodiscard]] cudaStream_t stream() const { return tiles_.get(); }

  const Job& job_;
  Context& context_;
  ThreadPool& pool_;
  Timeline& timeline_;
  const Layout layout_;
  PanelLoader panels_;
  TileStream tiles_;
  std::optional<ReducerTiles> reducer_tiles_;
  GpuReducers reducers_;
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(const Job& job, const Plan& plan, Context& context, void* memory,
                                          Timeline& timeline) {
  // With nothing to copy and nothing to overlap, handing work to other threads only adds their waking time.
  const bool one_step = job.gpu_outputs && is_on_gpu(before_stages(*job.left)) &&
                        is_on_gpu(before_stages(*job.right)) && plan.tile_buffers == 1 &&
                        plan.panel_rows >= std::max(job.rows(), job.partners());
  ThreadPool& pool = one_step || !context.copy_threads ? context.calling_thread : *context.copy_threads;
  return std::make_unique<GpuBackend>(job, plan, context, pool, memory, timeline);
}

}  // namespace corr::gpu
