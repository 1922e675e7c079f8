#include "source/sparse_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <corr/error.hpp>
#include <cstring>
#include <limits>
#include <utility>

#include "core/machine.hpp"
#include "source/memory_source.hpp"

namespace corr {
namespace {

/// Calls `function` with the array as a pointer to its own type.
template <class Function>
void with_values(const SparseInput::Array& array, Function&& function) {
  using enum ElementType;
  // clang-format off
  switch (array.type) {
    case f32: return function(static_cast<const float*>(array.data));
    case f64: return function(static_cast<const double*>(array.data));
    case i8: return function(static_cast<const std::int8_t*>(array.data));
    case i16: return function(static_cast<const std::int16_t*>(array.data));
    case i32: return function(static_cast<const std::int32_t*>(array.data));
    case i64: return function(static_cast<const std::int64_t*>(array.data));
    case boolean:
    case u8: return function(static_cast<const std::uint8_t*>(array.data));
    case u16: return function(static_cast<const std::uint16_t*>(array.data));
    case u32: return function(static_cast<const std::uint32_t*>(array.data));
    case u64: return function(static_cast<const std::uint64_t*>(array.data));
    default: throw UsageError("a sparse matrix cannot hold 16-bit floats; convert it to float32");
  }
  // clang-format on
}

/// What one pass over some lines finds.
struct EntrySurvey {
  bool ascending = true;
  bool fits_float = true;
  bool finite = true;
  /// For a column-major matrix.
  std::vector<std::uint32_t> entries_in_row{};

  template <class T>
  void add_values(const T* values, Index count) {
    int rounded = 0;
    int not_finite = 0;
    for (Index i = 0; i < count; ++i) {
      if constexpr (std::is_floating_point_v<T>) not_finite |= !(std::abs(values[i]) <= std::numeric_limits<T>::max());
      if constexpr (sizeof(T) > 2 && !std::is_same_v<T, float>) {
        const auto value = static_cast<double>(values[i]);
        rounded |= static_cast<float>(value) < value || static_cast<float>(value) > value;
      }
    }
    fits_float &= rounded == 0;
    finite &= not_finite == 0;
  }

  /// False if an index is out of range.
  template <class T>
  bool add_indices(const T* indices, Index count, Index length) {
    int disorder = 0;
    for (Index i = 1; i < count; ++i) disorder |= indices[i] <= indices[i - 1];
    ascending &= disorder == 0;
    const auto inside = [length](Index index) { return index >= 0 && index < length; };
    if (disorder != 0 ? !std::all_of(indices, indices + count, inside)
                      : count > 0 && !(inside(indices[0]) && inside(indices[count - 1]))) {
      return false;
    }
    if (entries_in_row.empty()) return true;
    for (Index i = 0; i < count; ++i) ++entries_in_row[indices[i]];
    return true;
  }
};

/// Collects entries, and hands them on whenever a few pages of them are there.
class EntryBatch {
 public:
  explicit EntryBatch(const EntryConsumer& consume) : consume_(consume) {}

  /// Room for at least one of `wanted` entries, which the caller must fill.
  std::span<SparseEntry> take(Index wanted) {
    if (used_ == std::ssize(entries_)) flush();
    const Index count = std::min(wanted, std::ssize(entries_) - used_);
    return std::span(entries_).subspan(std::exchange(used_, used_ + count), count);
  }
  void flush() {
    if (used_ > 0) consume_(std::span(entries_).first(std::exchange(used_, 0)));
  }

 private:
  const EntryConsumer& consume_;
  std::array<SparseEntry, 1024> entries_;
  Index used_ = 0;
};

SparseMatrix copy_of(const SparseInput& matrix, Precision type) {
  SparseMatrix copy{matrix.rows, matrix.columns, matrix.column_major, type};
  for (Index line = 0; line <= line_count(matrix); ++line) copy.starts.push_back(line_start(matrix, line));
  const Index entries = copy.starts.back();
  copy.allocate(entries);
  with_indices(matrix.indices, [&](const auto* indices) { std::copy_n(indices, entries, copy.indices.data()); });
  with_values(matrix.values, [&](const auto* values) {
    with_type(type, [&]<class T>(T) { std::copy_n(values, entries, copy.values_as<T>()); });
  });
  return copy;
}

class SparseSource : public Source {
 public:
  /// `matrix` is a view of `owned`, if that is given.
  SparseSource(const SparseInput& matrix, std::optional<SparseMatrix> owned, SourceInfo info, ThreadPool& pool)
      : matrix_(matrix), owned_(std::move(owned)), info_(std::move(info)) {
    info_.rows = matrix.rows;
    info_.columns = matrix.columns;
    info_.column_major = matrix.column_major;
    check_line_starts(matrix_, info_.name);
    if (!survey(pool)) {
      if (!owned_) owned_ = copy_of(matrix_, info_.type);
      owned_->sort_lines(pool);
      matrix_ = owned_->view();
      // Only sums of repeated entries can have changed what the survey found.
      if (owned_->starts.back() != entries_before_.back()) survey(pool);
    }
    info_.held_bytes += std::ssize(entries_before_) * Index{sizeof(Index)} + (owned_ ? owned_->bytes() : 0);
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }

