#include "formats/hdf5/numbers.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <limits>
#include <utility>

#include "formats/reading/inflater.hpp"
#include "source/memory_source.hpp"

namespace corr::hdf5 {
namespace {

/// How a dataset is cut into the blocks that are read at once: its chunks, if it has any.
struct Blocking {
  int dimensions = 1;
  Index height = 1;
  Index width = 1;
  /// Whether corr can undo the chunks' filters itself. It then does so on all threads, which HDF5 cannot.
  bool raw_chunks = false;
  std::vector<H5Z_filter_t> filters{};
};

Blocking blocking_of(const Node& dataset, const ArrayLayout& layout) {
  constexpr Index unchunked_block_values = 64 * kib;
  const Session h5 = dataset.session();
  const Handle properties(h5, h5->H5Dget_create_plist(dataset.id()));
  const int dimensions = h5->H5Sget_simple_extent_ndims(Handle(h5, h5->H5Dget_space(dataset.id())));
  if (h5->H5Pget_layout(properties) != H5D_CHUNKED) {
    const Index width = std::min(layout.columns, unchunked_block_values);
    return {dimensions, std::min(layout.rows, unchunked_block_values / width), width};
  }
  std::array<hsize_t, 2> chunk{1, 1};
  h5.check(h5->H5Pget_chunk(properties, dimensions, chunk.data() + 2 - dimensions));
  if (chunk[0] < 1 || chunk[1] < 1 || chunk[0] > gib / chunk[1] / bytes_of(layout.type)) {
    dataset.refuse("has chunks that are empty or pass the limit of 1 GiB; save it with smaller ones");
  }
  std::vector<H5Z_filter_t> filters = dataset.filters();
  const bool known = std::all_of(filters.begin(), filters.end(), [](H5Z_filter_t filter) {
    return filter == H5Z_FILTER_DEFLATE || filter == H5Z_FILTER_SHUFFLE;
  });
  return {dimensions, static_cast<Index>(chunk[0]), static_cast<Index>(chunk[1]), known, std::move(filters)};
}

/// The shuffle filter stores the first bytes of all elements, then their second bytes, and so on.
template <Index ElementBytes>
void unshuffle(const char* __restrict shuffled, char* __restrict out, Index count) {
  for (Index i = 0; i < count; ++i) {
    for (Index byte = 0; byte < ElementBytes; ++byte) out[i * ElementBytes + byte] = shuffled[byte * count + i];
  }
}

/// One worker's buffers, and the steps that fill them with a block as it was before any filter.
class BlockReader {
 public:
  BlockReader(const Node& dataset, const ArrayLayout& layout, const Blocking& blocking)
      : dataset_(dataset), layout_(layout), blocking_(blocking), element_(bytes_of(layout.type)) {}

  /// Valid until the next call.
  Input read(Range rows, Range columns) {
    Input block;
    block.type = layout_.type;
    block.byte_swapped = layout_.byte_swapped;
    block.column_stride_bytes = element_;
    const std::array<hsize_t, 2> corner{static_cast<hsize_t>(rows.begin), static_cast<hsize_t>(columns.begin)};
    if (blocking_.raw_chunks && read_chunk(corner)) {
      block.row_stride_bytes = blocking_.width * element_;
    } else {
      read_through_library(corner, {static_cast<hsize_t>(rows.size()), static_cast<hsize_t>(columns.size())});
      block.row_stride_bytes = columns.size() * element_;
    }
    block.data = bytes_.data();
    return block;
  }

  /// Reads a whole chunk of a 1-D dataset straight into its place. False if it needs any change on the way.
  template <class T>
  bool read_in_place(Range columns, T* out) const {
    if (!blocking_.raw_chunks || !blocking_.filters.empty() || blocking_.dimensions != 1 ||
        columns.size() != blocking_.width || layout_.type != element_type_of<T>() || layout_.byte_swapped) {
      return false;
    }
    // The kernel clears a page when it is first touched, which should not happen under the library's lock.
    for (Index i = 0; i < columns.size(); i += 4 * kib / element_) out[i] = 0;
    out[columns.size() - 1] = 0;
    const auto corner = static_cast<hsize_t>(columns.begin);
    hsize_t stored = 0;
    std::uint32_t skipped_filters = 0;
    const Session h5 = dataset_.session();
    if (h5->H5Dget_chunk_storage_size(dataset_.id(), &corner, &stored) < 0 || std::cmp_not_equal(stored, chunk_bytes()))
      return false;
    h5.check(h5->H5Dread_chunk(dataset_.id(), H5P_DEFAULT, &corner, &skipped_filters, out));
    return true;
  }

