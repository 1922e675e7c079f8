#include "gpu/member_loader.hpp"

#include "gpu/panel_loader.hpp"
#include "members.hpp"
#include "normalize.hpp"
#include "sort_rows.hpp"
#include "source/memory_source.hpp"
#include "source/slice.hpp"

namespace corr::gpu {
namespace {

void* address_of_row(const kernels::RawRows& raw, Index row) { return const_cast<void*>(raw.row(row).data); }

BatchNotes notes_of(const kernels::PanelSummary& summary, Range group, Index rows) {
  BatchNotes notes{.missing_cells = static_cast<Index>(summary.missing_cells),
                   .constant_rows = summary.constant_rows,
                   .zero_mad_rows = summary.zero_mad_rows};
  const auto first_gap = static_cast<Index>(~summary.first_missing_inverted >> 32);
  if (notes.missing_cells > 0) notes.first_with_gaps = group.begin + first_gap / rows;
  if (notes.constant_rows > 0) notes.first_with_constants = group.begin + ~summary.first_constant_inverted / rows;
  return notes;
}

/// The rows of a group's kernels::MemberWeights, so that the copy threads share the work of making them.
class WeightsOfGroup final : public Source {
 public:
  WeightsOfGroup(const Members& members, Range group, Index row_length)
      : members_(members),
        group_(group),
        info_{.name = "the weights", .rows = group.size(), .columns = row_length, .type = Precision::f64} {}

  [[nodiscard]] const SourceInfo& info() const override { return info_; }

  void read(Range rows, Range columns, void* out, Index stride) const override {
    for (Index i = 0; i < rows.size(); ++i) {
      const ObservationWeights weights = members_.weights_of(group_.begin + rows.begin + i);
      const std::span<const double> arrays = weights.arrays();
      double* row = static_cast<double*>(out) + i * stride;
      for (Index k = columns.begin; k < columns.end; ++k)
        *row++ = k < std::ssize(arrays) ? arrays[k] : weights.divisor();
    }
  }

