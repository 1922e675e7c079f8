#include "gpu/panel_upload.hpp"

#include <fmt/core.h>

#include <atomic>
#include <corr/error.hpp>
#include <utility>

#include "decode.hpp"
#include "gpu/encoded_layout.hpp"
#include "source/memory_source.hpp"

namespace corr::gpu {
namespace {

using Route = PanelUpload::Route;

/// How many of a panel's bytes one task takes: a share for each copy thread, unless that is hardly worth a call.
Index task_bytes(Index panel_bytes, const StagingRing& ring) {
  return std::min(std::max(panel_bytes / ring.workers(), 256 * kib), ring.buffer_bytes());
}

std::byte* bytes_at(const void* start, Index offset) {
  return static_cast<std::byte*>(const_cast<void*>(start)) + offset;
}

/// For a source without an encoding: it writes rows of floats into the ring.
class ValueUpload : public PanelUpload {
 public:
  explicit ValueUpload(const Route& route)
      : route_(route),
        raw_(route.slot.view.raw),
        element_(bytes_of(route.source.info().type)),
        pieces_(route.source.info(), route.panel.rows,
                task_bytes(raw_.rows * raw_.columns * element_, *route.context.ring)) {}

  [[nodiscard]] Index tasks() const override { return pieces_.count(); }

  void run(Index task, int worker) override {
    const Pieces::Piece piece = pieces_[task];
    const DeviceRectangle to{
        bytes_at(raw_.row(piece.rows.begin - route_.panel.rows.begin).data, piece.columns.begin * element_),
        piece.rows.size(), piece.columns.size() * element_, raw_.stride * element_};
    const auto fill = [&](void* buffer) {
      const auto timer = route_.timeline.measure(Phase::read, to.bytes());
      route_.source.read(piece.rows, piece.columns, buffer, piece.columns.size());
    };
    route_.context.ring->upload(worker, to, fill, route_.context.prepare_stream.get());
  }

 private:
  Route route_;
  kernels::RawRows raw_;
  Index element_;
  Pieces pieces_;
};

/// For dense lines and genotypes. On the GPU the panel's lines lie packed, one after the other.
class LineUpload : public PanelUpload {
 public:
  explicit LineUpload(const Route& route)
      : route_(route),
        info_(route.source.info()),
        encoding_(route.source.encoding()),
        dense_(std::get_if<DenseEncoding>(&encoding_)),
        decodes_(needs_decoding(route.source)),
        whole_{bytes_at(decodes_ ? route.slot.encoded : route.slot.view.raw.data, 0),
               info_.column_major ? info_.columns : route.panel.rows.size(),
               line_bytes(encoding_, info_.column_major ? route.panel.rows.size() : info_.columns)},
        pieces_(cut()) {
    if (dense_ != nullptr && dense_->data != nullptr) copy_if_pinned();
  }

  [[nodiscard]] Index tasks() const override { return direct_copy_ != nullptr ? 0 : pieces_.count(); }
  [[nodiscard]] StreamTimer* direct_copy() const override { return direct_copy_; }

  void run(Index task, int worker) override {
    Pieces::Piece piece = pieces_[task];
    if (dense_ == nullptr) {
      piece.columns = {piece.columns.begin * genotypes_per_byte,
                       std::min(piece.columns.end * genotypes_per_byte, info_.columns)};
    }
    const Range rows{piece.rows.begin - route_.panel.rows.begin, piece.rows.end - route_.panel.rows.begin};
    const Range lines = info_.column_major ? piece.columns : rows;
    const Range places = info_.column_major ? rows : piece.columns;
    const DeviceRectangle to{
        bytes_at(whole_.start, lines.begin * whole_.row_bytes + line_bytes(encoding_, places.begin)), lines.size(),
        line_bytes(encoding_, places.size()), whole_.row_bytes};
    const auto fill = [&](void* buffer) {
      const auto timer = route_.timeline.measure(Phase::read, to.bytes());
      route_.source.read_lines(piece.rows, piece.columns, buffer, to.row_bytes);
    };
    route_.context.ring->upload(worker, to, fill, route_.context.prepare_stream.get());
  }

  void decode(cudaStream_t stream) const override {
    if (!decodes_) return;
    const kernels::EncodedLines lines{whole_.start, dense_ != nullptr ? std::optional(dense_->type) : std::nullopt,
                                      info_.column_major, whole_.row_bytes};
    const Slot& slot = route_.slot;
    slot.integers.data != nullptr
        ? kernels::decode_integers(lines, slot.view.raw.rows, slot.view.raw.columns, slot.integers, stream)
        : kernels::decode_lines(lines, slot.view.raw, stream);
  }

 private:
  /// Into whole lines where they fit. The columns of genotypes count bytes here, so that no piece starts within one.
  [[nodiscard]] Pieces cut() const {
    const Range rows = route_.panel.rows;
    const Index bytes = task_bytes(whole_.bytes(), *route_.context.ring);
    if (dense_ == nullptr) return {rows, {0, whole_.row_bytes}, bytes, {}};
    return {rows,
            {0, info_.columns},
            bytes / bytes_of(dense_->type),
            {info_.column_major ? rows.size() : 1, info_.chunk_rows, info_.chunk_columns}};
  }

