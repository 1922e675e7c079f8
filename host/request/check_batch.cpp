#include "request/check_batch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/formats.hpp"

namespace corr {
namespace {

void check_windows(const Request& request) {
  const Batch& batch = request.batch;
  if (batch.step && !batch.window) throw UsageError(fmt::format("{} needs {}", mention("step"), mention("window")));
  if (!batch.window) return;
  if (*batch.window < 1 || batch.step.value_or(1) < 1) {
    throw UsageError(fmt::format("{} and {} must be at least 1", mention("window"), mention("step")));
  }
  if (request.options.min_overlap > batch.window) {
    throw UsageError(
        fmt::format("{} is longer than {}, so every pair would be NaN", mention("min_overlap"), mention("window")));
  }
  const bool regresses = is_given(request.preparation.regress) || request.preparation.detrend.value_or(0) > 0;
  if (regresses && (request.memory.p_values || !request.files.p_values.empty())) {
    throw UsageError(fmt::format("a window of residuals has no known degrees of freedom; leave out {} or {}",
                                 mention("p_values"), mention("window")));
  }
}

/// The option that asks for n or p, if any.
std::string_view needs_tests(const Request& request) {
  if (request.memory.counts || !request.files.counts.empty()) return "counts";
  if (request.memory.p_values || !request.files.p_values.empty()) return "p_values";
  if (!request.selection) return {};
  if (request.selection->fdr) return "fdr";
  if (request.selection->max_p) return "max_p";
  const auto is_test = [](EdgeField field) {
    return field == EdgeField::n || field == EdgeField::p || field == EdgeField::q;
  };
  return std::ranges::any_of(request.selection->fields, is_test) ? "fields" : "";
}

void check_mean(const Request& request) {
  if (const std::string_view option = needs_tests(request); !option.empty()) {
    throw UsageError(fmt::format("{} asks for n or p, and a mean of many matrices has neither; leave it or {} out",
                                 mention(option), mention("mean")));
  }
  if (request.batch.mean == Mean::fisher_z && request.options.method == Method::covariance) {
    throw UsageError(
        fmt::format("Fisher's z applies to correlations, not to covariance; use {}", mention("mean", "r")));
  }
}

}  // namespace

void check_stacked_outputs(const Request& request) {
  const Files& files = request.files;
  const auto refuse = [](std::string_view what) {
    throw UsageError(fmt::format("{} one matrix, and this job gives many; average them with {}, or write them to .npy",
                                 what, mention("mean")));
  };
  if (request.selection) refuse("edges and summaries are taken from");
  if (request.function.soft_threshold) refuse("a soft threshold is chosen for");
  if (!files.heatmap.empty()) refuse("a heatmap shows");
  if (!request.memory.block_sinks.empty()) refuse("a block sink takes");
  for (const std::string* path : {&files.out, &files.counts, &files.p_values}) {
    if (path->empty()) continue;
    const Format& format = output_format(*path).about;
    if (format.name != "npy") refuse(fmt::format("{}: {} holds", *path, format.description));
  }
}

void check_batch(const Request& request) {
  const Batch& batch = request.batch;
  check_windows(request);
  if (batch.mean) return check_mean(request);
  if (batch.window || !batch.more_inputs.empty()) check_stacked_outputs(request);
}

}  // namespace corr
