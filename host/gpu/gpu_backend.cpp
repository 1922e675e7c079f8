#include "gpu/gpu_backend.hpp"

#include <cstring>

#include "gpu/panel_loader.hpp"
#include "gpu/tile_delivery.hpp"
#include "gpu/tile_math.hpp"
#include "select.hpp"

//     copy threads    | read 0 | read 1 | read 2 | write 0,0 | write 0,1 | ...
//     their streams        | up 0 | up 1 | up 2 |   | down 0,0 | down 0,1 |
//     prepare stream              | 0 |  | 1 |  | 2 |
//     tile stream                     | 0,0 | 0,1 | 1,1 | 0,2 | ...
namespace corr::gpu {
namespace {

using kernels::SelectedTile;
using kernels::TileView;

class GpuBackend : public Backend {
 public:
  GpuBackend(const Job& job, const Plan& plan, Context& context, ThreadPool& pool, void* memory, Timeline& timeline)
      : job_(job),
        context_(context),
        pool_(pool),
        layout_(make_layout(job, plan, memory)),
        panels_(job, layout_, context, pool, timeline),
        math_(job, plan, layout_.scratch, context, timeline) {
    context.clock.start(timeline, stream());
    context.ring->set_clock(&context.clock);
    for (const Source* source : {job.left, job.symmetric ? nullptr : job.right}) {
      if (source == nullptr || !is_on_gpu(*source)) continue;
      context.await_caller(source->view().value_or(Input{}), source->info().name);
    }
    if (const auto& out = job.gpu_outputs) {
      context.await_caller(std::visit([](auto r) { return Input(r); }, out->r), "the output for r");
      context.await_caller(out->n, "the output for n");
      context.await_caller(out->p, "the output for p");
    }
    if (layout_.scratch.histogram != nullptr) clear(layout_.scratch.histogram, math::p_bins + 1, 0, stream());
  }

  ~GpuBackend() override {
    if (!finished_) context_.abandon();
  }

  Completion load(const Panel& panel, const Source& source) override { return panels_.load(panel, source); }
  PanelNotes notes(const Panel& panel) override { return panels_.notes(panel); }

  Completion correlate(const Tile& tile, BlockSink& sink) override {
    const DeviceScope scope(context_.device);
    const TileView planes = begin_tile(tile);
    place_on_gpu(job_, tile, planes, stream());
    if (job_.gpu_outputs || download_if_pinned(job_, tile, planes, layout_.tiles[tile.buffer].mirror, sink, context_)) {
      return end_tile(tile);
    }
    return end_tile(tile, [=, this, &sink](const Completion& done, int) {
      spawn_downloads(job_, tile, planes, sink, context_, pool_, done);
    });
  }

  Completion find_pairs(const Tile& tile, Range rows, const math::Filter& filter, FoundSink& sink) override {
    const DeviceScope scope(context_.device);
    const Search search{select_from(tile, filter), &layout_.tiles[tile.buffer], &sink};
    const Range within{rows.begin - tile.left.rows.begin, rows.end - tile.left.rows.begin};
    queue_search(search, within, stream());
    return end_tile(tile, [=, this](const Completion& done, int lane) { collect(search, within, {}, done, lane); });
  }

  void open_lists(Range rows) override {
    const DeviceScope scope(context_.device);
    listed_ = rows;
    // All ones is NaN, which marks an entry as vacant.
    clear(layout_.scratch.lists, rows.size() * job_.list_size(), 0xff, stream());
  }

  Completion offer_to_lists(const Tile& tile, const math::Filter& filter) override {
    const DeviceScope scope(context_.device);
    const SelectedTile from = select_from(tile, filter);
    const kernels::RunMaxima& maxima = layout_.scratch.maxima;
    kernels::find_maxima(from, maxima, stream());
    if (listed_.contains(from.first_row)) {
      kernels::offer_to_lists(from, maxima, false, list_of(from.first_row), job_.list_size(), stream());
    }
    if (job_.symmetric && !tile.diagonal && listed_.contains(from.first_column)) {
      kernels::offer_to_lists(from, maxima, true, list_of(from.first_column), job_.list_size(), stream());
    }
    return end_tile(tile);
  }

  void read_lists(Range rows, math::Found* out) override {
    const DeviceScope scope(context_.device);
    const Index count = rows.size() * job_.list_size();
    if (has_student_p()) kernels::fill_p_values(job_.student_test(), list_of(rows.begin), count, nullptr, stream());
    check(cudaGetLastError(), "compute p-values");
    check(cudaStreamSynchronize(stream()), "compute p-values");
    const Completion copied;
    spawn_fetches(list_of(rows.begin), count, copied, [out](Index first, std::span<const math::Found> found) {
      std::copy(found.begin(), found.end(), out + first);
    });
    copied.get();
  }

  Completion count_p_values(const Tile& tile, const math::Filter& filter) override {
    const DeviceScope scope(context_.device);
    kernels::count_p_values(select_from(tile, filter), layout_.scratch.histogram, stream());
    return end_tile(tile);
  }

  PHistogram read_histogram() override {
    const DeviceScope scope(context_.device);
    const auto* counts = reinterpret_cast<const Index*>(layout_.scratch.histogram);
    return {context_.ring->fetch(0, counts + math::p_bins),
            context_.ring->fetch(0, reinterpret_cast<const decltype(PHistogram::bins)*>(counts))};
  }

  void finish() override {
    const DeviceScope scope(context_.device);
    context_.ring->drain();
    finished_ = true;
  }

 private:
  struct Search {
    SelectedTile from;
    const TileBuffer* buffer;
    FoundSink* sink;
  };

