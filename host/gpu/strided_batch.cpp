#include "gpu/strided_batch.hpp"

#include <unordered_set>

#include "gpu/dense_product.hpp"
#include "gpu/gap_moments.hpp"
#include "gpu/member_loader.hpp"
#include "gpu/panel_loader.hpp"
#include "gpu/tile_delivery.hpp"
#include "members.hpp"
#include "ranked_pairs.hpp"

// Nothing overlaps here. With the data on the GPU a step runs for milliseconds, so waiting for it costs little; with
// the data on the host, the same copy threads would have to do both of the slow steps.
namespace corr::gpu {
namespace {

using kernels::MemberTiles;
using kernels::Plane;
using kernels::TileView;

class StridedBatch final : public BatchBackend {
 public:
  StridedBatch(const Job& job, const BatchPlan& plan, Context& context, void* memory, Timeline& timeline)
      : job_(job),
        plan_(plan),
        context_(context),
        timeline_(timeline),
        layout_(make_batch_layout(job, plan, memory)),
        loader_(job, plan, layout_, context, timeline),
        kept_(layout_.slots.size()) {
    context.clock.start(timeline, stream());
    context.ring->set_clock(&context.clock);
    await_caller();
    check(cudaMemsetAsync(layout_.status, 0, sizeof *layout_.status, stream()), "multiply");
    if (const std::span<const Index> own = job.own_columns; !own.empty()) {
      check(cudaMemcpyAsync(layout_.own_columns, own.data(), own.size_bytes(), cudaMemcpyHostToDevice, stream()),
            "upload");
    }
    if (plan.kernel != BatchPlan::Kernel::cublas || context.cublas) return;
    const auto timer = timeline.measure(Phase::startup);
    context.cublas = std::make_unique<Cublas>(stream());
  }

  StridedBatch(const StridedBatch&) = delete;
  StridedBatch& operator=(const StridedBatch&) = delete;
  /// After an error, queued kernels may still touch the caller's memory and ours.
  ~StridedBatch() override {
    if (busy_) context_.abandon();
  }

  void correlate(Index group, MemberSink& sink) override {
    const DeviceScope scope(context_.device);
    const Range members = plan_.groups[group];
    const MemberTiles tiles = begin_tiles(whole_tile(job_), group);
    if (job_.gpu_outputs && !writes_in_place(job_)) place(tiles, outputs_of(*job_.gpu_outputs, members, job_.rows()));
    end_tiles();
    if (!job_.gpu_outputs) {
      download(tiles, [&](Index member, const Block& block) { sink.write(members.begin + member, block); });
    }
    settle(group);
  }

  void add_to_mean(const Tile& tile, Index group) override {
    const DeviceScope scope(context_.device);
    const MemberTiles tiles = begin_tiles(tile, group);
    const Index stride = tiles.first.columns;
    const kernels::MeanStep step{.rule = mean_rule(job_),
                                 .sums = {layout_.sums, stride},
                                 .counts = {layout_.counts, stride},
                                 .first = group == 0,
                                 .last = is_last(group),
                                 .mean = mean_of(tile).r,
                                 .own = own_columns_of(tile)};
    kernels::add_to_mean(tiles, step, stream());
    if (step.last && job_.gpu_outputs) place_on_gpu(job_, tile, mean_of(tile), stream());
    end_tiles();
    settle(group);
  }

  void deliver_mean(const Tile& tile, BlockSink& sink) override {
    if (job_.gpu_outputs) return;
    const DeviceScope scope(context_.device);
    busy_ = true;
    download({mean_of(tile)}, [&](Index, Block block) {
      block.rows = {tile.left.rows.begin + block.rows.begin, tile.left.rows.begin + block.rows.end};
      block.columns = {tile.right.rows.begin + block.columns.begin, tile.right.rows.begin + block.columns.end};
      block.mirrored = job_.symmetric && !tile.diagonal;
      sink.write(block);
    });
    busy_ = false;
  }

  [[nodiscard]] BatchNotes notes() const override { return notes_; }

 private:
  [[nodiscard]] cudaStream_t stream() const { return context_.tile_stream.get(); }
  [[nodiscard]] bool is_last(Index group) const { return group + 1 == std::ssize(plan_.groups); }

  void await_caller() {
    for (const Series& series : job_.members->series()) {
      for (int side = 0; side < (job_.symmetric ? 1 : 2); ++side) {
        const Source& source = *series.sides.at(side);
        if (is_on_gpu(source)) context_.await_caller(source.view().value_or(Input{}), source.info().name);
      }
    }
    if (const auto& out = job_.gpu_outputs) {
      context_.await_caller(std::visit([](auto r) { return Input(r); }, out->r), "the output for r");
      context_.await_caller(out->n, "the output for n");
      context_.await_caller(out->p, "the output for p");
    }
  }

