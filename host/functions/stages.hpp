#pragma once

#include <optional>

#include "batch/batch_run.hpp"
#include "functions/held_matrix.hpp"
#include "functions/stand_in.hpp"
#include "functions/suppliers.hpp"

namespace corr {

/// The jobs that one matrix's function takes, as function_run.hpp draws them.
class Stages {
 public:
  /// The arguments outlive it.
  Stages(Runtime& runtime, const Job& job, ThreadPool& pool, Timeline& timeline, const Heartbeat::Progress& progress);

  RunPlan plan();
  /// `run` is for the same job.
  Report run(const BatchExecution& run, const MemberSurvey::OnHost& on_host);

 private:
  [[nodiscard]] bool factors() const { return job_.function.repair || job_.function.partial; }
  [[nodiscard]] bool has_first_job() const;

  /// The statistic, to be held or surveyed.
  [[nodiscard]] Job first_job() const;
  [[nodiscard]] Job cosine_job(const Source& rows) const;
  /// The one that delivers the result.
  [[nodiscard]] Job last_job();
  [[nodiscard]] RunPlan in_users_terms(RunPlan plan) const;

  Report run_first(const BatchExecution& run, const MemberSurvey::OnHost& on_host);
  void change_held_matrix(Report& report);
  Report run_last(const Sinks& sinks);
  /// The progress of a job that takes the run from where it is to this share.
  Heartbeat::Progress up_to(double share);

  Runtime& runtime_;
  const Job& job_;
  Timeline& timeline_;
  const Heartbeat::Progress& progress_;
  double share_done_ = 0;
  Index reserved_host_bytes_;
  HeldMatrix held_;
  HeldSupplier held_rows_;
  GivenValues held_values_;
  std::optional<StatisticSupplier> computed_rows_;
  /// For the rows of the result, its columns, and a square matrix of float64.
  StandIn rows_;
  StandIn partners_;
  StandIn square_;
  std::optional<Solver> solver_;
  double shrinkage_ = 0;
  double mean_diagonal_ = 1;
};

}  // namespace corr
