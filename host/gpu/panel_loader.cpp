#include "gpu/panel_loader.hpp"

#include <fmt/core.h>

#include <atomic>
#include <corr/error.hpp>
#include <utility>

#include "gpu/encoded_layout.hpp"
#include "gpu/panel_upload.hpp"
#include "integer_moments.hpp"
#include "model/function.hpp"
#include "model/row_supplier.hpp"
#include "normalize.hpp"
#include "overlap.hpp"
#include "sort_rows.hpp"
#include "source/memory_source.hpp"
#include "weighted_moments.hpp"

namespace corr::gpu {
namespace {

Input rows_of(const Source& source, Range rows) {
  Input view = source.view().value_or(Input{});
  view.data = static_cast<const std::byte*>(view.data) + rows.begin * view.row_stride_bytes;
  view.rows = rows.size();
  return view;
}

/// What must be subtracted from the source's values for them to fit int8.
int integer_offset(const Source& source) {
  const Encoding encoding = source.encoding();
  const auto* dense = std::get_if<DenseEncoding>(&encoding);
  return dense != nullptr && dense->type == ElementType::u8 ? 128 : 0;
}

}  // namespace

kernels::Strided strided(const Input& view) {
  const Index element = bytes_of(view.type);
  return {const_cast<void*>(view.data), view.row_stride_bytes / element, view.column_stride_bytes / element};
}

Completion PanelLoader::load(const Panel& panel, const Source& source) {
  const Source& stored = before_stages(source);
  assign_slot(panel, stored);
  ThreadPool& preparer = context_.helper_of(pool_, context_.prepare_thread);
  Completion loaded;
  if (job_.supplier != nullptr) take_supplied_rows(panel);
  if (is_on_gpu(stored) || job_.supplier != nullptr) {
    preparer.spawn(loaded, 1, [=, this, &source](Index, int) { prepare(panel, source, nullptr); });
    return loaded;
  }
  const DeviceScope scope(context_.device);
  const std::shared_ptr<PanelUpload> upload =
      PanelUpload::make({stored, panel, loaded_[panel.slot], scales_of(source), context_, timeline_});
  const auto hand_over = [=, this, &source, &preparer] {
    preparer.spawn(loaded, 1, [=, this, &source](Index, int) { prepare(panel, source, upload.get()); });
  };
  const auto unfinished = std::make_shared<std::atomic<Index>>(upload->tasks());
  const auto run = [=, this, &source](Index task, int worker) {
    const DeviceScope on_worker(context_.device);
    upload->run(task, worker);
    if (--*unfinished > 0) return;
    // Of many copy threads one is hardly missed, whereas a thread that is woken must first find a free core.
    pool_.workers() >= many_copy_threads ? prepare(panel, source, upload.get(), worker) : hand_over();
  };
  upload->tasks() == 0 ? hand_over() : pool_.spawn(loaded, upload->tasks(), run);
  return loaded;
}

void PanelLoader::take_supplied_rows(const Panel& panel) {
  const auto timer = timeline_.measure(Phase::read);
  kernels::PanelView& view = loaded_[panel.slot].view;
  view.first_row = panel.rows.begin;
  with_type(job_.precision, [&]<class T>(T) {
    const MatrixView<T> rows{static_cast<T*>(const_cast<void*>(view.raw.data)), view.raw.rows, view.raw.columns};
    job_.supplier->fill(panel.rows, rows.on_gpu(), plan_);
  });
}

void PanelLoader::assign_slot(const Panel& panel, const Source& source) {
  const SourceInfo& info = source.info();
  loaded_[panel.slot].rows = panel.rows;
  Slot& slot = loaded_[panel.slot];
  slot = layout_.slots[panel.slot];
  slot.integers.offset = integer_offset(source);
  kernels::RawRows& raw = slot.view.raw;
  raw = {raw.data, info.type == Precision::f64, panel.rows.size(), info.columns, info.columns};
  if (!reads_in_place(source)) return;
  const kernels::Strided rows = strided(rows_of(source, panel.rows));
  raw.data = rows.data;
  raw.stride = rows.row_stride;
}

const double* PanelLoader::scales_of(const Source& source) {
  const int side = &source == job_.left ? 0 : 1;
  const std::span<const double> scales = observation_scales(source);
  if (scales.empty()) return nullptr;
  if (!std::exchange(scales_sent_.at(side), true)) {
    check(cudaMemcpyAsync(layout_.decoding.scales.at(side), scales.data(), scales.size_bytes(), cudaMemcpyHostToDevice,
                          context_.prepare_stream.get()),
          "upload");
  }
  return layout_.decoding.scales.at(side);
}

void PanelLoader::prepare(const Panel& panel, const Source& source, const PanelUpload* upload,
                          std::optional<int> worker) {
  const std::lock_guard lock(preparing_);
  const DeviceScope scope(context_.device);
  LoadedPanel& loaded = loaded_[panel.slot];
  const kernels::PanelView& view = loaded.view;
  const kernels::Extent extent{view.raw.rows, view.raw.columns, bytes_of(before_stages(source).info().type)};
  cudaStream_t stream = context_.prepare_stream.get();
  StreamTimer* const direct_copy = upload != nullptr ? upload->direct_copy() : nullptr;
  if (direct_copy != nullptr) direct_copy->hold_back(stream);

  StreamTimer& timer = context_.prepare_timer;
  check(cudaMemsetAsync(view.summary, 0, sizeof *view.summary, stream), "normalize");
  timer.begin(stream, Phase::normalize, static_cast<double>(extent.rows * extent.columns * extent.element_bytes));
  if (upload != nullptr) {
    upload->decode(stream);
  } else if (job_.supplier != nullptr) {
    kernels::make_links(view, adjacency_map(job_), stream);
  } else if (!reads_in_place(source)) {
    kernels::copy_matrix(strided(rows_of(before_stages(source), panel.rows)), nullptr,
                         {const_cast<void*>(view.raw.data), view.raw.stride}, extent, stream);
  }
  const StagedSource* staged = as_staged(source);
  if (staged != nullptr) stager_.stage(*staged, loaded);
  normalize(loaded, source, stream);
  timer.end(stream);

  timer.settle(&context_.clock);
  if (direct_copy != nullptr) direct_copy->settle(&context_.clock);
  if (staged != nullptr) stager_.note_filled(*staged, panel.rows);
  read_summary(loaded, source, worker);
}

void PanelLoader::normalize(const LoadedPanel& slot, const Source& source, cudaStream_t stream) const {
  const math::Moment moment = traits_of(job_.method).moment.value_or(math::Moment::pearson);
  if (slot.integers.data != nullptr) return kernels::measure_integers(slot.view, slot.integers, moment, stream);
  if (job_.weights != nullptr) {
    return kernels::normalize_weighted(slot.view, moment, weights_on_gpu(job_, layout_.scratch),
                                       job_.weights->divisor(), job_.min_overlap, stream);
  }
  if (traits_of(job_.method).sorts()) {
    check(kernels::sort_rows(slot.view, layout_.scratch.sort, stream, job_.max_outliers), "sort rows");
    stager_.keep_unweighted(source, slot.rows, slot.view);
  }
  kernels::normalize(slot.view, moment, job_.min_overlap, stream);
}

void PanelLoader::read_summary(LoadedPanel& loaded, const Source& source, std::optional<int> worker) const {
  if (worker) {
    loaded.summary = context_.ring->fetch(*worker, loaded.view.summary);
  } else {
    // On a stream of its own, since the prepare stream may already wait for the next panel's uploads.
    cudaStream_t stream = context_.summary_stream.get();
    check(cudaMemcpyAsync(&loaded.summary, loaded.view.summary, sizeof loaded.summary, cudaMemcpyDeviceToHost, stream),
          "download");
    check(cudaStreamSynchronize(stream), "download");
  }
  if (loaded.summary.gap_rows == 0) return;
  if (shares_decoded_rows(job_)) {
    throw InputError(fmt::format("{}: a value is not finite, though its source ruled that out", source.info().name));
  }
  // On the stream of its readers, so that nothing has to wait for it.
  kernels::list_gaps_first(loaded.view, context_.tile_stream.get());
  check(cudaGetLastError(), "list the rows with gaps");
}

PanelNotes PanelLoader::notes(const Panel& panel) const {
  const kernels::PanelSummary& summary = loaded_[panel.slot].summary;
  PanelNotes notes{.missing_cells = static_cast<Index>(summary.missing_cells),
                   .constant_rows = summary.constant_rows,
                   .zero_mad_rows = summary.zero_mad_rows};
  if (notes.missing_cells > 0) {
    notes.first_missing_row = panel.rows.begin + static_cast<Index>(~summary.first_missing_inverted >> 32);
    notes.first_missing_column = static_cast<std::uint32_t>(~summary.first_missing_inverted);
  }
  if (notes.constant_rows > 0) notes.first_constant_row = panel.rows.begin + ~summary.first_constant_inverted;
  return notes;
}

}  // namespace corr::gpu