 private:
  const Members& members_;
  Range group_;
  SourceInfo info_;
};

}  // namespace

LoadedMembers MemberLoader::load(Index slot, Range group, int side, Range rows) {
  const Source& first = *members_.series_of(group.begin).sides.at(side);
  const Index element = bytes_of(first.info().type);
  const Index observations = members_.columns_of(group.begin).size();
  kernels::PanelView view = layout_.slots[slot];
  view.raw = {view.raw.data, element == 8, group.size() * rows.size(), observations, observations};
  view.operand.depth = member_depth(plan_, observations);
  if (is_tall_panel(job_, plan_, side)) {
    const Input tall = first.view().value_or(Input{}).member(group.begin);
    view.raw.data = tall.data;
    view.raw.stride = tall.row_stride_bytes / element;
  } else {
    pack(view.raw, group, side, rows);
  }
  const kernels::MemberWeights weights{layout_.weights[slot], observations};
  if (weights.data != nullptr) {
    const WeightsOfGroup rows_of_weights(members_, group, weights.row_length());
    upload(layout_.weights[slot], 1, [&](Index) { return borrowed(rows_of_weights); });
  }

  check(cudaMemsetAsync(view.summary, 0, sizeof *view.summary, stream()), "normalize");
  timer_.begin(stream(), Phase::normalize, static_cast<double>(view.raw.rows * observations * element));
  if (layout_.sort.rows > 0) check(kernels::sort_rows(view, layout_.sort, stream(), job_.max_outliers), "sort rows");
  const math::Moment moment = traits_of(job_.method).moment.value();
  if (weights.data != nullptr) {
    kernels::normalize_weighted_members(view, rows.size(), moment, weights, job_.min_overlap, stream());
  } else {
    kernels::normalize(view, moment, job_.min_overlap, stream());
  }
  timer_.end(stream());
  timer_.hold_back(context_.ring->stream(0));
  const kernels::PanelSummary summary = context_.ring->fetch(0, view.summary);
  timer_.settle(&context_.clock);
  return {view, summary.gap_rows > 0, notes_of(summary, group, rows.size()), weights};
}

void MemberLoader::pack(const kernels::RawRows& raw, Range group, int side, Range rows) {
  const auto is_gathered = [&](const Series& series) {
    return is_on_gpu(*series.sides.at(side)) || is_staged(members_, series, side);
  };
  for (Range run{group.begin, group.begin}; run.begin < group.end; run.begin = run.end) {
    const bool gathered = is_gathered(members_.series_of(run.begin));
    // Small files go up together.
    do {
      run.end = std::min(members_.series_of(run.end).members.end, group.end);
    } while (!gathered && run.end < group.end && !is_gathered(members_.series_of(run.end)));
    void* to = address_of_row(raw, (run.begin - group.begin) * rows.size());
    if (gathered) {
      gather(to, run, side, rows);
    } else {
      upload(to, run.size(), [&](Index index) { return members_.source(run.begin + index, side, rows); });
    }
  }
}

void MemberLoader::gather(void* to, Range members, int side, Range rows) {
  const Series& series = members_.series_of(members.begin);
  const Source& source = *series.sides.at(side);
  const Input all = is_on_gpu(source) ? source.view().value_or(Input{}) : stage(members, side);
  const Index element = bytes_of(all.type);
  const Index member_stride = members_.windows() ? members_.windows()->step * all.column_stride_bytes
                              : all.members > 0  ? all.member_stride_bytes
                                                 : 0;
  Input first = all.stacked(1, member_stride).member(members.begin - series.members.begin);
  first.data = static_cast<const std::byte*>(first.data) + rows.begin * all.row_stride_bytes;
  kernels::gather_members(strided(first), member_stride / element, to,
                          {rows.size(), members_.columns_of(members.begin).size(), element}, members.size(), stream());
}

Input MemberLoader::stage(Range members, int side) {
  const Source& source = *members_.series_of(members.begin).sides.at(side);
  const SourceInfo& info = source.info();
  const Range wanted{members_.columns_of(members.begin).begin, members_.columns_of(members.end - 1).end};
  Staged& staged = staged_.at(side);
  if (staged.source != &source || wanted.begin < staged.columns.begin || wanted.end > staged.columns.end) {
    check(cudaStreamSynchronize(stream()), "gather the members");
    staged = {&source, {wanted.begin, std::min(wanted.begin + plan_.staged_columns, info.columns)}};
    const Slice part(borrowed(source), {0, info.rows}, staged.columns);
    upload(layout_.staged.at(side), 1, [&](Index) { return borrowed(part); });
  }
  return with_type(info.type, [&]<class T>(T) -> Input {
    const T* start = static_cast<const T*>(layout_.staged.at(side)) - staged.columns.begin;
    return MatrixView<const T>{start, info.rows, info.columns, staged.columns.size()}.on_gpu();
  });
}

void MemberLoader::upload(void* to, Index count, const SourceAt& source_at) {
  StagingRing& ring = context_.ring.value();
  const std::shared_ptr<const Source> first = source_at(0);
  const SourceInfo& info = first->info();
  const Index element = bytes_of(info.type);
  const Index row_bytes = info.columns * element;
  const Index member_bytes = info.rows * row_bytes;
  const Index task_bytes = std::min(std::max(count * member_bytes / ring.workers(), 256 * kib), ring.buffer_bytes());
  // A task is one piece of a large member, or several small members whole.
  const Pieces pieces(info, {0, info.rows}, task_bytes);
  const Index together = pieces.count() == 1 ? std::max<Index>(task_bytes / member_bytes, 1) : 1;
  const Range all{0, count};
  const Index tasks = all.pieces(together) * pieces.count();
  copy_threads_for(context_, tasks).for_each(tasks, [&](Index task, int worker) {
    const DeviceScope scope(context_.device);
    const Range some = all.piece(task / pieces.count(), together);
    const Pieces::Piece piece = pieces[task % pieces.count()];
    const Index corner = some.begin * member_bytes + piece.rows.begin * row_bytes + piece.columns.begin * element;
    const DeviceRectangle target{static_cast<std::byte*>(to) + corner, some.size() * piece.rows.size(),
                                 piece.columns.size() * element, row_bytes};
    const auto fill = [&](void* buffer) {
      const auto timer = timeline_.measure(Phase::read, target.bytes());
      for (Index index = some.begin; index < some.end; ++index) {
        source_at(index)->read(piece.rows, piece.columns,
                               static_cast<std::byte*>(buffer) + (index - some.begin) * member_bytes,
                               piece.columns.size());
      }
    };
    ring.upload(worker, target, fill, stream());
  });
}

}  // namespace corr::gpu
