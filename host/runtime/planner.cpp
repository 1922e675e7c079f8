#include "runtime/planner.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <corr/error.hpp>

#include "cpu/cpu_backend.hpp"
#include "gpu/choices.hpp"
#include "gpu/encoded_layout.hpp"
#include "gpu/layout.hpp"
#include "model/row_supplier.hpp"
#include "run/executor.hpp"
#include "runtime/estimate.hpp"
#include "source/staged_source.hpp"

namespace corr {
namespace {

Index power_of_two_within(Index value, Index least, Index most) {
  return std::clamp(static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(value, 1)))), least,
                    most);
}

Product choose_product(const Job& job, Device device, const Limits& limits) {
  if (!traits_of(job.method).moment) return Product::exact;
  if (device == Device::gpu && gpu::multiplies_integers(job)) return Product::int8;
  if (device == Device::cpu && sums_genotypes(job)) return Product::popcount;
  if (job.precision == Precision::f64) return Product::dgemm;
  if (device == Device::cpu || job.math == Math::sgemm) return Product::sgemm;
  // Through cuBLAS, three products of very short rows lose to one, since writing the tile is all that they do.
  return job.math == Math::tensor || limits.fused_kernel || job.observations() > 128 ? Product::tensor : Product::sgemm;
}

/// On the CPU, dense panels would take the memory that a sparse input saves. So they hold no more cells than twice its
/// entries, or than fit a gibibyte or two; but always enough rows for a tile to repay the loading of its panels.
Index most_dense_rows(const Job& job, Device device) {
  constexpr Index small_cells = 128 * mib;
  constexpr Index least_rows = 1024;
  const Index entries = std::max(sparse_entries(*job.left).value_or(-1), sparse_entries(*job.right).value_or(-1));
  if (device == Device::gpu || entries < 0) return std::numeric_limits<Index>::max();
  return std::max(least_rows, std::max(small_cells, 2 * entries) / std::max<Index>(job.observations(), 1));
}

class Planner {
 public:
  Planner(const Job& job, Device device, const Limits& limits)
      : job_(job), limits_(limits), on_gpu_(device == Device::gpu), longest_(std::max(job.rows(), job.partners())) {
    base_.device = device;
    base_.product = choose_product(job, device, limits);
    // The fused kernel addresses both halves of a row with one 32-bit coordinate.
    base_.fused = base_.product == Product::tensor && limits.fused_kernel && job.observations() < (1 << 30) - 64;
    // On longer rows the margin of screening grows towards the spread of chance correlations, and lets too many pass.
    base_.screens = base_.fused && job.delivery == Delivery::edges && job.method != Method::covariance &&
                    job.observations() <= 8192 && job.supplier == nullptr && job.value_map().is_identity();
    base_.threads = on_gpu_ ? std::min(limits.threads, most_copy_threads) : useful_cpu_threads(job, limits.threads);
    least_ = draft(std::min(preferred_panel_rows(), least_panel_rows()), Residency::least, 1);
    least_.pinned_bytes = on_gpu_ ? ring_buffers_per_thread * least_ring_buffer : 0;
    measure(least_);
    if (const std::optional<Job> nested = job.supplier != nullptr ? job.supplier->job(device) : std::nullopt) {
      set_aside_for(*nested);
    }
    // FDR ranks its survivors in what is left, and their number is not known yet.
    if (job.selection.fdr) usable_host_ = std::min(usable_host_, std::max(least_.host_bytes, usable_host_ / 4));
  }

  /// Tries ever more frugal ways to hold the data, each with ever smaller panels.
  [[nodiscard]] Plan best() const {
    const Index preferred = preferred_panel_rows();
    const Index least = least_.panel_rows;
    for (int threads = base_.threads; threads >= 1; threads /= 2) {
      for (const Residency residency : {Residency::everything, Residency::enough_to_overlap, Residency::least}) {
        const Index smallest =
            residency == Residency::everything ? std::max(least, std::min<Index>(preferred, 512)) : least;
        for (Index rows = preferred; rows >= smallest; rows = rows > 1 ? power_of_two_within(rows - 1, 1, rows) : 0) {
          Plan plan = draft(rows, residency, threads);
          if (fits(plan)) return grown(plan);
        }
      }
    }
    refuse();
  }