  /// The first slots are filled anew for each tile, one for each side. Any others keep a mean's panels.
  LoadedMembers load(const Tile& tile, int side, Index group) {
    constexpr Index passing_slots = 2;
    const Range rows = (side == 0 ? tile.left : tile.right).rows;
    const int source_side = job_.symmetric ? 0 : side;
    const Index panel = source_side * ceil_div(job_.rows(), plan_.plan.panel_rows) + rows.begin / plan_.plan.panel_rows;
    const Index own_slot = passing_slots + panel * std::ssize(plan_.groups) + group;
    const bool kept = own_slot < std::ssize(kept_);
    std::optional<LoadedMembers>& loaded = kept_[kept ? own_slot : side];
    if (!kept || !loaded) loaded = loader_.load(kept ? own_slot : side, plan_.groups[group], source_side, rows);
    if (is_noted(job_, source_side) && noted_.insert(own_slot).second) notes_.add(loaded->notes);
    return *loaded;
  }

  [[nodiscard]] kernels::OwnColumns own_columns_of(const Tile& tile) const {
    if (job_.own_columns.empty()) return {};
    return {layout_.own_columns + tile.left.rows.begin, tile.right.rows.begin};
  }

  [[nodiscard]] TileView shape_of(const Tile& tile) const {
    TileView view;
    view.rows = tile.left.rows.size();
    view.columns = tile.right.rows.size();
    view.diagonal = tile.diagonal;
    view.f64 = job_.precision == Precision::f64;
    return view;
  }

  [[nodiscard]] MemberTiles tiles_for(const Tile& tile, Range members) const {
    TileView view = shape_of(tile);
    view.r = {layout_.tiles.r.data, view.columns};
    view.n = {layout_.tiles.n.data, view.columns};
    view.p = {layout_.tiles.p.data, view.columns};
    if (view.r.data == nullptr) {
      const Outputs out = outputs_of(job_.gpu_outputs.value(), members, job_.rows());
      const auto plane = [](auto matrix) { return Plane{matrix.data, matrix.row_stride}; };
      view.r = std::visit(plane, out.r);
      view.n = plane(out.n);
      view.p = plane(out.p);
    }
    return {view, members.size()};
  }

  /// Queues all that gives the group's tiles their finished values.
  MemberTiles begin_tiles(const Tile& tile, Index group) {
    busy_ = true;
    const LoadedMembers left = load(tile, 0, group);
    const LoadedMembers right = tile.diagonal ? left : load(tile, 1, group);
    const MemberTiles tiles = tiles_for(tile, plan_.groups[group]);
    const TileView& first = tiles.first;
    const Index observations = left.view.raw.columns;
    const Index pairs = first.diagonal ? first.rows * (first.rows + 1) / 2 : first.rows * first.columns;
    timer_.begin(stream(), Phase::multiply, static_cast<double>(2 * pairs * observations * tiles.count));
    if (plan_.kernel == BatchPlan::Kernel::small) {
      kernels::multiply_small_members(left.view.operand, right.view.operand, tiles, stream());
    } else {
      multiply_members(left.view.operand, right.view.operand, tiles, plan_.plan.fused, context_);
    }
    const bool gaps = left.has_gaps || right.has_gaps;
    // Where a pair needs all observations, as in a window by default, the product has already made those with gaps NaN.
    if (gaps && (job_.counts || least_overlap_with_gaps(job_) < observations))
      correct_gaps(left.view, right.view, left.weights, tiles);
    if (job_.method != Method::covariance && job_.has_own_pair(tile.left.rows, tile.right.rows)) {
      kernels::set_members_own_pairs(tiles, own_columns_of(tile), stream());
    }
    const kernels::Epilogue epilogue{.gaps = gaps,
                                     .covariance = job_.method == Method::covariance,
                                     .student_p = job_.p_values,
                                     .student = {job_.members->series_of(plan_.groups[group].begin).regressors},
                                     .value_map = job_.members->mean() ? math::ValueMap{} : job_.value_map()};
    if (epilogue.changes_r() || job_.p_values || job_.counts) {
      kernels::finish_members(left.view, right.view, epilogue, tiles, layout_.status, stream());
    }
    return tiles;
  }

