#include "gpu/reducer_layout.hpp"

#include "model/reducer.hpp"
#include "model/selection.hpp"

namespace corr::gpu {
namespace {

template <class T>
kernels::Plane carve_plane(Index rows, Index stride, Carver& carver) {
  return {carver.take<T>(rows * stride), stride};
}

kernels::TileView carve_planes(const Job& job, Index rows, Index columns, Carver& carver) {
  const Index stride = round_up(columns, kernels::patch_columns);
  kernels::TileView planes;
  planes.r = job.precision == Precision::f64 ? carve_plane<double>(rows, stride, carver)
                                             : carve_plane<float>(rows, stride, carver);
  planes.n = carve_plane<std::int32_t>(rows, stride, carver);
  if (traits_of(job.method).p_values == math::PValues::in_tile) planes.p = carve_plane<double>(rows, stride, carver);
  return planes;
}

template <class T>
kernels::RunValues carve_runs(Index rows, Index columns, Carver& carver) {
  return {carve_plane<T>(rows, ceil_div(columns, kernels::patch_columns), carver),
          carve_plane<T>(ceil_div(rows, kernels::patch_rows), round_up(columns, kernels::patch_columns), carver)};
}

kernels::ListStore carve_lists(const Job& job, Index count, Carver& carver) {
  const Index capacity = kernels::ListStore::capacity_for(job.list_size(), job.partners());
  const bool wide = job.precision == Precision::f64 || traits_of(job.method).p_values == math::PValues::in_tile;
  return {.entries = wide ? static_cast<void*>(carver.take<kernels::WideListEntry>(count * capacity))
                          : carver.take<kernels::NarrowListEntry>(count * capacity),
          .wide = wide,
          .k = static_cast<int>(job.list_size()),
          .capacity = static_cast<int>(capacity),
          .sizes = carver.take<std::int32_t>(count),
          .bars = carver.take<math::Rank<double>>(count),
          .cuts = carver.take<float>(count)};
}

kernels::ScreenScratch carve_screen(Index rows, Index columns, Carver& carver) {
  using kernels::Marks;
  rows = round_up(rows, kernels::ScreenScratch::block_rows);
  columns = round_up(columns, Marks::partners);
  return {carve_plane<Marks>(columns / Marks::partners, rows, carver),
          carve_plane<Marks>(rows / Marks::partners, columns, carver), carver.take<unsigned>(2)};
}

kernels::SumStore carve_sums(const Job& job, Index rows, Index columns, Carver& carver) {
  const Index terms = std::ssize(sum_terms(job));
  kernels::SumStore sums;
  for (Index term = 0; term < std::min<Index>(terms, kernels::SumStore::terms_at_once); ++term) {
    sums.runs[term] = carve_runs<double>(rows, columns, carver);
  }
  sums.totals = carver.take<double>(job.rows() * terms);
  return sums;
}

}  // namespace

ReducerScratch carve_reducers(const Job& job, const Plan& plan, Carver& carver) {
  const Index rows = std::min(plan.panel_rows, job.rows());
  const Index columns = std::min(plan.panel_rows, job.partners());
  const Index searched = std::min(plan.search_panels * plan.panel_rows, job.rows());
  ReducerScratch scratch;
  if (job.reduces()) scratch.planes = carve_planes(job, rows, columns, carver);
  if (PairSearch::needed_by(job)) {
    scratch.pairs = {carver.take<math::KeptPair>(plan.edge_capacity), carver.take<std::int32_t>(plan.edge_capacity),
                     plan.edge_capacity, carver.take<unsigned long long>(1), carver.take<std::int32_t>(searched)};
  }
  if (TopLists::needed_by(job)) {
    scratch.lists = carve_lists(job, plan.list_rows, carver);
    scratch.maxima = carve_runs<float>(rows, columns, carver);
  }
  if (Histogram::needed_by(job)) scratch.histogram = carver.take<unsigned long long>(Histogram::size);
  if (plan.screens && job.selection.fdr) {
    scratch.magnitudes = carver.take<unsigned long long>(kernels::MagnitudeCounts::bins);
  }
  if (RowSums::needed_by(job)) scratch.sums = carve_sums(job, rows, columns, carver);
  if (job.delivery == Delivery::edges) {
    scratch.ordered = carver.take<math::KeptPair>(plan.edge_capacity);
    scratch.thin_edges = carver.take<unsigned long long>(1);
    scratch.starts = carver.take<Index>(std::max(searched, plan.list_rows) + 1);
  }
  if (plan.screens) scratch.screen = carve_screen(rows, columns, carver);
  if (job.selection.within) {
    scratch.row_places = carver.take<Index>(job.rows());
    scratch.column_places = job.symmetric ? scratch.row_places : carver.take<Index>(job.partners());
  }
  return scratch;
}

}  // namespace corr::gpu