 private:
  /// How many of the panels, tiles and top-k lists stay in memory at once.
  enum class Residency { everything, enough_to_overlap, least };

  /// A supplier's jobs get their least plan, and up to a quarter of what that and this job's least plan leave over.
  void set_aside_for(const Job& nested) {
    const Plan least = Planner(nested, base_.device, limits_).least_;
    const auto share_of = [](Index budget, Index own, Index its) {
      return its + std::max<Index>(budget - own - its, 0) / 4;
    };
    Limits share = limits_;
    share.host_bytes = share_of(limits_.host_bytes, least_.host_bytes, least.host_bytes);
    share.gpu_bytes = share_of(limits_.gpu_bytes, least_.gpu_bytes, least.gpu_bytes);
    const Plan plan = make_plan(nested, base_.device, share);
    base_.supplier_host_bytes = least_.supplier_host_bytes = plan.host_bytes;
    base_.supplier_gpu_bytes = least_.supplier_gpu_bytes = plan.gpu_bytes;
    measure(least_);
  }

  /// The rows of an overlap are as long as the matrix is wide, so a tile is mostly its product. That wants many waves
  /// of blocks, and nothing has to go up meanwhile.
  [[nodiscard]] Index overlap_panel_rows() const {
    if (job_.in_bands()) return power_of_two_within(512 * mib / (job_.partners() * job_.cell_bytes()), 256, 2048);
    return gpu::writes_in_place(job_) ? 32768 : 4096;
  }

  [[nodiscard]] Index preferred_panel_rows() const {
    if (on_gpu_ && job_.supplier != nullptr) return std::min(longest_, overlap_panel_rows());
    if (job_.in_bands()) {
      return std::min(longest_, power_of_two_within(256 * mib / (job_.partners() * job_.cell_bytes()), 256, 1024));
    }
    if (!on_gpu_) return std::min<Index>(longest_, 2048);
    if (base_.product == Product::exact && job_.observations() <= 8192) return std::min<Index>(longest_, 2048);
    // A job can only be stopped between tiles, and on long rows Kendall's are slow.
    if (base_.product == Product::exact) return std::min<Index>(longest_, job_.observations() <= 1 << 17 ? 128 : 64);
    // Along the diagonal, a panel far wider than the distance would mostly compute pairs that are not wanted.
    if (const auto& within = job_.selection.within) {
      return std::min(longest_, power_of_two_within(within->bases ? 0 : within->distance, 2048, 8192));
    }
    if (job_.reduces()) return std::min(longest_, reduced_panel_rows());
    if (gpu::writes_in_place(job_) && is_on_gpu(before_stages(*job_.left)) && is_on_gpu(before_stages(*job_.right))) {
      // Nothing is to overlap, and a tile off the diagonal is mirrored in a pass of its own. So tiles are as large as a
      // prompt stop allows, which is larger on short rows.
      const bool ranked = traits_of(job_.method).ranked;
      const double shortness = std::max((ranked ? 8192.0 : 2048.0) / static_cast<double>(job_.observations()), 1.0);
      const auto rows = static_cast<Index>((ranked ? 8192 : 32768) * std::sqrt(shortness));
      return std::min({longest_, round_up(rows, 1024), Index{1} << 17});
    }
    // Several panels, so that early tiles come down while later panels go up; but each tile costs calls and wake-ups.
    // A panel of a column-major input is a short run out of each of its lines, and short runs copy slowly.
    const Index least = job_.observations() > 8192 && !job_.left->info().column_major ? 256 : 1024;
    // A tile's rows lie far apart in a pinned result, and only runs of many kibibytes fill the bus. That counts for
    // more than overlap does where the upload is a small part of the job, and all of the result comes down.
    const bool wide = limits_.pinned_result && 4 * job_.observations() <= longest_ &&
                      (!job_.symmetric || base_.threads < many_copy_threads);
    return std::min(longest_, power_of_two_within(longest_ / (wide ? 2 : 4), least, wide ? 8192 : 2048));
  }

