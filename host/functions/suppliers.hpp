#pragma once

#include "core/heartbeat.hpp"
#include "core/thread_pool.hpp"
#include "model/row_supplier.hpp"
#include "runtime/runtime.hpp"
#include "source/slice.hpp"

namespace corr {

/// Computes the rows when they are asked for, as a query of those variables, on the runtime's nested one.
class StatisticSupplier final : public RowSupplier {
 public:
  /// `waiting` is called while rows are computed, and stops that by returning false.
  StatisticSupplier(Runtime& runtime, const Job& job, Heartbeat::Progress waiting);

  [[nodiscard]] std::optional<Job> job(Device device) const override;
  void fill(Range rows, const Outputs& out, const Plan& plan) override;

  /// Of the first rows' job, which has noted the gaps and the constants among all variables.
  [[nodiscard]] const Report& first_report() const { return first_report_.value(); }

 private:
  [[nodiscard]] Slice rows_of_input(Range rows) const;

  Runtime& runtime_;
  Job statistic_;
  Heartbeat::Progress waiting_;
  std::vector<Index> variables_;
  Slice all_rows_;
  std::optional<Report> first_report_;
};

/// Copies the rows out of a symmetric matrix, of which it reads the upper triangle.
class HeldSupplier final : public RowSupplier {
 public:
  HeldSupplier(const Matrix<double>& matrix, ThreadPool& pool) : matrix_(matrix), pool_(pool) {}

  [[nodiscard]] std::optional<Job> job(Device /*device*/) const override { return std::nullopt; }
  void fill(Range rows, const Outputs& out, const Plan& plan) override;

  /// What it allocates on the way to the GPU.
  static Index buffer_bytes(const Job& job);

 private:
  template <class T>
  void copy_out(Range rows, MatrixView<T> out) const;

  const Matrix<double>& matrix_;
  ThreadPool& pool_;
};

}  // namespace corr
