#include "batch/batch_planner.hpp"

#include <fmt/core.h>

#include <tuple>
#include <utility>

#include "batch/host_members.hpp"
#include "batch/mean_reducers.hpp"
#include "batch/stack_run.hpp"
#include "gpu/batch_layout.hpp"
#include "model/function.hpp"
#include "run/executor.hpp"

namespace corr {
namespace {

using Path = BatchPlan::Path;
using Kernel = BatchPlan::Kernel;

/// A mean's tiles are never smaller, unless the matrix is.
constexpr Index least_side = 16;

/// The longest runs of members that can share a group.
std::vector<Range> runs_of_alike(const Members& members) {
  const auto kind = [&](const Series& series) {
    return std::tuple(members.columns_of(series.members.begin).size(), series.sides[0]->info().type,
                      series.sides[1]->info().type, series.regressors);
  };
  std::vector<Range> runs;
  const Series* previous = nullptr;
  for (const Series& series : members.series()) {
    if (previous == nullptr || kind(*previous) != kind(series)) runs.push_back(series.members);
    runs.back().end = series.members.end;
    previous = &series;
  }
  return runs;
}

class BatchPlanner {
 public:
  BatchPlanner(Runtime& runtime, const Job& job, Timeline& timeline)
      : runtime_(runtime),
        job_(job),
        members_(*job.members),
        timeline_(timeline),
        averages_(members_.mean().has_value()),
        longest_(std::max(job.rows(), job.partners())),
        host_room_(runtime.host_budget() - job.reserved_host_bytes) {}

  BatchPlan best(std::string* warning) {
    // The ordinary path is the last resort, so its least plan decides whether the batch can run at all.
    ordinary_ = runtime_.plan(as_ordinary(draft(Path::ordinary, least_side, 1)), timeline_, warning);
    if (takes_stages(job_)) return fit_ordinary();
    std::optional<BatchPlan> plan;
    if (ordinary_.device == Device::gpu) {
      plan = fit_strided();
    } else if (suits_threads()) {
      plan = fit_threads();
    }
    return plan ? *std::move(plan) : fit_ordinary();
  }

 private:
  /// The job whose plan stands for those of the members.
  [[nodiscard]] Job as_ordinary(const BatchPlan& plan) const {
    Job job = job_;
    job.reserved_host_bytes += plan.plan.executor_bytes + plan.plan.backend_bytes;
    if (averages_ && !job.gpu_outputs) job.delivery = Delivery::blocks;
    if (averages_) job.function = {};
    job.selection = {};
    return job;
  }

  /// `side` is that of a mean's tiles. The GPU's bytes are left out.
  [[nodiscard]] BatchPlan draft(Path path, Index side, Index group_size) const {
    BatchPlan batch{.path = path, .plan = ordinary_, .group_size = group_size};
    Plan& plan = batch.plan;
    // The least plan of a small member has one panel, and two for a tile of it could take more memory.
    constexpr Index longest_uncut = 64;
    plan.panel_rows = averages_ && longest_ > longest_uncut ? std::min(side, longest_) : longest_;
    plan.panel_slots = job_.symmetric && plan.panel_rows == longest_ ? 1 : 2;
    plan.tile_buffers = 1;
    plan.band_buffers = 0;
    if (job_.in_bands() && averages_) plan.band_buffers = std::min<Index>(2, ceil_div(job_.rows(), plan.panel_rows));
    if (job_.in_bands() && !averages_ && path != Path::ordinary) plan.band_buffers = 2;
    if (job_.list_size() > 0) plan.list_rows = std::min(plan.panel_rows, job_.rows());
    if (job_.delivery == Delivery::edges) {
      plan.edge_capacity =
          std::clamp(plan.panel_rows * plan.panel_rows / 4, edges_of_a_row(), job_.rows() * edges_of_a_row());
    }
    if (path == Path::threads) plan.threads = static_cast<int>(std::min<Index>(plan.threads, group_size));
    measure_host(batch);
    return batch;
  }

  [[nodiscard]] Index edges_of_a_row() const {
    return PairSearch::needed_by(job_) ? job_.partners() : job_.list_size();
  }

  void measure_host(BatchPlan& batch) const {
    Plan& plan = batch.plan;
    const bool strided = batch.path == Path::strided;
    plan.executor_bytes = averages_ ? executor_bytes(job_, plan) : stack_bytes(job_, batch);
    if (job_.reduces()) plan.executor_bytes += mean_reducers_bytes(job_, plan, runtime_.threads());
    plan.backend_bytes = strided ? 0 : host_members_bytes(job_, batch);
    const Index read_buffer = std::max(job_.left->info().read_buffer_bytes, job_.right->info().read_buffer_bytes);
    plan.host_bytes = job_.reserved_host_bytes + plan.executor_bytes + plan.backend_bytes + plan.pinned_bytes +
                      plan.threads * read_buffer;
    plan.spare_host_bytes = runtime_.host_budget() - plan.host_bytes;
  }