  void copy_if_pinned() {
    // The GPU fetches lines that lie apart one by one, and short ones far below the speed of the bus.
    constexpr Index shortest_separate_line = 512;
    const Index stride = whole_.rows == 1 ? whole_.row_bytes : dense_->line_stride_bytes;
    if (stride < whole_.row_bytes || (stride > whole_.row_bytes && whole_.row_bytes < shortest_separate_line)) return;
    const Index row_step = info_.column_major ? bytes_of(dense_->type) : dense_->line_stride_bytes;
    const std::byte* first = bytes_at(dense_->data, route_.panel.rows.begin * row_step);
    if (whole_.bytes() == 0 || !is_pinned(first, (whole_.rows - 1) * stride + whole_.row_bytes)) return;

    DirectTransfers& uploads = route_.context.direct_uploads;
    direct_copy_ = &uploads.timer(route_.panel.slot);
    direct_copy_->begin(uploads.stream(), Phase::upload, static_cast<double>(whole_.bytes()));
    start_copy(whole_, first, stride, cudaMemcpyHostToDevice, uploads.stream());
    direct_copy_->end(uploads.stream());
  }

  Route route_;
  const SourceInfo& info_;
  Encoding encoding_;
  /// Null for genotypes.
  const DenseEncoding* dense_;
  bool decodes_;
  DeviceRectangle whole_;
  Pieces pieces_;
  StreamTimer* direct_copy_ = nullptr;
};

/// For sparse entries. Their order does not matter, so each full buffer goes to wherever the list ends by then.
template <class Entry>
class EntryUpload : public PanelUpload {
 public:
  EntryUpload(const Route& route, const SparseEncoding& encoding)
      : route_(route),
        log2p1_(encoding.log2p1),
        announced_(encoding.entries_before[route.panel.rows.end] - encoding.entries_before[route.panel.rows.begin]),
        lines_(route.source.info().column_major ? Range{0, route.source.info().columns} : route.panel.rows) {
    const Index bytes = announced_ * Index{sizeof(Entry)};
    // Lines differ in how full they are. Aiming below a buffer's size spares most tasks a second, small transfer.
    const Index tasks = ceil_div(bytes, task_bytes(bytes, *route.context.ring) / 8 * 7);
    lines_per_task_ = std::max<Index>(ceil_div(lines_.size(), std::max<Index>(tasks, 1)), 1);
  }

  [[nodiscard]] Index tasks() const override { return lines_.pieces(lines_per_task_); }

  void run(Index task, int worker) override {
    const SourceInfo& info = route_.source.info();
    const Range lines = lines_.piece(task, lines_per_task_);
    const Range rows = info.column_major ? route_.panel.rows : lines;
    const Range columns = info.column_major ? lines : Range{0, info.columns};
    StagingRing& ring = *route_.context.ring;
    const Index capacity = ring.buffer_bytes() / Index{sizeof(Entry)};
    auto* buffer = static_cast<Entry*>(ring.next_buffer(worker));
    Index held = 0;
    const auto timer = route_.timeline.measure(Phase::read, announced_ * Index{sizeof(Entry)} / tasks());
    route_.source.read_entries(rows, columns, [&](std::span<const SparseEntry> entries) {
      while (!entries.empty()) {
        if (held == capacity) {
          send(worker, std::exchange(held, 0));
          buffer = static_cast<Entry*>(ring.next_buffer(worker));
        }
        const Index taken = std::min<Index>(capacity - held, std::ssize(entries));
        pack(entries.first(taken), buffer + held);
        held += taken;
        entries = entries.subspan(taken);
      }
    });
    if (held > 0) send(worker, held);
  }

  void decode(cudaStream_t stream) const override {
    const bool narrow = std::is_same_v<Entry, kernels::NarrowEntry>;
    kernels::decode_entries({route_.slot.encoded, narrow, sent_, route_.scales, log2p1_}, route_.slot.view.raw, stream);
  }

 private:
  /// A source may be the user's own, and the kernel would write wherever an entry says.
  [[noreturn]] void refuse(std::string_view fault) const {
    throw InputError(fmt::format("{}: its source gave {}", route_.source.info().name, fault));
  }

  void pack(std::span<const SparseEntry> entries, Entry* out) const {
    const Index first_row = route_.panel.rows.begin;
    const auto rows = static_cast<std::uint64_t>(route_.panel.rows.size());
    const auto columns = static_cast<std::uint64_t>(route_.source.info().columns);
    bool outside = false;
    for (const SparseEntry& entry : entries) {
      const auto row = static_cast<std::uint64_t>(entry.row - first_row);
      const auto column = static_cast<std::uint64_t>(entry.column);
      outside |= row >= rows || column >= columns;
      *out++ = {static_cast<decltype(Entry::cell)>(row * columns + column),
                static_cast<decltype(Entry::value)>(entry.value)};
    }
    if (outside) refuse("an entry outside the piece that was asked for");
  }

  void send(int worker, Index count) {
    const Index first = sent_.fetch_add(count);
    if (first + count > announced_) refuse("more entries than it announced");
    const DeviceRectangle to{static_cast<Entry*>(route_.slot.encoded) + first, 1, count * Index{sizeof(Entry)}};
    route_.context.ring->send(worker, to, route_.context.prepare_stream.get());
  }

  Route route_;
  bool log2p1_;
  Index announced_;
  /// What the source is compressed by: the panel's variables, or all observations.
  Range lines_;
  Index lines_per_task_;
  std::atomic<Index> sent_ = 0;
};

}  // namespace

std::shared_ptr<PanelUpload> PanelUpload::make(const Route& route) {
  const Encoding encoding = route.source.encoding();
  if (std::holds_alternative<std::monostate>(encoding)) return std::make_shared<ValueUpload>(route);
  const auto* sparse = std::get_if<SparseEncoding>(&encoding);
  if (sparse == nullptr) return std::make_shared<LineUpload>(route);
  if (packs_narrow(*sparse, route.panel.rows.size() * route.source.info().columns)) {
    return std::make_shared<EntryUpload<kernels::NarrowEntry>>(route, *sparse);
  }
  return std::make_shared<EntryUpload<kernels::WideEntry>>(route, *sparse);
}

}  // namespace corr::gpu