 private:
  [[nodiscard]] const hsize_t* in_own_dimensions(const std::array<hsize_t, 2>& pair) const {
    return pair.data() + 2 - blocking_.dimensions;
  }
  [[nodiscard]] Index chunk_bytes() const { return blocking_.height * blocking_.width * element_; }
  [[noreturn]] void refuse() const { dataset_.refuse("has a damaged chunk; copy or save the file again"); }

  /// Never shrinks a buffer, since growing it again would fill it with zeros.
  static char* room_in(std::vector<char>& buffer, Index bytes) {
    if (std::ssize(buffer) < bytes) buffer.resize(bytes);
    return buffer.data();
  }

  void read_through_library(const std::array<hsize_t, 2>& corner, const std::array<hsize_t, 2>& lengths) {
    char* out = room_in(bytes_, static_cast<Index>(lengths[0] * lengths[1]) * element_);
    const Session h5 = dataset_.session();
    const Handle in_file(h5, h5->H5Dget_space(dataset_.id()));
    const Handle in_memory(h5, h5->H5Screate_simple(blocking_.dimensions, in_own_dimensions(lengths), nullptr));
    const Handle type(h5, h5->H5Dget_type(dataset_.id()));
    h5.check(h5->H5Sselect_hyperslab(in_file, H5S_SELECT_SET, in_own_dimensions(corner), nullptr,
                                     in_own_dimensions(lengths), nullptr));
    h5.check(h5->H5Dread(dataset_.id(), type, in_memory, in_file, H5P_DEFAULT, out));
  }

  /// False for a chunk that was never written, and so holds the dataset's fill value.
  bool read_chunk(const std::array<hsize_t, 2>& corner) {
    hsize_t stored = 0;
    std::uint32_t skipped_filters = 0;
    {
      const Session h5 = dataset_.session();
      if (h5->H5Dget_chunk_storage_size(dataset_.id(), in_own_dimensions(corner), &stored) < 0 || stored == 0)
        return false;
      if (stored > 2 * static_cast<hsize_t>(chunk_bytes()) + kib) refuse();
      size_ = static_cast<Index>(stored);
      h5.check(h5->H5Dread_chunk(dataset_.id(), H5P_DEFAULT, in_own_dimensions(corner), &skipped_filters,
                                 room_in(bytes_, size_)));
    }
    for (auto index = std::ssize(blocking_.filters) - 1; index >= 0; --index) {
      if (((skipped_filters >> index) & 1) != 0) continue;
      blocking_.filters[index] == H5Z_FILTER_DEFLATE ? undo_deflate() : undo_shuffle();
      bytes_.swap(spare_);
    }
    if (size_ != chunk_bytes()) refuse();
    return true;
  }

  void undo_deflate() {
    if (inflater_ == nullptr) inflater_ = Inflater::make(Inflater::Wrapper::zlib);
    inflater_->reset();
    // With a byte to spare, the inflater cannot stop for want of room before it has seen the stream's end.
    const std::size_t room = chunk_bytes() + 1;
    const Inflater::Step step =
        inflater_->inflate({bytes_.data(), static_cast<std::size_t>(size_)}, {room_in(spare_, room), room});
    if (step.state != Inflater::State::finished) refuse();
    size_ = static_cast<Index>(step.produced);
  }

  void undo_shuffle() {
    const auto undo = element_ == 1   ? unshuffle<1>
                      : element_ == 2 ? unshuffle<2>
                      : element_ == 4 ? unshuffle<4>
                                      : unshuffle<8>;
    undo(bytes_.data(), room_in(spare_, size_), size_ / element_);
  }

