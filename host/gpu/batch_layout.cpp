#include "gpu/batch_layout.hpp"

#include "core/host_memory.hpp"
#include "gpu/layout.hpp"

namespace corr::gpu {
namespace {

using kernels::Operand;

class BatchParts {
 public:
  BatchParts(const Job& job, const BatchPlan& plan, Carver& carver)
      : job_(job), plan_(plan), carver_(carver), rows_(plan.group_size * plan.plan.panel_rows) {
    for (const Series& series : job.members->series()) {
      for (const auto& side : series.sides) value_bytes_ = std::max(value_bytes_, bytes_of(side->info().type));
    }
  }

  kernels::PanelView slot() {
    const Index values = rows_ * job_.observations();
    kernels::PanelView slot;
    if (!is_tall_panel(job_, plan_, 0) || !is_tall_panel(job_, plan_, 1)) slot.raw.data = bytes(values * value_bytes_);
    slot.stats = carver_.take<math::RowStats>(rows_);
    slot.operand.format = plan_.plan.fused                   ? Operand::Format::fp16_halves
                          : job_.precision == Precision::f64 ? Operand::Format::f64
                                                             : Operand::Format::f32;
    slot.operand.depth = member_depth(plan_, job_.observations());
    slot.operand.data = bytes(rows_ * slot.operand.row_bytes());
    if (traits_of(job_.method).ranked) {
      slot.ranks = {carver_.take<std::int32_t>(values), carver_.take<kernels::TieSpan>(values),
                    carver_.take<std::int32_t>(values), carver_.take<math::Ties>(rows_)};
    }
    slot.summary = carver_.take<kernels::PanelSummary>(1);
    return slot;
  }

  double* weights_of_slot() {
    if (!job_.members->have_weights()) return nullptr;
    return carver_.take<double>(plan_.group_size * (3 * job_.observations() + 1));
  }

  BatchLayout all_but_slots() {
    BatchLayout layout;
    if (!job_.own_columns.empty()) layout.own_columns = carver_.take<Index>(job_.rows());
    for (int side = 0; side < (job_.symmetric ? 1 : 2); ++side) {
      layout.staged.at(side) = bytes((side == 0 ? job_.rows() : job_.partners()) * plan_.staged_columns * value_bytes_);
    }
    if (traits_of(job_.method).sorts()) layout.sort = sort();
    layout.status = carver_.take<kernels::TileStatus>(1);
    const Index side = plan_.plan.panel_rows;
    const Index cells = std::min(side, job_.rows()) * std::min(side, job_.partners());
    if (job_.members->mean()) {
      layout.sums = carver_.take<double>(cells);
      layout.counts = carver_.take<std::int32_t>(cells);
      layout.mean = bytes(cells * bytes_of(job_.precision));
    } else if (writes_in_place(job_)) {
      return layout;
    }
    layout.tiles.r.data = bytes(plan_.group_size * cells * bytes_of(job_.precision));
    if (job_.counts || job_.p_values) layout.tiles.n.data = carver_.take<std::int32_t>(plan_.group_size * cells);
    if (job_.p_values) layout.tiles.p.data = carver_.take<double>(plan_.group_size * cells);
    return layout;
  }

 private:
  void* bytes(Index count) { return carver_.take<std::byte>(count); }

  kernels::SortScratch sort() {
    kernels::SortScratch sort;
    sort.rows = std::min(ceil_div(16 * mib, job_.observations()), rows_);
    sort.in_shared_memory = true;
    sort.keys[0] = bytes(sort.rows * job_.observations() * value_bytes_);
    sort.observations[0] = carver_.take<std::int32_t>(sort.rows * job_.observations());
    return sort;
  }

  const Job& job_;
  const BatchPlan& plan_;
  Carver& carver_;
  /// Of a slot.
  Index rows_;
  Index value_bytes_ = 0;
};

}  // namespace

bool is_staged(const Members& members, const Series& series, int side) {
  const Source& source = *series.sides.at(side);
  const std::optional<Windows>& windows = members.windows();
  return series.members.size() > 1 && source.info().members == 0 && !is_on_gpu(source) &&
         (!windows || windows->step < windows->length);
}

Index columns_to_stage(const Job& job, Index members) {
  Index most = 0;
  for (const Series& series : job.members->series()) {
    if (!is_staged(*job.members, series, 0) && !is_staged(*job.members, series, 1)) continue;
    const Index last = series.members.begin + std::min(members, series.members.size()) - 1;
    most = std::max(most, job.members->columns_of(last).end);
  }
  return most;
}

bool is_tall_panel(const Job& job, const BatchPlan& plan, int side) {
  const std::vector<Series>& all = job.members->series();
  const Source& source = *all.front().sides.at(side);
  if (all.size() > 1 || source.info().members == 0 || !reads_in_place(source)) return false;
  const Input view = source.view().value_or(Input{});
  return plan.plan.panel_rows >= view.rows && view.member_stride_bytes == view.rows * view.row_stride_bytes;
}

Index member_depth(const BatchPlan& plan, Index observations) {
  // The fused kernel takes whole boxes, and the others vectors of four.
  return round_up(observations, plan.plan.fused ? 64 : 4);
}

Index batch_bytes(const Job& job, const BatchPlan& plan) {
  Carver of_slot;
  Carver of_rest;
  BatchParts(job, plan, of_slot).slot();
  BatchParts(job, plan, of_slot).weights_of_slot();
  BatchParts(job, plan, of_rest).all_but_slots();
  return plan.plan.panel_slots * of_slot.used() + of_rest.used();
}

BatchLayout make_batch_layout(const Job& job, const BatchPlan& plan, void* memory) {
  Carver carver(memory);
  BatchParts parts(job, plan, carver);
  BatchLayout layout = parts.all_but_slots();
  while (std::ssize(layout.slots) < plan.plan.panel_slots) {
    layout.slots.push_back(parts.slot());
    layout.weights.push_back(parts.weights_of_slot());
  }
  return layout;
}

}  // namespace corr::gpu