  [[nodiscard]] Encoding encoding() const override {
    return SparseEncoding{.entries_before = entries_before_,
                          .type = info_.type == Precision::f32 ? ElementType::f32 : ElementType::f64,
                          .may_have_gaps = !finite_};
  }

  void read(Range rows, Range columns, void* out, Index stride) const override {
    if (rows.empty() || columns.empty()) return;
    with_type(info_.type, [&]<class T>(T) {
      const MatrixView<T> piece{static_cast<T*>(out), rows.size(), columns.size(), stride};
      for (Index row = 0; row < piece.rows; ++row) std::memset(piece.row(row), 0, piece.columns * sizeof(T));
      read_entries(rows, columns, [&](std::span<const SparseEntry> entries) {
        for (const SparseEntry& entry : entries) {
          piece.row(entry.row - rows.begin)[entry.column - columns.begin] = static_cast<T>(entry.value);
        }
      });
    });
  }

  void read_entries(Range rows, Range columns, const EntryConsumer& consume) const override {
    const Range lines = matrix_.column_major ? columns : rows;
    const Range places = matrix_.column_major ? rows : columns;
    EntryBatch batch(consume);
    for (Index line = lines.begin; line < lines.end; ++line) {
      for (Range entries = entries_within(line, places); !entries.empty();) {
        const std::span<SparseEntry> room = batch.take(entries.size());
        fill(room, static_cast<std::int32_t>(line), entries.begin);
        entries.begin += std::ssize(room);
      }
    }
    batch.flush();
  }

 private:
  [[nodiscard]] Range entries_of(Index line) const {
    return {line_start(matrix_, line), line_start(matrix_, line + 1)};
  }

  [[nodiscard]] Range entries_within(Index line, Range places) const {
    Range entries = entries_of(line);
    with_indices(matrix_.indices, [&](const auto* indices) {
      const auto first_from = [&](Index place) {
        return std::lower_bound(indices + entries.begin, indices + entries.end, place) - indices;
      };
      if (places.begin > 0) entries.begin = first_from(places.begin);
      entries.end = std::min(entries.end, entries.begin + places.size());
      if (places.end < line_length(matrix_)) entries.end = first_from(places.end);
    });
    return entries;
  }

  void fill(std::span<SparseEntry> out, std::int32_t line, Index first) const {
    with_indices(matrix_.indices, [&](const auto* indices) {
      with_values(matrix_.values, [&](const auto* values) {
        const bool column_major = matrix_.column_major;
        for (std::size_t i = 0; i < out.size(); ++i) {
          const auto place = static_cast<std::int32_t>(indices[first + i]);
          out[i] = {column_major ? place : line, column_major ? line : place, static_cast<double>(values[first + i])};
        }
      });
    });
  }

  void survey_line(Index line, EntrySurvey& found) const {
    const Range entries = entries_of(line);
    with_values(matrix_.values, [&](const auto* values) { found.add_values(values + entries.begin, entries.size()); });
    const bool inside = with_indices(matrix_.indices, [&](const auto* indices) {
      return found.add_indices(indices + entries.begin, entries.size(), line_length(matrix_));
    });
    if (inside) return;
    throw InputError(fmt::format("{}: {} has an entry whose index is outside its {}; make it again", info_.name,
                                 matrix_.column_major ? "observation " + describe_observation(info_, line)
                                                      : "variable " + describe_variable(info_, line),
                                 counted(line_length(matrix_), matrix_.column_major ? "variable" : "observation")));
  }