  const Node& dataset_;
  const ArrayLayout& layout_;
  const Blocking& blocking_;
  Index element_;
  std::vector<char> bytes_;
  Index size_ = 0;
  std::vector<char> spare_;
  std::unique_ptr<Inflater> inflater_;
};

/// False unless T holds every value.
template <class From, class T>
bool copy_exactly(const From* values, Index count, T* out) {
  int lost = 0;
  for (Index i = 0; i < count; ++i) {
    if constexpr (std::is_integral_v<T> && std::is_floating_point_v<From>) {
      // The cast is undefined outside T's range, and -1 then differs from the value.
      out[i] = std::abs(values[i]) < static_cast<From>(std::numeric_limits<T>::max()) ? static_cast<T>(values[i]) : -1;
      lost |= static_cast<From>(out[i]) != values[i];
    } else if constexpr (std::is_integral_v<T>) {
      out[i] = static_cast<T>(values[i]);
      lost |= out[i] != values[i];
    } else if constexpr (std::is_integral_v<From>) {
      constexpr Index exact = Index{1} << std::numeric_limits<T>::digits;
      out[i] = static_cast<T>(values[i]);
      lost |= sizeof(T) < sizeof(double) && (values[i] > exact || values[i] < -exact);
    } else {
      out[i] = static_cast<T>(values[i]);
      lost |= out[i] < values[i] || out[i] > values[i];
    }
  }
  return lost == 0;
}

template <class T>
bool store_row(const Input& block, Index row, Index count, T* out) {
  const char* const stored = static_cast<const char*>(block.data) + row * block.row_stride_bytes;
  if (!block.byte_swapped && block.type == element_type_of<T>()) {
    std::memcpy(out, stored, count * sizeof(T));
    return true;
  }
  if (!block.byte_swapped && (block.type == ElementType::i32 || block.type == ElementType::i64)) {
    return block.type == ElementType::i32 ? copy_exactly(reinterpret_cast<const std::int32_t*>(stored), count, out)
                                          : copy_exactly(reinterpret_cast<const std::int64_t*>(stored), count, out);
  }
  return with_type(float_type_for(block.type), [&]<class Float>(Float) {
    std::array<Float, 512> floats;
    const Range all{0, count};
    for (Index piece = 0; piece < all.pieces(floats.size()); ++piece) {
      const Range some = all.piece(piece, floats.size());
      convert(block, {row, row + 1}, some, floats.data(), some.size());
      if (!copy_exactly(floats.data(), some.size(), out + some.begin)) return false;
    }
    return true;
  });
}

}  // namespace

template <class T>
bool read_numbers(const Node& dataset, const ArrayLayout& layout, T* out, const Allowance& allowance,
                  ThreadPool& pool) {
  if (layout.rows == 0 || layout.columns == 0) return true;
  const Blocking blocking = blocking_of(dataset, layout);
  const Range rows{0, layout.rows};
  const Range columns{0, layout.columns};
  const Index across = columns.pieces(blocking.width);
  const Range blocks{0, rows.pieces(blocking.height) * across};
  const Index block_bytes = blocking.height * blocking.width * bytes_of(layout.type);
  // Neighbouring blocks share pages of the result, and a task should touch whole ones first.
  const Index blocks_per_task = ceil_div(2 * huge_page, block_bytes);
  allowance.require(static_cast<double>(2 * block_bytes));
  const Index at_once = allowance.has_room(static_cast<double>(2 * block_bytes * pool.workers())) ? pool.workers() : 1;

  std::atomic<bool> exact = true;
  pool.for_each(blocks.pieces(blocks_per_task), at_once, [&](Index task, int) {
    BlockReader reader(dataset, layout, blocking);
    const Range some = blocks.piece(task, blocks_per_task);
    for (Index index = some.begin; index < some.end && exact; ++index) {
      const Range down = rows.piece(index / across, blocking.height);
      const Range along = columns.piece(index % across, blocking.width);
      if (reader.read_in_place(along, out + along.begin)) continue;
      const Input block = reader.read(down, along);
      for (Index row = 0; row < down.size(); ++row) {
        if (!store_row(block, row, along.size(), out + (down.begin + row) * layout.columns + along.begin))
          exact = false;
      }
    }
  });
  return exact;
}

template bool read_numbers(const Node&, const ArrayLayout&, std::int32_t*, const Allowance&, ThreadPool&);
template bool read_numbers(const Node&, const ArrayLayout&, std::int64_t*, const Allowance&, ThreadPool&);
template bool read_numbers(const Node&, const ArrayLayout&, float*, const Allowance&, ThreadPool&);
template bool read_numbers(const Node&, const ArrayLayout&, double*, const Allowance&, ThreadPool&);

std::optional<Index> plain_offset(const Node& dataset, const ArrayLayout& layout) {
  const haddr_t offset = dataset.session()->H5Dget_offset(dataset.id());
  const bool inside = static_cast<double>(offset) + layout.bytes() <= static_cast<double>(dataset.file().size());
  return offset != HADDR_UNDEF && inside ? std::optional(static_cast<Index>(offset)) : std::nullopt;
}

}  // namespace corr::hdf5