  [[nodiscard]] Index reduced_panel_rows() const {
    constexpr Index usual = 8192;
    if (job_.observations() > 2048 || traits_of(job_.method).ranked) return usual;
    // The tiles of a few queries would be too small to fill the GPU.
    if (std::min(job_.rows(), job_.partners()) <= usual / 4) return 4 * usual;
    // Every tile visits the lists of all its rows, and only a list's first tile cannot be screened. With many panels,
    // the visits cost more than that tile.
    return base_.screens && job_.list_size() > 0 && job_.partners() > 16 * usual ? 2 * usual : usual;
  }

  /// Smaller panels would fit smaller budgets, but at a speed that helps nobody.
  [[nodiscard]] Index least_panel_rows() const {
    return power_of_two_within(64 * kib / std::max<Index>(job_.observations(), 1), 1, 64);
  }

  [[nodiscard]] Index panels(const Plan& plan) const {
    return ceil_div(job_.rows(), plan.panel_rows) + (job_.symmetric ? 0 : ceil_div(job_.partners(), plan.panel_rows));
  }

  [[nodiscard]] Index best_tile_buffers(const Plan& plan) const {
    const bool slow_tiles =
        job_.reduces() || plan.product == Product::exact || (limits_.pinned_result && plan.panel_rows > 2048);
    const Index wanted = !on_gpu_ ? 2 * plan.threads : slow_tiles ? 3 : 8;
    return std::min(wanted, ceil_div(job_.rows(), plan.panel_rows) * ceil_div(job_.partners(), plan.panel_rows));
  }

  [[nodiscard]] Plan draft(Index panel_rows, Residency residency, int threads) const {
    Plan plan = base_;
    plan.threads = threads;
    plan.panel_rows = panel_rows;
    if (on_gpu_) plan.gpu = gpu::make_choices(job_, plan);
    plan.panel_slots = panels(plan);
    if (residency != Residency::everything) {
      plan.panel_slots = std::min<Index>(plan.panel_slots, residency == Residency::least ? 2 : 4);
    }
    plan.tile_buffers = std::min<Index>(best_tile_buffers(plan), residency == Residency::least ? 1 : 2);
    if (job_.in_bands()) plan.band_buffers = std::min<Index>(2, ceil_div(job_.rows(), panel_rows));
    if (job_.list_size() > 0) {
      plan.list_rows = residency == Residency::everything ? job_.rows() : std::min(panel_rows, job_.rows());
    }
    if (job_.delivery == Delivery::edges) plan.edge_capacity = most_edges_of_a_row();
    return plan;
  }

  [[nodiscard]] Index most_edges_of_a_row() const {
    return PairSearch::needed_by(job_) ? job_.partners() : job_.list_size();
  }

  /// Fills in the plan's bytes.
  void measure(Plan& plan) const {
    plan.backend_bytes = on_gpu_ ? gpu::backend_bytes(job_, plan) : cpu::backend_bytes(job_, plan);
    plan.executor_bytes = executor_bytes(job_, plan);
    plan.gpu_bytes = on_gpu_ ? job_.reserved_gpu_bytes + plan.backend_bytes + plan.supplier_gpu_bytes : 0;
    plan.host_bytes =
        job_.reserved_host_bytes + plan.supplier_host_bytes + plan.executor_bytes + (on_gpu_ ? 0 : plan.backend_bytes);
    plan.host_bytes +=
        plan.threads * std::max(job_.left->info().read_buffer_bytes, job_.right->info().read_buffer_bytes);
    if (on_gpu_ && plan.pinned_bytes == 0) {
      const Index buffers = ring_buffers_per_thread * plan.threads;
      const Index room = std::min(usable_host_ / 4, usable_host_ - plan.host_bytes);
      plan.pinned_bytes = buffers * power_of_two_within(room / buffers, least_ring_buffer, best_ring_buffer);
    }
    plan.host_bytes += plan.pinned_bytes;
    plan.spare_host_bytes = limits_.host_bytes - plan.host_bytes;
  }

