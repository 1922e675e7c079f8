#pragma once

#include <chrono>
#include <cpp11/function.hpp>
#include <exception>
#include <optional>

#include "engine.hpp"
#include "matrices.hpp"
#include "options.hpp"
#include "tables.hpp"

namespace corr::r {

/// One request, as R/job.R describes it, and what comes of it. The library calls back only on R's own thread.
class Call {
 public:
  explicit Call(SEXP job) : job_(job) {}

  /// Adds the result to `outcome`, and returns the report.
  Report run(SharedEngine& shared, Elements& outcome) {
    set_options(resources_, element(job_, "resources"), {});
    set_options(request_, element(job_, "options"), resources_);
    request_.options.progress = [this](double share_done) { return may_continue(share_done); };
    request_.listener.spelling = spell_as_argument;
    request_.listener.warning = [this](const std::string& warning) { warnings_.push_back(warning); };
    if (is_true(job_, "keeps")) keep_result();

    Report report;
    try {
      report = shared.use(resources_, [&](Engine& engine) {
        return is_true(job_, "dry_run") ? report_of(engine.plan(request_)) : engine.run(request_);
      });
    } catch (const Error&) {
      if (!jump_) throw;
    }
    if (jump_) std::rethrow_exception(jump_);
    if (axes_ != R_NilValue) outcome = result(report);
    return report;
  }

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  static Report report_of(const RunPlan& plan) {
    Report report;
    report.device = plan.device;
    report.math = plan.math;
    report.rows = plan.rows;
    report.columns = plan.observations;
    report.plan = plan;
    return report;
  }

  [[nodiscard]] bool summarizes() const { return request_.selection && !request_.selection->summary.empty(); }

  void keep_result() {
    InMemory& memory = request_.memory;
    if (request_.selection) {
      if (is_true(job_, "tests")) throw UsageError("cor_test() gives matrices; edges() and top_k() list n and p too");
      if (summarizes()) {
        memory.summary = &summary_;
      } else {
        memory.edges = &edges_;
      }
      request_.listener.starting = [this](const ResultInfo& result) { note(result); };
      return;
    }
    // In the request, `upper` describes the files.
    const bool upper = request_.upper;
    request_.upper &= !request_.files.counts.empty() || !request_.files.p_values.empty();
    memory.counts = memory.p_values = is_true(job_, "tests");
    memory.matrices = [this, upper](const ResultInfo& result) {
      note(result);
      matrices_.emplace(result, upper, request_.memory.counts);
      matrices_->set_attributes(cpp11::function(element(job_, "attributes"))(axes_, upper));
      return matrices_->outputs();
    };
  }

  void note(const ResultInfo& result) {
    fields_ = result.fields;
    const bool symmetric = &result.rows == &result.columns;
    const cpp11::sexp rows = describe_axis(result.rows);
    axes_ = to_list({{"rows", rows},
                     {"columns", symmetric ? rows : describe_axis(result.columns)},
                     {"symmetric", cpp11::as_sexp(symmetric)},
                     {"members", to_number(static_cast<double>(result.members))}});
  }

  Elements result(const Report& report) {
    Elements parts = matrices_      ? matrices_->finish(report, is_true(job_, "unit_diagonal"))
                     : summarizes() ? Elements{{"summary", summary_table(summary_, request_.selection->summary)}}
                                    : Elements{{"edges", edge_table(edges_, fields_)}};
    parts.emplace_back("axes", axes_);
    return parts;
  }

  /// R leaves a call by a long jump, as on Ctrl-C. That has to wait until the library's threads have stopped.
  bool may_continue(double share_done) {
    // A shorter call is over before anybody wonders how far it is.
    constexpr std::chrono::seconds long_call{1};
    if (jump_) return false;
    try {
      cpp11::check_user_interrupt();
      if (std::chrono::steady_clock::now() - start_ > long_call) cpp11::function(element(job_, "progress"))(share_done);
    } catch (const cpp11::unwind_exception&) {
      jump_ = std::current_exception();
    }
    return !jump_;
  }

  SEXP job_;
  Resources resources_;
  Request request_;
  std::vector<std::string> warnings_;
  std::exception_ptr jump_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();

  cpp11::sexp axes_;
  std::vector<EdgeField> fields_;
  std::optional<Matrices> matrices_;
  EdgeList edges_;
  Matrix<double> summary_;
};

}  // namespace corr::r
