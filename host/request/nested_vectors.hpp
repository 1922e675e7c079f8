#pragma once

#include <fmt/core.h>

#include <corr/error.hpp>
#include <cstring>
#include <vector>

#include "core/copy.hpp"
#include "model/sinks.hpp"
#include "source/source.hpp"

// Vectors of vectors, read and filled where they lie.
namespace corr {

template <class T>
class NestedSource : public Source {
 public:
  explicit NestedSource(const std::vector<std::vector<T>>& rows)
      : rows_(rows),
        info_{.name = "x",
              .rows = std::ssize(rows),
              .columns = rows.empty() ? 0 : std::ssize(rows.front()),
              .type = sizeof(T) == 4 ? Precision::f32 : Precision::f64,
              .float64_array = sizeof(T) == 8} {
    for (Index i = 0; i < info_.rows; ++i) {
      if (std::ssize(rows[i]) == info_.columns) continue;
      throw InputError(fmt::format("x: row {} has {} values but row 0 has {}; mark what is missing with NaN", i,
                                   rows[i].size(), info_.columns));
    }
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }

  void read(Range rows, Range columns, void* out, Index stride) const override {
    for (Index i = 0; i < rows.size(); ++i) {
      std::memcpy(static_cast<T*>(out) + i * stride, rows_[rows.begin + i].data() + columns.begin,
                  columns.size() * sizeof(T));
    }
  }

 private:
  const std::vector<std::vector<T>>& rows_;
  SourceInfo info_;
};

template <class T>
class NestedSink : public BlockSink {
 public:
  explicit NestedSink(Index rows) : rows_(rows) {}

  /// A vector cannot skip zeroing its elements, so at least all threads share it.
  void prepare(const ParallelFor& parallel_for) override {
    constexpr Index rows_per_task = 32;
    const Range all{0, std::ssize(rows_)};
    parallel_for(all.pieces(rows_per_task), [&](Index task) {
      const Range some = all.piece(task, rows_per_task);
      for (Index i = some.begin; i < some.end; ++i) rows_[i].resize(all.size());
    });
  }

  void write(const Block& block) override {
    const auto r = std::get<MatrixView<const T>>(block.r);
    const bool large = rows_.size() > 2000;
    copy_rows<T>(
        r, [&](Index i) { return &rows_[block.rows.begin + i][block.columns.begin]; }, large);
    if (!block.mirrored) return;
    copy_transposed<T>(
        r, [&](Index j) { return &rows_[block.columns.begin + j][block.rows.begin]; }, large);
  }

  std::vector<std::vector<T>> take() { return std::move(rows_); }

 private:
  std::vector<std::vector<T>> rows_;
};

}  // namespace corr
