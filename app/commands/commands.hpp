#pragma once

#include <corr/request.hpp>
#include <cstdint>

namespace corr::app {

/// What the flags of the main job say. The other commands take its machine, `quiet` and the output.
struct Invocation {
  Request request;
  Resources resources;
  bool dry_run = false;
  bool quiet = false;
};

/// What `corr generate` is to make.
struct Sample {
  Shape shape;
  std::uint64_t seed = 0;
  Precision dtype = Precision::f32;
};

/// Runs the request with its messages and its progress bar. A dry run prints the plan, and has no report.
std::optional<Report> run_request(const Invocation& invocation);

void run_correlate(const Invocation& invocation);
void run_soft_threshold(Invocation invocation);
void run_generate(const Sample& sample, const Invocation& invocation);
void run_info(const Resources& resources);

}  // namespace corr::app