  void correct_gaps(const kernels::PanelView& left, const kernels::PanelView& right,
                    const kernels::MemberWeights& weights, const MemberTiles& tiles) const {
    const MethodTraits& method = traits_of(job_.method);
    const Index min_overlap = least_overlap_with_gaps(job_);
    if (weights.data != nullptr) {
      return kernels::correct_weighted_member_gaps(left, right, method.moment.value(), weights, min_overlap, tiles,
                                                   stream());
    }
    if (!method.ranked) {
      return kernels::correct_member_gaps(left, right, method.moment.value(), min_overlap, tiles, stream());
    }
    const kernels::PairList all{{.count = tiles.first.rows}, {.count = tiles.first.columns}};
    for (Index member = 0; member < tiles.count; ++member) {
      // Complete pairs are among them, which need no more than Job::min_overlap even where gaps propagate.
      const Index least = std::min(min_overlap, std::max(job_.min_overlap, left.raw.columns));
      kernels::spearman_with_gaps(kernels::member_of(left, member, all.left.count),
                                  kernels::member_of(right, member, all.right.count), all, least, {}, tiles[member],
                                  stream());
    }
  }

  void end_tiles() {
    timer_.end(stream());
    timer_.settle(&context_.clock);
    if (job_.method != Method::covariance) return;
    if (context_.ring->fetch(0, layout_.status).covariance_out_of_range != 0) covariance_out_of_range(job_);
  }

  /// Nothing is queued any more. After the last group, the uploads are recorded too.
  void settle(Index group) {
    if (is_last(group)) context_.ring->drain();
    busy_ = !is_last(group);
  }

  void place(const MemberTiles& tiles, const Outputs& out) const {
    const auto place_plane = [&]<class T>(const Plane& plane, MatrixView<T> to) {
      if (to.data == nullptr) return;
      const TileView& first = tiles.first;
      if (out.upper) {
        kernels::condense_members(plane, {first.rows, first.columns, sizeof(T)}, tiles.count, strided(to), stream());
      } else {
        kernels::copy_matrix({plane.data, plane.stride}, nullptr, strided(to), {to.rows, to.columns, sizeof(T)},
                             stream());
      }
    };
    std::visit([&](auto r) { place_plane(tiles.first.r, r); }, out.r);
    place_plane(tiles.first.n, out.n);
    place_plane(tiles.first.p, out.p);
  }

  [[nodiscard]] TileView mean_of(const Tile& tile) const {
    TileView mean = shape_of(tile);
    mean.r = writes_in_place(job_) ? planes_in(job_.gpu_outputs.value(), tile).r : Plane{layout_.mean, mean.columns};
    return mean;
  }

  /// Gives `take` each member's blocks, counted from the tile's corner.
  void download(const MemberTiles& tiles, const std::function<void(Index, const Block&)>& take) {
    StagingRing& ring = context_.ring.value();
    const Index height = tiles.first.rows;
    const Range rows{0, tiles.count * height};
    const Range columns{0, tiles.first.columns};
    const Index share = std::max<Index>(rows.size() * columns.size() / ring.workers(), 64 * kib);
    const Index cells = std::min(share, ring.buffer_bytes() / job_.cell_bytes());
    const Index wide = std::min(columns.size(), cells);
    const Index tall = cells / wide;
    const Index tasks = rows.pieces(tall) * columns.pieces(wide);
    copy_threads_for(context_, tasks).for_each(tasks, [&](Index task, int worker) {
      const DeviceScope scope(context_.device);
      const Range strip = rows.piece(task / columns.pieces(wide), tall);
      const Range part = columns.piece(task % columns.pieces(wide), wide);
      Block all = download_block(job_, tiles.first, strip, part, ring, worker);
      all.rows = strip;
      all.columns = part;
      const auto timer = timeline_.measure(job_.in_bands() || job_.members->mean() ? Phase::download : Phase::write);
      for (Index member = strip.begin / height; member * height < strip.end; ++member) {
        const Range own{std::max(strip.begin, member * height), std::min(strip.end, (member + 1) * height)};
        take(member, rows_of(all, own, member * height));
      }
    });
  }

  const Job& job_;
  const BatchPlan& plan_;
  Context& context_;
  Timeline& timeline_;
  const BatchLayout layout_;
  MemberLoader loader_;
  /// What each slot holds.
  std::vector<std::optional<LoadedMembers>> kept_;
  StreamTimer timer_;
  BatchNotes notes_;
  /// The panels of groups that are in the notes, each by the slot that it would keep.
  std::unordered_set<Index> noted_;
  bool busy_ = true;
};

}  // namespace

std::unique_ptr<BatchBackend> make_strided_batch(const Job& job, const BatchPlan& plan, Context& context, void* memory,
                                                 Timeline& timeline) {
  return std::make_unique<StridedBatch>(job, plan, context, memory, timeline);
}

}  // namespace corr::gpu
