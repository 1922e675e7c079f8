#include "request/prepared_inputs.hpp"

#include <fmt/core.h>

#include <corr/text.hpp>

#include "cpu/row_stages.hpp"
#include "request/arrays.hpp"
#include "request/covariate_steps.hpp"
#include "request/observation_steps.hpp"
#include "request/variable_steps.hpp"

namespace corr {

PreparedInputs::PreparedInputs(const Request& request, const std::vector<std::shared_ptr<const Source>>& opened,
                               const Means& means, PreparationLog& log) {
  const Index host_room = means.host_budget - means.opener.held_bytes();
  Surveyor surveyor(means.threads, host_room, means.timeline);
  std::vector<PreparedInput> inputs;
  inputs.reserve(2);
  for (const auto& source : opened) inputs.emplace_back(source, surveyor, means.gpu_room);

  arrange_observations(request, inputs, log);
  if (std::optional<InputSteps> unfiltered = prepare_variables(request, inputs, log)) {
    filtering_ = {*std::move(unfiltered), inputs.front().steps().variables};
  }
  const CovariateSteps covariates(request, inputs, means.opener, host_room, log);
  stages_ = covariates.stages();
  design_ = covariates.design();
  dropped_gaps_ = covariates.dropped_gaps();
  if (const NameList& query = request.preparation.query; !query.empty()) {
    std::vector<Index> rows = listed_variables("query", query, inputs.front().info());
    log.tell(fmt::format("queried {} of {}", rows.size(), counted(inputs.front().info().rows, "variable")));
    if (inputs.size() == 1) {
      inputs.push_back(inputs.front());
      own_columns_ = rows;
    }
    inputs.front().keep_variables(std::move(rows));
  }
  for (PreparedInput& input : inputs) add_side(input);
  if (stages_.basis) host_bytes_ += static_cast<Index>(stages_.basis->values().size_bytes()) * (design_ ? 2 : 1);
  if (stages_.weights) host_bytes_ += static_cast<Index>(stages_.weights->arrays().size_bytes());
  charge_ = MemoryCharge(host_bytes_);
}

void PreparedInputs::add_side(PreparedInput& input) {
  std::shared_ptr<const Source> source = input.source();
  gpu_bytes_ += input.gpu_bytes();
  if (stages_.change_values()) source = cpu::make_staged_source(source, stages_, readable_on_host);
  sides_.push_back({std::move(source), input.steps()});
}

void PreparedInputs::extend(Job& job) const {
  job.weights = stages_.weights.get();
  job.regressors = regressors();
  job.own_columns = own_columns_;
  job.reserved_gpu_bytes += gpu_bytes_;
  job.of_ranks = stages_.ranks;
  if (job.of_ranks) job.method = Method::pearson;
  // What gaps remain after filling are variables without any value, which share no observation with any other.
  if (job.missing == Missing::mean) job.missing = Missing::pairwise;
  if (dropped_gaps_) job.missing = Missing::propagate;
}

std::vector<FilledGaps> PreparedInputs::count_gaps(Report& report) const {
  report.missing_cells += dropped_gaps_.value_or(0);
  std::vector<FilledGaps> found;
  // A query's rows are among its columns.
  for (const Side& side : std::span(sides_).subspan(own_columns_.empty() ? 0 : 1)) {
    const StagedSource* staged = as_staged(*side.source);
    const Index filled = staged != nullptr ? staged->filled_cells() : 0;
    if (filled == 0) continue;
    report.missing_cells += filled;
    const SourceInfo& info = side.source->info();
    found.push_back({info.name, filled, static_cast<double>(filled) / static_cast<double>(info.rows * info.columns)});
  }
  return found;
}

std::string FilledGaps::warning() const {
  constexpr double harmless_share = 0.1;
  std::string text = fmt::format("{} has {}, filled with the variables' means", name, counted(cells, "missing cell"));
  if (share <= harmless_share) return text;
  return fmt::format("{}; that is {:.0f}% of all, and they count in n, so p-values are too small; consider {} or {}",
                     text, 100 * share, mention("max_missing"), mention("missing", "pairwise"));
}

}  // namespace corr
