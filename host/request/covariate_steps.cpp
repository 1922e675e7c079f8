#include "request/covariate_steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <corr/text.hpp>

#include "core/bytes.hpp"
#include "cpu/orthonormal_basis.hpp"
#include "model/job.hpp"
#include "request/design.hpp"

namespace corr {

bool regresses(const Request& request) {
  const std::optional<Index>& degree = request.preparation.detrend;
  return is_given(request.preparation.regress) || (degree && (*degree > 0 || request.options.method == Method::cosine));
}

CovariateSteps::CovariateSteps(const Request& request, std::span<PreparedInput> sides, InputOpener& opener,
                               Index host_bytes, PreparationLog& log)
    : request_(request), sides_(sides), opener_(opener), log_(log) {
  const Preparation& preparation = request.preparation;
  if (is_given(preparation.weights)) read_weights();
  if (preparation.half_life) decay();
  // Otherwise the runtime finds the complete cases, which spares a plan the pass over the input.
  const bool needs_cases_now = !log_weights_.empty() || regresses(request) || !preparation.query.empty();
  if (request.options.missing == Missing::complete && needs_cases_now) keep_complete_cases();
  if (!log_weights_.empty()) stages_.weights = std::make_shared<ObservationWeights>(log_weights_, weights_);
  stages_.fills_gaps = request.options.missing == Missing::mean;
  if (regresses(request)) regress(host_bytes);
}

PreparedInput& CovariateSteps::named_side() const {
  const bool only_second_has_names =
      sides_.front().info().observation_names.empty() && !sides_.back().info().observation_names.empty();
  return only_second_has_names ? sides_.back() : sides_.front();
}

Covariates CovariateSteps::read_table(const Data& data, const std::string& option) const {
  const PreparedInput& side = named_side();
  const std::vector<Index> origins = side.origins();
  return read_covariates(data, option, {side.steps().opened->info(), origins}, opener_);
}

void CovariateSteps::keep_observations(const std::vector<Index>& kept) {
  for (PreparedInput& side : sides_) side.keep_observations(kept);
  for (std::vector<double>* values : {&weights_, &log_weights_}) {
    if (values->empty()) continue;
    for (std::size_t place = 0; place < kept.size(); ++place) (*values)[place] = (*values)[kept[place]];
    values->resize(kept.size());
  }
}

void CovariateSteps::read_weights() {
  Covariates table = read_table(request_.preparation.weights, "weights");
  const std::string name = table.name;
  const std::vector<Index> origins = named_side().origins();
  weights_ = weights_from(std::move(table), {named_side().steps().opened->info(), origins});
  std::vector<Index> kept = indices_of({0, std::ssize(weights_)});
  const auto dropped = static_cast<Index>(std::erase_if(kept, [&](Index k) { return weights_[k] == 0; }));
  if (kept.empty()) throw InputError(name + ": every weight is 0, which leaves no observation");
  keep_observations(kept);
  log_.tell(fmt::format("dropped {} of weight 0", counted(dropped, "observation")));
  log_.dropped.push_back({.option = "weights", .observations = dropped});

  const auto uneven = std::ranges::find_if(weights_, [](double weight) { return weight != 1; });
  if (uneven == weights_.end()) return weights_.clear();
  if (traits_of(request_.options.method).sorts()) {
    throw InputError(fmt::format("{} has the weight {}, but {} takes only weights of 0 and 1; use pearson", name,
                                 *uneven, name_of(request_.options.method)));
  }
  for (const double weight : weights_) log_weights_.push_back(std::log2(weight));
  log_.tell(fmt::format("weighted {}", counted(std::ssize(weights_), "observation")));
}

void CovariateSteps::decay() {
  const double half_life = request_.preparation.half_life.value_or(1);
  // So that no logarithm is infinite. From here on only a pair's last observation counts anyway.
  constexpr double shortest = 1e-100;
  for (Index age = sides_.front().info().columns - 1; age >= 0; --age) {
    log_weights_.push_back(static_cast<double>(-age) / std::max(half_life, shortest));
  }
  log_.tell(fmt::format("weighted with a half-life of {}", half_life));
}

void CovariateSteps::keep_complete_cases() {
  const Index before = sides_.front().info().columns;
  std::vector<Index> gaps(before);
  Index cells = 0;
  for (PreparedInput& side : sides_) {
    const std::vector<math::Tally> tallies = side.tally(math::Summand::none).observations;
    for (Index k = 0; k < before; ++k) {
      gaps[k] += tallies[k].gaps;
      cells += tallies[k].gaps;
    }
  }
  dropped_gaps_ = cells;
  if (cells == 0) return;
  std::vector<Index> kept = indices_of({0, before});
  std::erase_if(kept, [&](Index k) { return gaps[k] > 0; });
  const SourceInfo& info = sides_.front().info();
  const Index first = std::ranges::find_if(gaps, [](Index count) { return count > 0; }) - gaps.begin();
  const std::string outcome =
      fmt::format("{}: {} {} {} of {} observations complete", info.name, counted(cells, "missing cell"),
                  cells == 1 ? "leaves" : "leave", kept.size(), before);
  if (kept.empty()) {
    throw InputError(fmt::format("{}; drop variables with {}, or use {}", outcome, mention("max_missing"),
                                 mention("missing", "pairwise")));
  }
  log_.warnings.push_back(fmt::format("{} (first dropped: {})", outcome, describe_observation(info, first)));
  log_.tell(fmt::format("dropped {} with gaps", counted(before - std::ssize(kept), "observation")));
  log_.dropped.push_back({.option = "missing", .observations = before - std::ssize(kept)});
  keep_observations(kept);
}

void CovariateSteps::regress(Index host_bytes) {
  const Preparation& preparation = request_.preparation;
  Design design{{}, sides_.front().origins(), preparation.detrend.value_or(0)};
  if (is_given(preparation.regress)) {
    design.regressors = regressors_from(read_table(preparation.regress, "regress"), preparation.regress_columns);
  }
  const std::string& name = sides_.front().info().name;
  const Index observations = std::ssize(design.positions);
  const Index given = std::ssize(design.regressors);
  std::string what = is_given(preparation.regress) ? counted(given, "regressor") : "";
  if (preparation.detrend) what += fmt::format("{}a trend of degree {}", what.empty() ? "" : " and ", design.degree);
  const auto refuse_as_too_many = [&] {
    throw InputError(fmt::format("{}: {}, with the constant, would explain all of its {}; give fewer with {} or {}",
                                 name, what, counted(observations, "observation"), mention("regress_columns"),
                                 mention("detrend")));
  };
  if (design.degree >= observations - 1) refuse_as_too_many();
  // The columns are held as given, as taken, and as the basis.
  const double bytes = 3.0 * sizeof(double) * static_cast<double>(given + design.degree + 1) * observations;
  if (bytes > static_cast<double>(host_bytes)) {
    throw OutOfMemory(
        fmt::format("{}: {} would take {} of host memory, but {} is left; give fewer, or raise {}", name, what,
                    format_bytes(bytes), format_bytes(static_cast<double>(host_bytes)), mention("host_memory")),
        0);
  }

  if (request_.validate) design_ = design;
  Regressors columns = cpu::trends(design.positions, design.degree);
  std::ranges::move(design.regressors, std::back_inserter(columns));
  stages_.basis = std::make_shared<RegressionBasis>(cpu::orthonormal_basis(
      std::move(columns), observations, stages_.weights ? stages_.weights->view() : math::Weights{}));
  if (stages_.basis->rank() >= observations - 1) refuse_as_too_many();
  stages_.ranks = request_.options.method == Method::spearman;
  stages_.notes_zero_mad = request_.options.method == Method::bicor;
  log_.tell(
      fmt::format("regressed {} out{} (k = {})", what, stages_.ranks ? " of the ranks" : "", stages_.basis->rank()));
}

}  // namespace corr
