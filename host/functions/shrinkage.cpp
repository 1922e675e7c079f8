#include "functions/shrinkage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <corr/error.hpp>
#include <numeric>

#include "cpu/observation_squares.hpp"
#include "model/function.hpp"
#include "runtime/complete_cases.hpp"
#include "source/slice.hpp"

namespace corr {

ShrinkageSurvey::ShrinkageSurvey(const BatchExecution& run, const MemberSurvey::OnHost& on_host)
    : job_(run.job), diagonal_(run.job.rows()) {
  if (estimates_shrinkage(job_.function)) read_observations(run, on_host);
}

void ShrinkageSurvey::read_observations(const BatchExecution& run, const MemberSurvey::OnHost& on_host) {
  const auto timer = run.timeline.measure(Phase::normalize);
  const std::shared_ptr<const Source> source = on_host(borrowed(*job_.left));
  Job job = statistic_of(job_);
  job.left = job.right = source.get();
  const Index room = std::min(32 * mib, (run.runtime.host_budget() - job.reserved_host_bytes) / 2);
  run.runtime.make_room_beside(job.reserved_host_bytes + room, 0, run.timeline);
  std::optional<CompleteCases> complete;
  if (job.missing == Missing::complete) job = complete.emplace(job, run.pool, room, nullptr, run.timeline).job();

  const cpu::ObservationSquares squares = cpu::sum_observation_squares(job, run.pool, room);
  if (const PanelNotes& notes = squares.notes; notes.missing_cells > 0) {
    const SourceInfo& info = job_.left->info();
    throw InputError(fmt::format(
        "{}: variable {} lacks observation {}, and {} has no estimate with gaps; use {} or {}", info.name,
        describe_variable(info, notes.first_missing_row), describe_observation(info, notes.first_missing_column),
        mention("shrink", "ledoit-wolf"), mention("missing", "complete"), mention("shrink", "0.1")));
  }
  variables_ = squares.variables;
  observations_ = job.observations();
  const double total = std::accumulate(squares.sums.begin(), squares.sums.end(), 0.0);
  if (!std::isnormal(total)) return;
  scale_ = 1 / total / static_cast<double>(job.rows());
  for (const double sum : squares.sums) observation_squares_ += (sum / total) * (sum / total);
}

template <class T>
void ShrinkageSurvey::add(const Block& block, MatrixView<const T> values) {
  double squares = 0;
  for (Index i = 0; i < values.rows; ++i) {
    const T* row = values.row(i);
    const Index variable = block.rows.begin + i;
    if (block.columns.contains(variable)) diagonal_[variable] = row[variable - block.columns.begin];
    double of_row = 0;
#pragma omp simd reduction(+ : of_row)
    for (Index j = 0; j < values.columns; ++j) {
      const double value = row[j] * scale_;
      of_row += std::isnan(value) ? 0 : value * value;
    }
    squares += of_row;
  }
  const std::lock_guard lock(mutex_);
  matrix_squares_.add(block.mirrored ? 2 * squares : squares);
}

void ShrinkageSurvey::write(const Block& block) {
  std::visit([&](auto values) { add(block, values); }, block.r);
}

/// Ledoit and Wolf (2004): the variance of the matrix's entries, over their squared distance from the target. With F
/// the sum of the squared entries, and Q that of the observations' squared shares of a trace of 1, this is
/// (Q - F / n) / (F - 1 / p).
double ShrinkageSurvey::amount() const {
  if (const std::optional<double> given = job_.function.shrink.value_or(Shrinkage{}).amount) return *given;
  if (variables_ < 2 || scale_ == 0) return 0;
  const double squares = matrix_squares_.value();
  const double variance = observation_squares_ - squares / static_cast<double>(observations_);
  const double distance = squares - 1 / static_cast<double>(variables_);
  return distance > 0 ? std::clamp(variance / distance, 0.0, 1.0) : 0;
}

double ShrinkageSurvey::mean_diagonal() const {
  if (job_.method != Method::covariance) return 1;
  const auto count = std::count_if(diagonal_.begin(), diagonal_.end(), [](double value) { return !std::isnan(value); });
  long double mean = 0;
  for (const double value : diagonal_) mean += std::isnan(value) ? 0 : value / static_cast<double>(count);
  return static_cast<double>(mean);
}

}  // namespace corr