  bool fits(Plan& plan) const {
    measure(plan);
    return plan.host_bytes <= usable_host_ && plan.gpu_bytes <= limits_.gpu_bytes &&
           plan.panel_slots * plan.panel_rows <= most_dense_rows(job_, plan.device);
  }

  /// Raises one of the plan's counts in steps, as far towards `wanted` as fits in a share of what is left.
  void grow(Plan& plan, Index Plan::*count, Index wanted, Index step = 1, double share = 1) const {
    const auto spare = [share](Index left) { return static_cast<Index>(static_cast<double>(left) * (1 - share)); };
    const Index spare_host = spare(usable_host_ - plan.host_bytes);
    const Index spare_gpu = spare(limits_.gpu_bytes - plan.gpu_bytes);
    const Index start = plan.*count;
    Index good = 0;
    Index bad = ceil_div(wanted - start, step) + 1;
    for (Index steps = bad - 1; steps > good; steps = (good + bad) / 2) {
      Plan trial = plan;
      trial.*count = std::min(wanted, start + steps * step);
      if (fits(trial) && usable_host_ - trial.host_bytes >= spare_host &&
          limits_.gpu_bytes - trial.gpu_bytes >= spare_gpu) {
        plan = trial;
        good = steps;
      } else {
        bad = steps;
      }
    }
  }

  [[nodiscard]] Plan grown(Plan plan) const {
    if (job_.delivery == Delivery::edges) {
      const Index all =
          std::max(job_.rows() * job_.list_size(), std::min(plan.panel_rows, job_.rows()) * most_edges_of_a_row());
      // A search that overflows its batch is repeated, but finished lists are merely read in more batches.
      const Index enough = PairSearch::needed_by(job_) ? 16 * mib : on_gpu_ ? 4 * mib : mib / 2;
      grow(plan, &Plan::edge_capacity, std::max(plan.edge_capacity, std::min(all, enough)), 1, 0.5);
    }
    // Along the diagonal a panel has few tiles, which take less time than the round trips that end a search.
    if (on_gpu_ && job_.selection.within && PairSearch::needed_by(job_)) grow(plan, &Plan::search_panels, 32);
    if (job_.list_size() > 0) grow(plan, &Plan::list_rows, job_.rows(), plan.panel_rows);
    grow(plan, &Plan::tile_buffers, best_tile_buffers(plan));
    grow(plan, &Plan::panel_slots, panels(plan));
    if (job_.delivery == Delivery::bands && job_.symmetric && keeping_tiles_pays(job_, plan.device, plan.threads)) {
      grow(plan, &Plan::band_buffers, ceil_div(job_.rows(), plan.panel_rows));
    }
    return plan;
  }

  [[noreturn]] void refuse() const {
    const bool host = least_.host_bytes > limits_.host_bytes;
    const Index needed = host ? least_.host_bytes : least_.gpu_bytes;
    throw OutOfMemory(
        fmt::format("{}: {} of {} memory is too little for this job; the least that would do is {}",
                    job_.left->info().name, format_bytes(host ? limits_.host_bytes : limits_.gpu_bytes),
                    host ? "host" : "GPU", mention(host ? "host_memory" : "gpu_memory", format_budget(needed))),
        needed);
  }

  const Job& job_;
  const Limits& limits_;
  bool on_gpu_;
  Index longest_;
  Index usable_host_ = limits_.host_bytes;
  Plan base_;
  Plan least_;
};

}  // namespace

Plan make_plan(const Job& job, Device device, const Limits& limits) { return Planner(job, device, limits).best(); }

}  // namespace corr
