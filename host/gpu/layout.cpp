#include "gpu/layout.hpp"

#include <utility>

#include "core/host_memory.hpp"
#include "gpu/choices.hpp"
#include "gpu/encoded_layout.hpp"
#include "math/gap_estimate.hpp"

namespace corr::gpu {
namespace {

using kernels::Operand;

/// The length of the fewest equal stretches of at most `longest` that hold the observations.
Index stretch_for(Index observations, Index longest, Index step) {
  return round_up(ceil_div(std::max<Index>(observations, 1), std::max<Index>(ceil_div(observations, longest), 1)),
                  step);
}

/// The sizes that all parts of a layout follow from, and the carving of each part.
class Parts {
 public:
  Parts(const Job& job, const Plan& plan, Carver& carver)
      : job_(job),
        plan_(plan),
        carver_(carver),
        method_(traits_of(job.method)),
        observations_(job.observations()),
        rows_(std::min(plan.panel_rows, job.rows())),
        columns_(std::min(plan.panel_rows, job.partners())),
        value_bytes_(std::max(bytes_of(job.left->info().type), bytes_of(job.right->info().type))) {}

  DecodingScratch decoding() {
    const auto scales = [&](const Source& source) {
      return carver_.take<double>(std::ssize(observation_scales(source)));
    };
    const bool shared = shares_decoded_rows(job_);
    return {shared ? raw_rows() : nullptr, {scales(*job_.left), scales(*job_.right)}, shared ? staged_rows() : nullptr};
  }

  Slot slot() {
    const Index rows = plan_.panel_rows;
    kernels::PanelView slot;
    if (!shares_decoded_rows(job_)) slot.raw.data = raw_rows();
    slot.stats = carver_.take<math::RowStats>(rows);
    slot.operand = operand();
    slot.operand.data = bytes(std::max(rows * slot.operand.row_bytes(), encoded_bytes(job_, rows)));
    if (method_.ranked) {
      slot.ranks = {carver_.take<std::int32_t>(rows * observations_),
                    carver_.take<kernels::TieSpan>(rows * observations_),
                    carver_.take<std::int32_t>(rows * observations_), carver_.take<math::Ties>(rows)};
    }
    slot.summary = carver_.take<kernels::PanelSummary>(1);
    slot.gaps_first = carver_.take<std::int32_t>(rows);
    if (job_.supplier != nullptr) slot.connectivities = carver_.take<double>(rows);
    return {slot, slot.operand.data, integers() ? carve_integer_rows(job_, rows, carver_) : kernels::IntegerRows{},
            shares_decoded_rows(job_) ? nullptr : staged_rows()};
  }

  TileBuffer tile() {
    TileBuffer tile{.planes = {}, .status = carver_.take<kernels::TileStatus>(1)};
    if (writes_in_place(job_) || job_.reduces()) return tile;
    const Index stride = round_up(columns_, kernels::patch_columns);
    const auto plane = [&](Index cell_bytes) { return kernels::Plane{bytes(rows_ * stride * cell_bytes), stride}; };
    tile.planes.r = plane(bytes_of(job_.precision));
    if (job_.counts || job_.p_values) tile.planes.n = plane(4);
    if (job_.p_values) tile.planes.p = plane(8);
    if (plan_.gpu.downloads_mirror_images && job_.rows() > rows_) {
      tile.mirror.r = plane(bytes_of(job_.precision));
      if (job_.counts) tile.mirror.n = plane(4);
      if (job_.p_values) tile.mirror.p = plane(8);
    }
    return tile;
  }