  /// A mean's tile costs the preparation of its rows in every member, so tiles are large.
  [[nodiscard]] Index preferred_side(Index largest) const {
    // Along the diagonal, a tile far wider than the distance would mostly hold pairs that are not wanted.
    const std::optional<Within>& within = job_.selection.within;
    Index side = within && (within->bases || within->distance <= 512) ? 512 : largest;
    while (job_.in_bands() && side > 512 && side * job_.partners() * job_.cell_bytes() > gib) side /= 2;
    return side;
  }

  /// A mean's tiles are computed again unless all its bands or top-k lists are held, and a panel's edges fit at once.
  void hold_more_if_it_fits(BatchPlan& batch) const {
    const auto try_raising = [&](Index Plan::*count, Index wanted) {
      BatchPlan larger = batch;
      larger.plan.*count = wanted;
      measure_host(larger);
      const bool fits = larger.plan.spare_host_bytes >= host_room_ / 2;
      if (fits) batch = std::move(larger);
      return fits;
    };
    if (averages_ && job_.delivery == Delivery::bands && job_.symmetric) {
      try_raising(&Plan::band_buffers, ceil_div(job_.rows(), batch.plan.panel_rows));
    }
    if (job_.list_size() > 0) try_raising(&Plan::list_rows, job_.rows());
    if (!PairSearch::needed_by(job_)) return;
    Index edges = std::min(std::min(batch.plan.panel_rows, job_.rows()) * job_.partners(), 32 * mib);
    while (edges > batch.plan.edge_capacity && !try_raising(&Plan::edge_capacity, edges)) edges /= 2;
  }

  [[nodiscard]] Index members_in_a_band() const {
    constexpr Index band_bytes = 16 * mib;
    return ceil_div(band_bytes, job_.rows() * job_.partners() * job_.cell_bytes());
  }

  /// Cuts each run into the fewest groups, all about as long.
  static void cut_groups(BatchPlan& batch, const std::vector<Range>& runs) {
    const Index most = std::exchange(batch.group_size, 1);
    for (const Range& run : runs) {
      const Index size = ceil_div(run.size(), run.pieces(most));
      for (Index index = 0; index < run.pieces(size); ++index) batch.groups.push_back(run.piece(index, size));
      batch.group_size = std::max(batch.group_size, size);
    }
  }

  /// Whether a member is small enough for one thread, and there are enough of them to keep the threads busy.
  [[nodiscard]] bool suits_threads() const {
    constexpr Index most_cells = Index{1024} * 1024;
    constexpr double work_worth_sharing = 1e7;
    const Index cells = job_.rows() * job_.partners();
    const double work = static_cast<double>(cells) * static_cast<double>(job_.observations());
    return cells <= most_cells && (members_.count() >= ordinary_.threads || work < work_worth_sharing);
  }

  [[nodiscard]] std::optional<BatchPlan> fit_threads() const {
    constexpr Index members_per_thread = 4;
    const Index wanted = std::max(members_in_a_band(), members_per_thread * ordinary_.threads);
    for (Index size = std::min(wanted, members_.count());; size = ceil_div(size, 2)) {
      BatchPlan batch = draft(Path::threads, longest_, size);
      if (batch.plan.spare_host_bytes >= 0) {
        cut_groups(batch, {{0, members_.count()}});
        hold_more_if_it_fits(batch);
        return batch;
      }
      // With fewer members than threads, sharing each member among them all is faster.
      if (size <= ordinary_.threads) return std::nullopt;
    }
  }

  [[nodiscard]] std::optional<Kernel> choose_kernel() const {
    if (job_.math == Math::tensor && ordinary_.product == Product::tensor) {
      return ordinary_.fused ? std::optional(Kernel::fused) : std::nullopt;
    }
    // The tensor cores take 64 x 128 cells at a time, and cuBLAS little less.
    if (longest_ <= 40 || std::min(job_.rows(), job_.partners()) <= 4) return Kernel::small;
    return ordinary_.fused ? Kernel::fused : Kernel::cublas;
  }

  [[nodiscard]] BatchPlan draft_strided(Kernel kernel, Index side, Index size) const {
    BatchPlan batch = draft(Path::strided, side, size);
    batch.kernel = kernel;
    batch.plan.fused = kernel == Kernel::fused;
    batch.plan.product = batch.plan.fused                   ? Product::tensor
                         : job_.precision == Precision::f64 ? Product::dgemm
                                                            : Product::sgemm;
    batch.staged_columns = gpu::columns_to_stage(job_, size);
    return batch;
  }

  [[nodiscard]] Index preferred_group_size(Kernel kernel, Index side, Index longest_run) const {
    // A launch has the members in its grid's second dimension.
    constexpr Index most_members = 65535;
    // Where the bus sets the pace, a larger group only takes longer to allocate.
    const bool on_gpu = is_on_gpu(*job_.left) && job_.gpu_outputs;
    const Index room = on_gpu || averages_ ? 3 * gib / 2 : 256 * mib;
    Index size = std::min(longest_run, most_members);
    if (job_.in_bands() && !averages_) size = std::min(size, 2 * members_in_a_band());
    const auto bytes = [&](Index members) { return gpu::batch_bytes(job_, draft_strided(kernel, side, members)); };
    return std::clamp<Index>(room * 64 / std::max<Index>(bytes(65) - bytes(1), 1), 1, size);
  }

