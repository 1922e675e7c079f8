#include "source/subset.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "core/bytes.hpp"
#include "source/memory_source.hpp"

namespace corr {
namespace {

constexpr Index gathered_values = 64 * kib;
constexpr Index any_length = std::numeric_limits<Index>::max();

Index buffer_values(const SourceInfo& whole) {
  return std::min(whole.rows * whole.columns, std::max(gathered_values, whole.columns));
}

template <class T>
void keep_picked(std::vector<T>& items, const std::vector<Index>& picks) {
  if (items.empty()) return;
  std::vector<T> kept;
  kept.reserve(picks.size());
  for (const Index index : picks) kept.push_back(std::move(items[index]));
  items = std::move(kept);
}

}  // namespace

std::vector<Index> indices_of(Range range) {
  std::vector<Index> indices(range.size());
  std::iota(indices.begin(), indices.end(), range.begin);
  return indices;
}

SourceInfo info_of_subset(SourceInfo whole, const Picks& variables, const Picks& observations) {
  if (variables) {
    if (whole.variable_indices.empty()) whole.variable_indices = indices_of({0, whole.rows});
    whole.rows = std::ssize(*variables);
    keep_picked(whole.variable_names, *variables);
    keep_picked(whole.loci, *variables);
    keep_picked(whole.variable_indices, *variables);
  }
  if (observations) {
    whole.columns = std::ssize(*observations);
    keep_picked(whole.observation_names, *observations);
  }
  return whole;
}

Subset::Axis::Axis(Picks picks) : picks_(std::move(picks)) {
  if (picks_) monotonic_ = std::ranges::is_sorted(*picks_) || std::ranges::is_sorted(*picks_, std::greater{});
}

Range Subset::Axis::covered(Range own) const {
  if (!picks_) return own;
  const std::array ends{(*this)[own.begin], (*this)[own.end - 1]};
  const auto [least, most] = std::ranges::minmax(monotonic_ ? std::span<const Index>(ends)
                                                            : std::span(*picks_).subspan(own.begin, own.size()));
  return {least, most + 1};
}

Subset::Run Subset::Axis::first_run(Range own, Index span, Index step) const {
  if (!monotonic_) return {own, covered(own)};
  const auto distance = [&](Index a, Index b) { return std::abs((*this)[a] - (*this)[b]); };
  Index end = own.begin + (picks_ ? 1 : std::min(own.size(), span));
  while (end < own.end && distance(end, own.begin) < span && distance(end, end - 1) <= step) ++end;
  return {{own.begin, end}, covered({own.begin, end})};
}

void Subset::Axis::invert(Index whole_size) {
  if (!picks_) return;
  places_.assign(whole_size, -1);
  for (Index place = 0; place < std::ssize(*picks_); ++place) {
    places_[(*picks_)[place]] = static_cast<std::int32_t>(place);
  }
}

Index Subset::buffer_bytes(const SourceInfo& whole) { return buffer_values(whole) * bytes_of(whole.type); }

Subset::Subset(const Source& whole, Picks variables, Picks observations)
    : whole_(whole),
      info_(info_of_subset(whole.info(), variables, observations)),
      variables_(std::move(variables)),
      observations_(std::move(observations)),
      encoding_(whole.encoding()) {
  info_.read_buffer_bytes += buffer_bytes(whole.info());
  if (auto* dense = std::get_if<DenseEncoding>(&encoding_)) *dense = {dense->type};
  if (auto* sparse = std::get_if<SparseEncoding>(&encoding_)) keep_sparse(*sparse);
}

void Subset::keep_sparse(SparseEncoding& sparse) {
  variables_.invert(whole_.info().rows);
  observations_.invert(whole_.info().columns);
  entries_before_.push_back(0);
  for (Index row = 0; row < info_.rows; ++row) {
    const Index stored = sparse.entries_before[variables_[row] + 1] - sparse.entries_before[variables_[row]];
    entries_before_.push_back(entries_before_.back() + std::min(stored, info_.columns));
  }
  for (Index column = 0; column < info_.columns && !sparse.observation_scales.empty(); ++column) {
    scales_.push_back(sparse.observation_scales[observations_[column]]);
  }
  sparse.entries_before = entries_before_;
  sparse.observation_scales = scales_;
}

Index Subset::longest_step() const {
  constexpr Index values_per_system_call = 2 * kib;
  const SourceInfo& whole = whole_.info();
  if (whole.column_major) return any_length;
  return std::max(whole.chunk_rows, whole.on_disk ? values_per_system_call / whole.columns : 1);
}

template <class Visit>
void Subset::for_each_run(Range rows, Range columns, Visit visit) const {
  const Index room = buffer_values(whole_.info());
  // A column-major source reads fastest in tall pieces.
  constexpr Index tall = 1024;
  const Index width = info_.column_major ? room / std::min(variables_.covered(rows).size(), tall) : any_length;
  while (!columns.empty()) {
    const Run across = observations_.first_run(columns, width, any_length);
    for (Range rest = rows; !rest.empty();) {
      const Run down = variables_.first_run(rest, room / across.covered.size(), longest_step());
      visit(down, across);
      rest.begin = down.own.end;
    }
    columns.begin = across.own.end;
  }
}

template <class T, class Read>
void Subset::gather(Range rows, Range columns, bool by_columns, MatrixView<T> out, Read read) const {
  if (rows.empty() || columns.empty()) return;
  Matrix<T> buffer;
  for_each_run(rows, columns, [&](const Run& down, const Run& across) {
    const Run& lines = by_columns ? across : down;
    const Run& places = by_columns ? down : across;
    const Axis& line_axis = by_columns ? observations_ : variables_;
    const Axis& place_axis = by_columns ? variables_ : observations_;
    T* corner = &out(lines.own.begin - (by_columns ? columns : rows).begin,
                     places.own.begin - (by_columns ? rows : columns).begin);
    if (observations_.is_whole() && down.covered.size() == down.own.size()) {
      return read(down.covered, across.covered, corner, out.row_stride);
    }
    if (buffer.rows() == 0) buffer = {1, buffer_values(whole_.info())};
    read(down.covered, across.covered, buffer.data(), places.covered.size());
    for (Index i = 0; i < lines.own.size(); ++i) {
      const T* from = buffer.data() + (line_axis[lines.own.begin + i] - lines.covered.begin) * places.covered.size();
      T* to = corner + i * out.row_stride;
      for (Index j = 0; j < places.own.size(); ++j)
        to[j] = from[place_axis[places.own.begin + j] - places.covered.begin];
    }
  });
}

void Subset::read(Range rows, Range columns, void* out, Index stride) const {
  with_type(info_.type, [&]<class T>(T) {
    gather<T>(rows, columns, false, {static_cast<T*>(out), rows.size(), columns.size(), stride},
              [&](Range down, Range across, T* to, Index to_stride) { whole_.read(down, across, to, to_stride); });
  });
}

void Subset::read_lines(Range rows, Range columns, void* out, Index stride_bytes) const {
  const auto* dense = std::get_if<DenseEncoding>(&encoding_);
  if (dense == nullptr) {
    return gather_genotypes(rows, columns, {static_cast<std::uint8_t*>(out), rows.size(), stride_bytes});
  }
  const auto gather_as = [&]<class T>(T) {
    constexpr Index size = sizeof(T);
    gather<T>(
        rows, columns, info_.column_major, {.data = static_cast<T*>(out), .row_stride = stride_bytes / size},
        [&](Range down, Range across, T* to, Index stride) { whole_.read_lines(down, across, to, stride * size); });
  };
  switch (bytes_of(dense->type)) {
    case 1:
      return gather_as(std::uint8_t{});
    case 2:
      return gather_as(std::uint16_t{});
    case 4:
      return gather_as(std::uint32_t{});
    default:
      return gather_as(std::uint64_t{});
  }
}

void Subset::gather_genotypes(Range rows, Range columns, MatrixView<std::uint8_t> out) const {
  if (rows.empty() || columns.empty()) return;
  constexpr Index per_byte = 4;
  Range covered = observations_.covered(columns);
  covered.begin -= covered.begin % per_byte;
  const Index line = ceil_div(covered.size(), per_byte);
  Matrix<std::uint8_t> buffer(std::clamp<Index>(gathered_values / line, 1, variables_.covered(rows).size()), line);
  for (Range rest = rows; !rest.empty();) {
    const Run down = variables_.first_run(rest, buffer.rows(), longest_step());
    whole_.read_lines(down.covered, covered, buffer.data(), line);
    for (; rest.begin < down.own.end; ++rest.begin) {
      const std::uint8_t* from = &buffer(variables_[rest.begin] - down.covered.begin, 0);
      std::uint8_t* to = out.row(rest.begin - rows.begin);
      if (observations_.is_whole()) {
        std::memcpy(to, from, line);
        continue;
      }
      std::memset(to, 0, ceil_div(columns.size(), per_byte));
      for (Index j = 0; j < columns.size(); ++j) {
        const Index place = observations_[columns.begin + j] - covered.begin;
        to[j / per_byte] |= (from[place / per_byte] >> 2 * (place % per_byte) & 3) << 2 * (j % per_byte);
      }
    }
  }
}

void Subset::read_entries(Range rows, Range columns, const EntryConsumer& consume) const {
  if (columns.empty()) return;
  std::array<SparseEntry, 1024> kept{};
  std::size_t count = 0;
  const EntryConsumer keep = [&](std::span<const SparseEntry> entries) {
    for (const SparseEntry& entry : entries) {
      const SparseEntry placed{variables_.place_of(entry.row), observations_.place_of(entry.column), entry.value};
      kept[count] = placed;
      count += placed.row >= 0 && columns.contains(placed.column) ? 1 : 0;
      if (count == kept.size()) consume({kept.data(), std::exchange(count, 0)});
    }
  };
  // A source that lies by observations reads only those that were picked, in runs.
  const Index step = info_.column_major ? std::max<Index>(info_.chunk_columns, 1) : any_length;
  for (Range later = columns; !later.empty();) {
    const bool singly = step == 1 && !observations_.is_monotonic();
    const Run across = observations_.first_run(singly ? later.piece(0, 1) : later, any_length, step);
    for (Range rest = rows; !rest.empty();) {
      const Run down = variables_.first_run(rest, any_length, longest_step());
      whole_.read_entries(down.covered, across.covered, keep);
      rest.begin = down.own.end;
    }
    later.begin = across.own.end;
  }
  if (count > 0) consume({kept.data(), count});
}

}  // namespace corr