  Scratch scratch() {
    Scratch scratch;
    if (method_.sorts() || stages_sort(job_)) scratch.sort = sort();
    scratch.stages = carve_stages(job_, plan_.panel_rows, carver_);
    // Tiles take the dense product and either arithmetic for gaps one after the other, so these share their room.
    const Carver shared = carver_;
    const auto in_shared_room = [&](auto carve) {
      const Carver taken = std::exchange(carver_, shared);
      const auto part = carve();
      if (taken.used() > carver_.used()) carver_ = taken;
      return part;
    };
    if (integers()) {
      scratch.integers = carve_integer_sums(job_, plan_.panel_rows, carver_);
    } else if (method_.moment) {
      scratch.dense = dense();
    } else {
      scratch.kendall = kendall();
    }
    if (method_.ranked) {
      scratch.pairs = pairs();
    } else if (job_.visits_gaps() && !integers()) {
      scratch.moments = in_shared_room([this] { return moments(); });
      if (plan_.gpu.gaps_on_tensor_cores) {
        scratch.tensor_gaps = in_shared_room([this] { return tensor_gaps(); });
        scratch.tensor_gaps.probe = carver_.take<kernels::GapProbe>(1);
      }
    }
    scratch.reducers = carve_reducers(job_, plan_, carver_);
    return scratch;
  }

 private:
  void* bytes(Index count) { return carver_.take<std::byte>(count); }

  [[nodiscard]] bool integers() const { return plan_.product == Product::int8; }

  void* raw_rows() {
    if (integers() || (reads_in_place(*job_.left) && reads_in_place(*job_.right))) return nullptr;
    const auto unstaged = [](const Source* source) { return bytes_of(before_stages(*source).info().type); };
    return bytes(plan_.panel_rows * observations_ * std::max(unstaged(job_.left), unstaged(job_.right)));
  }

  double* staged_rows() {
    return stages_of(job_) != nullptr ? carver_.take<double>(plan_.panel_rows * observations_) : nullptr;
  }

  [[nodiscard]] Operand operand() const {
    if (plan_.product == Product::exact || integers()) return {};
    const Operand::Format format = plan_.product == Product::tensor  ? Operand::Format::fp16_halves
                                   : plan_.product == Product::dgemm ? Operand::Format::f64
                                                                     : Operand::Format::f32;
    return {nullptr, format, operand_depth(job_, plan_)};
  }

  kernels::SortScratch sort() {
    kernels::SortScratch sort;
    sort.rows = std::clamp<Index>(16 * mib / std::max<Index>(observations_, 1), 1, plan_.panel_rows);
    sort.in_shared_memory = plan_.gpu.sorts_in_shared_memory;
    for (int half = 0; half < (sort.in_shared_memory ? 1 : 2); ++half) {
      sort.keys[half] = bytes(sort.rows * observations_ * value_bytes_);
      sort.observations[half] = carver_.take<std::int32_t>(sort.rows * observations_);
    }
    sort.offsets = carver_.take<std::int32_t>(sort.rows + 1);
    sort.library = bytes(kernels::SortScratch::library_bytes);
    return sort;
  }

  SumScratch dense() {
    const Index depth = operand().depth;
    SumScratch dense{.rows = std::min(rows_, most_part_rows),
                     .columns = round_up(std::min(columns_, most_part_columns), 8),
                     .splits = plan_.gpu.splits};
    const bool one_round = dense.splits == 1 && depth <= kernels::longest_float_sum;
    dense.unused = plan_.fused && one_round;
    if (dense.unused) return dense;
    dense.sums = bytes(dense.splits * dense.rows * dense.columns * bytes_of(job_.precision));
    if (!one_round) dense.totals = carver_.take<double>(dense.rows * dense.columns);
    return dense;
  }

  MomentScratch moments() {
    // A float64 sum that starts with a spike loses up to half an ulp for each term.
    constexpr Index longest_sum = 2560;
    MomentScratch moments{.side = std::min<Index>(std::max(rows_, columns_), 1024),
                          .depth = stretch_for(observations_, longest_sum, 8)};
    const Index rows = std::min(rows_, moments.side);
    const Index columns = std::min(columns_, moments.side);
    const Index more = job_.weights != nullptr ? kernels::more_with_weights : 0;
    moments.left = carver_.take<double>((kernels::stacked_count + more) * rows * moments.depth);
    moments.right = carver_.take<double>((kernels::stacked_count + more) * columns * moments.depth);
    moments.sums = carver_.take<double>((kernels::summed_count + more) * rows * round_up(columns, 8));
    return moments;
  }