  [[nodiscard]] cudaStream_t stream() const { return context_.tile_stream.get(); }
  [[nodiscard]] bool has_student_p() const { return traits_of(job_.method).p_values == math::PValues::student; }
  [[nodiscard]] math::Found* list_of(Index row) const {
    return layout_.scratch.lists + (row - listed_.begin) * job_.list_size();
  }

  template <class T>
  static void clear(T* start, Index count, int byte, cudaStream_t stream) {
    check(cudaMemsetAsync(start, byte, count * sizeof(T), stream), "clear memory");
  }

  /// Queues the tile's values.
  TileView begin_tile(const Tile& tile) {
    const LoadedPanel& left = panels_[tile.left];
    const LoadedPanel& right = panels_[tile.right];
    const TileBuffer& buffer = layout_.tiles[tile.buffer];
    TileView planes = job_.gpu_outputs && writes_in_place(job_) ? planes_in(*job_.gpu_outputs, tile) : buffer.planes;
    planes.rows = tile.left.rows.size();
    planes.columns = tile.right.rows.size();
    planes.diagonal = tile.diagonal;
    planes.f64 = job_.precision == Precision::f64;
    if (!job_.counts && left.summary.gap_rows == 0 && right.summary.gap_rows == 0) planes.n = {};

    math_.start_libraries(left, right);
    if (job_.method == Method::covariance) clear(buffer.status, 1, 0, stream());
    const Index pairs = tile.diagonal ? planes.rows * (planes.rows + 1) / 2 : planes.rows * planes.columns;
    context_.tile_timers[tile.buffer].begin(stream(), Phase::multiply,
                                            2 * static_cast<double>(pairs) * static_cast<double>(job_.observations()));
    math_.compute(left, right, planes, buffer.status);
    return planes;
  }

  /// Once what was queued since begin_tile is done, a copy thread goes on with `next`.
  Completion end_tile(const Tile& tile, const std::function<void(const Completion&, int worker)>& next = {}) {
    return after_tile(job_, tile, layout_.tiles[tile.buffer], context_, pool_, next);
  }

  SelectedTile select_from(const Tile& tile, const math::Filter& filter) {
    return {begin_tile(tile),
            tile.left.rows.begin,
            tile.right.rows.begin,
            job_.observations(),
            traits_of(job_.method).p_values,
            filter,
            job_.student_test()};
  }

  void queue_search(const Search& search, Range rows, cudaStream_t on) const {
    const TileBuffer& buffer = *search.buffer;
    clear(&buffer.status->found, 1, 0, on);
    kernels::find_pairs(search.from, rows.begin, rows.end, buffer.found, buffer.found_capacity, buffer.status, on);
    if (has_student_p())
      kernels::fill_p_values(job_.student_test(), buffer.found, buffer.found_capacity, buffer.status, on);
    check(cudaGetLastError(), "select pairs");
  }

  /// Hands on what the search of `searched` found, then searches `later`. If more was found than the buffer holds,
  /// all those rows are searched again, a few at a time, which cannot overflow.
  void collect(const Search& search, Range searched, Range later, const Completion& done, int lane) {
    const TileBuffer& buffer = *search.buffer;
    auto count = static_cast<Index>(context_.ring->fetch(lane, buffer.status).found);
    if (count > buffer.found_capacity) {
      later = searched;
      count = 0;
    }
    const auto search_on = [=, this](Index, int next_lane) {
      const DeviceScope scope(context_.device);
      const Range rows = later.piece(0, search.buffer->found_capacity / search.from.tile.columns);
      queue_search(search, rows, context_.ring->stream(next_lane));
      collect(search, rows, {rows.end, later.end}, done, next_lane);
    };
    spawn_fetches(
        buffer.found, count, done, [search](Index, std::span<const math::Found> found) { search.sink->add(found); },
        [=, this] {
          if (!later.empty()) pool_.spawn(done, 1, search_on);
        });
  }

  void spawn_fetches(math::Found* found, Index count, const Completion& done,
                     const std::function<void(Index first, std::span<const math::Found>)>& consume,
                     std::function<void()> then = {}) {
    const Range all{0, count};
    const Index step = std::min(context_.ring->buffer_bytes(), 512 * kib) / Index{sizeof(math::Found)};
    const auto fetch = [=, this](Index piece, int lane) {
      const DeviceScope scope(context_.device);
      const Range some = all.piece(piece, step);
      const std::array part{DeviceRectangle{found + some.begin, 1, some.size() * Index{sizeof(math::Found)}}};
      const auto* arrived = reinterpret_cast<const math::Found*>(context_.ring->download(lane, part));
      consume(some.begin, {arrived, static_cast<std::size_t>(some.size())});
    };
    pool_.spawn(done, all.pieces(step), fetch, std::move(then));
  }

  const Job& job_;
  Context& context_;
  ThreadPool& pool_;
  const Layout layout_;
  PanelLoader panels_;
  TileMath math_;
  Range listed_;
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(const Job& job, const Plan& plan, Context& context, void* memory,
                                          Timeline& timeline) {
  // With nothing to copy and nothing to overlap, handing work to other threads only adds their waking time.
  const bool one_step = job.gpu_outputs && is_on_gpu(*job.left) && is_on_gpu(*job.right) && plan.tile_buffers == 1 &&
                        plan.panel_rows >= std::max(job.rows(), job.partners());
  ThreadPool& pool = one_step || !context.copy_threads ? context.calling_thread : *context.copy_threads;
  return std::make_unique<GpuBackend>(job, plan, context, pool, memory, timeline);
}

}  // namespace corr::gpu
