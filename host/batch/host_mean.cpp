#include "batch/host_mean.hpp"

#include <cmath>

#include "gpu/host_copy.hpp"
#include "run/memory_sink.hpp"

namespace corr {
namespace {

constexpr Index rows_per_task = 8;

Shape largest_tile(const Job& job, const BatchPlan& plan) {
  return {std::min(plan.plan.panel_rows, job.rows()), std::min(plan.plan.panel_rows, job.partners())};
}

/// For a mean that is wanted in GPU memory, but whose members the strided kernels cannot take.
template <class T>
void send_to_gpu(MatrixView<const T> tile, Index row, Index column, const Job& job, const Outputs& out) {
  const auto to = std::get<MatrixView<T>>(out.r);
  const auto send = [&](const T* from, T* start, Index count) {
    gpu::copy_to_gpu(MatrixView<T>{start, 1, count, 0, to.column_stride, Memory::gpu, to.stream}, from);
  };
  for (Index i = 0; i < tile.rows; ++i) {
    const Index first = out.upper ? std::max<Index>(row + i + 1 - column, 0) : 0;
    if (first >= tile.columns) continue;
    T* start = out.upper ? &to(0, math::condensed_index(row + i, column + first, job.rows())) : &to(row + i, column);
    send(tile.row(i) + first, start, tile.columns - first);
  }
  if (out.upper || !job.symmetric || row == column) return;
  std::vector<T> turned(tile.rows);
  for (Index j = 0; j < tile.columns; ++j) {
    for (Index i = 0; i < tile.rows; ++i) turned[i] = tile(i, j);
    send(turned.data(), &to(column + j, row), tile.rows);
  }
}

}  // namespace

HostMean::HostMean(const Job& job, const BatchPlan& plan, ThreadPool& pool)
    : job_(job), rule_(mean_rule(job)), pool_(pool) {
  const auto [rows, columns] = largest_tile(job, plan);
  sums_ = {rows, columns};
  counts_ = {rows, columns};
  values_ = {plan.group_size, rows * columns * bytes_of(job.precision)};
}

Index HostMean::bytes(const Job& job, const BatchPlan& plan) {
  const auto [rows, columns] = largest_tile(job, plan);
  return rows * columns * (Index{sizeof(double) + sizeof(std::int32_t)} + plan.group_size * bytes_of(job.precision));
}

template <class T>
MatrixView<T> HostMean::values_of(Index member) {
  return {reinterpret_cast<T*>(&values_(member - members_.begin, 0)), tile_.left.rows.size(), tile_.right.rows.size()};
}

template <class Visit>
void HostMean::for_rows(Visit visit) {
  const Range all{0, tile_.left.rows.size()};
  pool_.for_each(all.pieces(rows_per_task), [&](Index task, int) {
    const Range rows = all.piece(task, rows_per_task);
    for (Index i = rows.begin; i < rows.end; ++i) visit(i, tile_.diagonal ? i : 0);
  });
}

Index HostMean::own_column(Index row) const {
  if (job_.own_columns.empty()) return tile_.diagonal ? row : -1;
  return job_.own_columns[tile_.left.rows.begin + row] - tile_.right.rows.begin;
}

void HostMean::begin(const Tile& tile, Range members) {
  tile_ = tile;
  members_ = members;
}

void HostMean::write(Index member, const Block& block) {
  with_type(job_.precision,
            [&]<class T>(T) { place(block, Outputs(values_of<T>(member)), block.rows.begin, block.columns.begin); });
}

void HostMean::add() {
  const Index width = tile_.right.rows.size();
  with_type(job_.precision, [&]<class T>(T) {
    for_rows([&](Index i, Index first) {
      double* sums = &sums_(i, 0);
      std::int32_t* counts = &counts_(i, 0);
      if (members_.begin == 0) {
        std::fill_n(sums, width, 0);
        std::fill_n(counts, width, 0);
      }
      for (Index member = members_.begin; member < members_.end; ++member) {
        const T* values = values_of<T>(member).row(i);
        for (Index j = first; j < width; ++j) {
          if (std::isnan(values[j])) continue;
          sums[j] += rule_.term(values[j]);
          ++counts[j];
        }
      }
    });
  });
}

void HostMean::deliver(BlockSink& sink) {
  with_type(job_.precision, [&]<class T>(T) {
    const MatrixView<T> means = values_of<T>(members_.begin);
    for_rows([&](Index i, Index first) {
      const Index own = own_column(i);
      for (Index j = first; j < means.columns; ++j) means(i, j) = rule_.mean<T>(sums_(i, j), counts_(i, j), j == own);
    });
    for_rows([&](Index i, Index first) {
      for (Index j = 0; j < first; ++j) means(i, j) = means(j, i);
    });
    const Range all = tile_.left.rows;
    if (job_.gpu_outputs) return send_to_gpu<T>(means, all.begin, tile_.right.rows.begin, job_, *job_.gpu_outputs);
    constexpr Index rows_per_block = 64;
    pool_.for_each(all.pieces(rows_per_block), [&](Index index, int) {
      const Range rows = all.piece(index, rows_per_block);
      sink.write({.rows = rows,
                  .columns = tile_.right.rows,
                  .mirrored = job_.symmetric && !tile_.diagonal,
                  .r = MatrixView<const T>{means.row(rows.begin - all.begin), rows.size(), means.columns}});
    });
  });
}

}  // namespace corr