  TensorGapScratch tensor_gaps() {
    // Each part costs nine launches. A flat one wastes less at the diagonal than a square of the same size.
    const Index rows = std::min<Index>(rows_, 2048);
    const Index columns = std::min(columns_, stretch_for(columns_, 8192, 256));
    const Index depth = stretch_for(observations_, math::GapErrorModel::stretch_depth, 64);
    const auto operands = [&](Index count) {
      return kernels::GapOperands{carver_.take<std::uint16_t>(kernels::gap_operand_count * count * 2 * depth),
                                  carver_.take<kernels::RowTotals>(count), count, depth};
    };
    using Run = kernels::DoubtfulPairs::Run;
    const Index stride = round_up(columns, Run::length);
    TensorGapScratch gaps;
    gaps.left = operands(rows);
    gaps.right = operands(columns);
    gaps.products = {carver_.take<float>(kernels::gap_product_count * rows * stride), stride};
    gaps.doubtful = {carver_.take<Run>(rows * ceil_div(columns, Run::length)), carver_.take<unsigned>(1)};
    return gaps;
  }

  kernels::PairScratch pairs() {
    if (kernels::PairScratch::fits_shared_memory(observations_)) return {};
    const Index blocks = std::min({ceil_div(rows_, 4) * ceil_div(columns_, 4), 4 * plan_.panel_rows, Index{512}});
    return {carver_.take<kernels::PositionWord>(blocks * kernels::PairScratch::words_per_block(observations_)), blocks};
  }

  KendallScratch kendall() {
    const Index rows = round_up(rows_, 16);
    const Index columns = round_up(columns_, 16);
    const Index side = std::min(rows_, columns_);
    KendallScratch kendall;
    if (!plan_.gpu.kendall_by_signs) {
      kendall.scores = {carver_.take<std::int64_t>(rows * columns), columns};
      return kendall;
    }
    const Index shift_length = round_up(observations_, 16);
    kendall.scores = {carver_.take<std::int32_t>(rows * columns), columns};
    kendall.shifts = std::clamp<Index>(32 * side / shift_length, 1, observations_ / 2);
    kendall.left = carver_.take<std::int8_t>(rows * kendall.shifts * shift_length);
    kendall.right = carver_.take<std::int8_t>(columns * kendall.shifts * shift_length);
    return kendall;
  }

  const Job& job_;
  const Plan& plan_;
  Carver& carver_;
  const MethodTraits& method_;
  Index observations_;
  /// Of the largest tile.
  Index rows_;
  Index columns_;
  Index value_bytes_;
};

}  // namespace

bool writes_in_place(const Job& job) {
  if (!job.gpu_outputs) return false;
  const Outputs& out = *job.gpu_outputs;
  const auto suits = [](auto plane) { return plane.data == nullptr || plane.column_stride == 1; };
  // p is computed from n, which then needs a plane of its own.
  return !out.upper && std::visit(suits, out.r) && suits(out.n) && suits(out.p) && (job.counts || !job.p_values);
}

bool reads_in_place(const Source& source) {
  const Source& stored = before_stages(source);
  const std::optional<Input> view = stored.view();
  return view && view->memory == Memory::gpu && view->column_stride_bytes == bytes_of(stored.info().type);
}

Index backend_bytes(const Job& job, const Plan& plan) {
  const auto bytes_of_part = [&](auto part) {
    Carver carver;
    (Parts(job, plan, carver).*part)();
    return carver.used();
  };
  return bytes_of_part(&Parts::slot) * plan.panel_slots + bytes_of_part(&Parts::tile) * plan.tile_buffers +
         bytes_of_part(&Parts::scratch) + bytes_of_part(&Parts::decoding);
}

Layout make_layout(const Job& job, const Plan& plan, void* memory) {
  Carver carver(memory);
  Parts parts(job, plan, carver);
  Layout layout;
  layout.decoding = parts.decoding();
  for (Index index = 0; index < plan.panel_slots; ++index) {
    Slot& slot = layout.slots.emplace_back(parts.slot());
    if (layout.decoding.rows != nullptr) slot.view.raw.data = layout.decoding.rows;
    if (layout.decoding.staged != nullptr) slot.staged = layout.decoding.staged;
  }
  for (Index buffer = 0; buffer < plan.tile_buffers; ++buffer) layout.tiles.push_back(parts.tile());
  layout.scratch = parts.scratch();
  return layout;
}

}  // namespace corr::gpu
