#include "runtime/complete_cases.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cmath>
#include <numeric>

#include "core/precondition.hpp"
#include "source/subset.hpp"

namespace corr {
namespace {

void count_gaps_in(const Source& source, const Pieces::Piece& piece, std::vector<std::uint32_t>& gaps) {
  with_type(source.info().type, [&]<class T>(T) {
    Matrix<T> values(piece.rows.size(), piece.columns.size());
    source.read(piece.rows, piece.columns, values.data(), values.columns());
    for (Index i = 0; i < piece.rows.size(); ++i) {
      for (Index j = 0; j < piece.columns.size(); ++j) {
        if (!std::isfinite(values(i, j))) ++std::atomic_ref(gaps[piece.columns.begin + j]);
      }
    }
  });
}

/// Adds each observation's number of missing cells to `gaps`.
void count_gaps(const Source& source, std::vector<std::uint32_t>& gaps, ThreadPool& pool, Index host_bytes,
                Timeline& timeline) {
  constexpr Index piece_bytes = 64 * kib;
  const SourceInfo& info = source.info();
  const Pieces pieces(info, {0, info.rows}, piece_bytes);
  const auto timer = timeline.measure(Phase::read, info.rows * info.columns * bytes_of(info.type));
  pool.for_each(pieces.count(), host_bytes / (piece_bytes + info.read_buffer_bytes),
                [&](Index index, int) { count_gaps_in(source, pieces[index], gaps); });
}

Index sides_of(const Job& job) { return job.symmetric ? 1 : 2; }

}  // namespace

Index CompleteCases::most_host_bytes(const Job& job) {
  const auto buffer = [](const Source* source) {
    return is_on_gpu(*source) ? 0 : Subset::buffer_bytes(source->info());
  };
  return sides_of(job) * job.observations() * Index{sizeof(Index)} + std::max(buffer(job.left), buffer(job.right));
}

CompleteCases::CompleteCases(const Job& job, ThreadPool& pool, Index host_bytes, gpu::GpuDevice* gpu,
                             Timeline& timeline)
    : job_(job) {
  precondition(gpu != nullptr || !(is_on_gpu(*job.left) || is_on_gpu(*job.right)), "inputs in GPU memory have a GPU");
  const std::array sources{job.left, job.right};
  const Index sides = sides_of(job);
  std::vector<std::uint32_t> gaps(job.observations());
  const Index gaps_bytes = std::ssize(gaps) * Index{sizeof(std::uint32_t)};
  const MemoryCharge gaps_charge(gaps_bytes);
  // A query's rows are among its columns.
  for (int side = job.own_columns.empty() ? 0 : 1; side < sides; ++side) {
    is_on_gpu(*sources[side]) ? gpu->count_gaps(*sources[side], gaps, timeline)
                              : count_gaps(*sources[side], gaps, pool, host_bytes - gaps_bytes, timeline);
  }
  missing_cells_ = std::accumulate(gaps.begin(), gaps.end(), Index{0});
  if (missing_cells_ == 0) return;

  std::vector<Index> kept;
  for (Index column = 0; column < job.observations(); ++column) {
    if (gaps[column] == 0) kept.push_back(column);
  }
  const Index first = std::find_if(gaps.begin(), gaps.end(), [](auto count) { return count > 0; }) - gaps.begin();
  warning_ = fmt::format("{}: {} missing {} {} of {} observations complete (first dropped: {})", job.left->info().name,
                         missing_cells_, missing_cells_ == 1 ? "cell leaves" : "cells leave", kept.size(),
                         job.observations(), describe_observation(job.left->info(), first));
  for (int side = 0; side < sides; ++side) {
    subsets_[side] = is_on_gpu(*sources[side]) && !kept.empty()
                         ? gpu->keep_observations(*sources[side], kept, side, timeline)
                         : std::make_unique<Subset>(*sources[side], Picks{}, kept);
    if (const SourceInfo& info = subsets_[side]->info(); is_on_gpu(*subsets_[side])) {
      job_.reserved_gpu_bytes += info.rows * info.columns * bytes_of(info.type);
    } else {
      job_.reserved_host_bytes += info.columns * Index{sizeof(Index)};
    }
  }
  lists_of_kept_ = MemoryCharge(job_.reserved_host_bytes - job.reserved_host_bytes);
  job_.left = subsets_[0].get();
  job_.right = subsets_[sides - 1].get();
}

void CompleteCases::summarize(Report& report) const {
  report.missing_cells = missing_cells_;
  if (missing_cells_ > 0) report.warnings.insert(report.warnings.begin(), warning_);
}

}  // namespace corr
