#pragma once

#include <corr/sinks.hpp>

#include "gpu/host_copy.hpp"
#include "math/common.hpp"

// The way into GPU memory for values that only the host has.
namespace corr {

template <class T>
void send_run(const T* from, Index count, T* start, const MatrixView<T>& out) {
  if (count > 0) gpu::copy_to_gpu(MatrixView<T>{start, 1, count, 0, out.column_stride, Memory::gpu, out.stream}, from);
}

/// Copies packed rows to those of `out` from `first_row` on.
template <class T>
void send_rows(MatrixView<const T> rows, const MatrixView<T>& out, Index first_row) {
  if (out.row_stride == out.columns * out.column_stride) {
    return send_run(rows.data, rows.rows * rows.columns, out.row(first_row), out);
  }
  for (Index i = 0; i < rows.rows; ++i) send_run(rows.row(i), rows.columns, out.row(first_row + i), out);
}

class GpuMatrixSink final : public BandSink {
 public:
  explicit GpuMatrixSink(const Outputs& out) : out_(out) {}

  void write(const Block& band) override {
    std::visit([&]<class T>(const MatrixView<T>& out) { send(std::get<MatrixView<const T>>(band.r), band.rows, out); },
               out_.r);
  }

 private:
  template <class T>
  void send(MatrixView<const T> values, Range rows, const MatrixView<T>& out) const {
    if (!out_.upper) return send_rows(values, out, rows.begin);
    const Index side = values.columns;
    for (Index i = rows.begin; i < std::min(rows.end, side - 1); ++i) {
      send_run(values.row(i - rows.begin) + i + 1, side - i - 1, &out(0, math::condensed_index(i, i + 1, side)), out);
    }
  }

  Outputs out_;
};

}  // namespace corr