  [[nodiscard]] std::optional<BatchPlan> fit_strided() const {
    const std::optional<Kernel> kernel = choose_kernel();
    if (!kernel || !suits_strided_kernels(job_)) return std::nullopt;
    const std::vector<Range> runs = runs_of_alike(members_);
    const Index longest_run = std::ranges::max(runs, {}, &Range::size).size();
    for (Index side = preferred_side(4096); side >= least_side; side /= 2) {
      for (Index size = preferred_group_size(*kernel, side, longest_run); size >= 1; size /= 2) {
        BatchPlan batch = draft_strided(*kernel, side, size);
        const Index bytes = gpu::batch_bytes(job_, batch);
        if (batch.plan.spare_host_bytes < 0 || runtime_.gpu_room(bytes) < bytes) continue;
        cut_groups(batch, runs);
        hold_more_if_it_fits(batch);
        keep_more_on_gpu(batch);
        return batch;
      }
      if (!averages_) break;
    }
    return std::nullopt;
  }

  /// Holds all of a series in host memory, and as many prepared panels of a mean as fit, so that they go up only once.
  void keep_more_on_gpu(BatchPlan& batch) const {
    const auto fits = [&](const BatchPlan& trial) {
      const Index bytes = gpu::batch_bytes(job_, trial);
      return runtime_.gpu_room(bytes) >= bytes;
    };
    Plan& plan = batch.plan;
    const Index least_columns = std::exchange(batch.staged_columns, gpu::columns_to_stage(job_, members_.count()));
    if (!fits(batch)) batch.staged_columns = least_columns;
    if (averages_ && plan.panel_rows < longest_) {
      const Index panels =
          ceil_div(job_.rows(), plan.panel_rows) + (job_.symmetric ? 0 : ceil_div(job_.partners(), plan.panel_rows));
      const Index least_bytes = gpu::batch_bytes(job_, batch);
      const Index least_slots = plan.panel_slots++;
      const Index slot_bytes = gpu::batch_bytes(job_, batch) - least_bytes;
      const Index wanted = least_bytes + panels * std::ssize(batch.groups) * slot_bytes;
      plan.panel_slots = least_slots + (runtime_.gpu_room(wanted) - least_bytes) / slot_bytes;
    }
    plan.gpu_bytes = plan.backend_bytes = gpu::batch_bytes(job_, batch);
  }

  [[nodiscard]] BatchPlan fit_ordinary() const {
    Index side = averages_ ? preferred_side(2048) : least_side;
    // The members' jobs need at least what their least plan takes, and should have half of the room.
    const auto fits = [&](const BatchPlan& batch) {
      if (batch.plan.executor_bytes + batch.plan.backend_bytes > host_room_ / 2) return false;
      Job job = as_ordinary(batch);
      job.device = ordinary_.device;
      try {
        return runtime_.plan(job, timeline_).panel_rows > 0;
      } catch (const OutOfMemory&) {
        return false;
      }
    };
    while (side > least_side && !fits(draft(Path::ordinary, side, 1))) side /= 2;
    BatchPlan batch = draft(Path::ordinary, side, 1);
    if (!averages_) {
      batch.plan = ordinary_;
      batch.plan.executor_bytes = batch.plan.backend_bytes = 0;
      return batch;
    }
    BatchPlan holding_all = batch;
    hold_more_if_it_fits(holding_all);
    if (fits(holding_all)) batch = holding_all;
    cut_groups(batch, {{0, members_.count()}});
    return batch;
  }

  Runtime& runtime_;
  const Job& job_;
  const Members& members_;
  Timeline& timeline_;
  bool averages_;
  Index longest_;
  Index host_room_;
  Plan ordinary_;
};

}  // namespace

BatchPlan plan_batch(Runtime& runtime, const Job& job, Timeline& timeline, std::string* warning) {
  return BatchPlanner(runtime, job, timeline).best(warning);
}

RunPlan describe(const Job& job, const BatchPlan& plan) {
  RunPlan described = describe(job, plan.plan);
  described.members = job.members->count();
  described.averages = job.members->mean().has_value();
  if (plan.path == Path::ordinary) {
    described.choices.emplace_back("each member is a job of its own");
  } else if (plan.path == Path::threads) {
    described.choices = {"each thread takes whole members"};
  } else {
    constexpr std::array kernels{"corr's kernel for small matrices", "corr's fused tensor kernel", "cuBLAS"};
    described.choices = {fmt::format("up to {} in each launch, multiplied by {}", counted(plan.group_size, "member"),
                                     kernels.at(static_cast<std::size_t>(plan.kernel)))};
  }
  return described;
}

}  // namespace corr