  /// Checks the indices and sets all that follows from the entries. False if a line needs sorting.
  bool survey(ThreadPool& pool) {
    constexpr Index entries_per_task = 1 << 18;
    const Range lines{0, line_count(matrix_)};
    const Index entries = line_start(matrix_, lines.end);
    const Index lines_per_task = std::max<Index>(lines.size() / (entries / entries_per_task + 1), 1);
    // Each worker that counts by row needs a number for every row, which must stay small beside the entries.
    const Index at_once = matrix_.column_major ? entries / (4 * matrix_.rows + 1) + 1 : pool.workers();
    std::vector<EntrySurvey> found(std::min<Index>(at_once, pool.workers()));
    std::atomic<Index> next_task = 0;
    pool.for_each(std::ssize(found), [&](Index share, int) {
      EntrySurvey own{.entries_in_row = std::vector<std::uint32_t>(matrix_.column_major ? matrix_.rows : 0)};
      for (Index task = next_task++; task < lines.pieces(lines_per_task); task = next_task++) {
        const Range some = lines.piece(task, lines_per_task);
        for (Index line = some.begin; line < some.end; ++line) survey_line(line, own);
      }
      found[share] = std::move(own);
    });

    count_entries(found);
    const auto everywhere = [&](bool EntrySurvey::*holds) {
      return std::all_of(found.begin(), found.end(), [&](const EntrySurvey& part) { return part.*holds; });
    };
    info_.type = everywhere(&EntrySurvey::fits_float) ? Precision::f32 : Precision::f64;
    finite_ = everywhere(&EntrySurvey::finite);
    return everywhere(&EntrySurvey::ascending);
  }

  void count_entries(const std::vector<EntrySurvey>& found) {
    entries_before_.assign(matrix_.rows + 1, 0);
    for (Index row = 0; row < matrix_.rows; ++row) {
      Index count = matrix_.column_major ? 0 : entries_of(row).size();
      for (const EntrySurvey& part : found) count += matrix_.column_major ? part.entries_in_row[row] : 0;
      entries_before_[row + 1] = entries_before_[row] + count;
    }
  }

  SparseInput matrix_;
  std::optional<SparseMatrix> owned_;
  SourceInfo info_;
  std::vector<Index> entries_before_;
  bool finite_ = true;
};

void check_sparse_arrays(const SparseInput& matrix, const std::string& name) {
  constexpr Index most = std::numeric_limits<std::int32_t>::max();
  if (std::min({matrix.rows, matrix.columns, matrix.entries}) < 0 || std::max(matrix.rows, matrix.columns) > most) {
    throw InputError(fmt::format("{} is {} x {} with {} entries; a sparse matrix may have from 0 to {} of each axis",
                                 name, matrix.rows, matrix.columns, matrix.entries, most));
  }
  for (const SparseInput::Array* array : {&matrix.starts, &matrix.indices, &matrix.values}) {
    if (array->data == nullptr && (array == &matrix.starts || matrix.entries > 0)) {
      throw UsageError(fmt::format("{} has a shape but no data", name));
    }
    if (reinterpret_cast<std::uintptr_t>(array->data) % bytes_of(array->type) != 0) {
      throw UsageError(fmt::format("{} has an array that is not aligned; copy it", name));
    }
    if (array != &matrix.values && array->type != ElementType::i32 && array->type != ElementType::i64) {
      throw UsageError(fmt::format("{} needs indices and line starts of int32 or int64", name));
    }
  }
}

}  // namespace

std::unique_ptr<Source> make_sparse_source(SparseMatrix matrix, SourceInfo info, ThreadPool& pool) {
  const SparseInput view = matrix.view();
  return std::make_unique<SparseSource>(view, std::move(matrix), std::move(info), pool);
}

std::shared_ptr<const Source> named_sparse(const SparseInput& matrix, std::string name,
                                           std::vector<std::string> variables, std::vector<std::string> observations,
                                           int threads) {
  check_sparse_arrays(matrix, name);
  const auto fits = [](const auto& names, Index count) { return names.empty() || std::ssize(names) == count; };
  if (!fits(variables, matrix.rows) || !fits(observations, matrix.columns)) {
    throw UsageError(fmt::format("{} is {} x {}, but has names for {} x {}", name, matrix.rows, matrix.columns,
                                 variables.size(), observations.size()));
  }
  constexpr Index entries_worth_a_thread = 1 << 20;
  const Index useful =
      std::min<Index>(threads > 0 ? threads : available_threads(), matrix.entries / entries_worth_a_thread);
  ThreadPool pool(useful > 1 ? static_cast<int>(useful) : 0);
  SourceInfo info{.name = std::move(name),
                  .float64_array = matrix.values.type == ElementType::f64,
                  .variable_names = std::move(variables),
                  .observation_names = std::move(observations),
                  .stored_as = "sparse",
                  .variables_are_cells = matrix.variables_are_cells};
  return std::make_shared<SparseSource>(matrix, std::nullopt, std::move(info), pool);
}

}  // namespace corr
