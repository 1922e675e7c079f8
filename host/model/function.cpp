#include "model/function.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <corr/error.hpp>

namespace corr {
namespace {

constexpr std::size_t most_powers = 100;

void check_power(double power, std::string_view option) {
  if (power > 0 && std::isfinite(power)) return;
  throw UsageError(fmt::format("{} must be above 0, not {}", mention(option), power));
}

void check_shrinkage(const Job& job, const Shrinkage& shrinkage) {
  if (shrinkage.amount) {
    if (*shrinkage.amount >= 0 && *shrinkage.amount <= 1) return;
    throw UsageError(
        fmt::format("{} must be ledoit-wolf or from 0 to 1, not {}", mention("shrink"), *shrinkage.amount));
  }
  const bool averages = job.members != nullptr && job.stacked == 0;
  if (job.method != Method::kendall && job.weights == nullptr && !averages) return;
  throw UsageError(fmt::format("{} has no estimate for {}; give the amount, as in {}", mention("shrink", "ledoit-wolf"),
                               averages                 ? "a mean of matrices"
                               : job.weights != nullptr ? "weights"
                                                        : "kendall",
                               mention("shrink", "0.1")));
}

void check_power_search(const Job& job) {
  const MatrixFunction& function = job.function;
  for (const double power : function.powers) check_power(power, "powers");
  if (function.powers.size() > most_powers) {
    throw UsageError(fmt::format("{} takes at most {} powers", mention("powers"), most_powers));
  }
  if (!function.soft_threshold && !function.powers.empty()) {
    throw UsageError(
        fmt::format("{} is for the search of a soft threshold; give one {}", mention("powers"), mention("power")));
  }
  if (!function.soft_threshold || !(function.power || function.tom || function.distance)) return;
  throw UsageError(fmt::format("{} comes after the search of a soft threshold, which tries {}; leave it out",
                               mention(function.power ? "power"
                                       : function.tom ? "tom"
                                                      : "distance"),
                               mention("powers")));
}

void check_values(const Job& job) {
  const MatrixFunction& function = job.function;
  const std::string_view last = last_function(function);
  const std::string option =
      mention(last.empty() || (function.distance && !has_adjacency(function)) ? "distance" : last);
  const Selection& selection = job.selection;
  if (has_adjacency(function) || function.distance) {
    if (gives_covariances(job)) {
      throw UsageError(fmt::format("{} is made from correlations, not from covariance; change {}, or add {}",
                                   function.soft_threshold ? "an adjacency" : option, mention("method"),
                                   mention("partial")));
    }
    if (job.fisher_z || std::count(selection.summary.begin(), selection.summary.end(), Summary::mean_z) > 0) {
      throw UsageError(fmt::format("Fisher's z applies to correlations, not to what {} gives", option));
    }
  }
  if (function.distance && !selection.summary.empty()) {
    throw UsageError(
        fmt::format("{} applies to a matrix or to edges, not to {}", mention("distance"), mention("summary")));
  }
  if (!changes_values(job)) return;
  const std::array<std::pair<const char*, bool>, 4> of_tests{{{"counts", job.counts},
                                                              {"p_values", job.p_values},
                                                              {"fdr", selection.fdr.has_value()},
                                                              {"max_p", selection.max_p.has_value()}}};
  for (const auto& [other, given] : of_tests) {
    if (given)
      throw UsageError(fmt::format("{} gives values without n or p; leave out {}", mention(last), mention(other)));
  }
}

/// The option of the first step that needs the variables' whole square matrix; empty if none does.
std::string_view first_on_square(const MatrixFunction& function) {
  if (function.repair) return "repair";
  if (function.shrink) return "shrink";
  if (function.partial) return "partial";
  if (function.tom) return "tom";
  return function.soft_threshold ? "soft_threshold" : "";
}

}  // namespace

void check_function(const Job& job) {
  const MatrixFunction& function = job.function;
  check_power_search(job);
  if (!has_function(job) || job.given != nullptr) return;
  if (function.power) check_power(*function.power, "power");
  if (function.shrink) check_shrinkage(job, *function.shrink);
  check_values(job);
  if (const std::string_view option = first_on_square(function); !option.empty() && !job.symmetric) {
    throw UsageError(fmt::format("{} needs every variable against every other; leave out {} and {}",
                                 option == "soft_threshold" ? "the search of a soft threshold" : mention(option),
                                 mention("with"), mention("query")));
  }
}

std::string_view last_function(const MatrixFunction& function) {
  if (function.soft_threshold) return "soft_threshold";
  if (function.tom) return "tom";
  if (function.adjacency) return "adjacency";
  if (function.power) return "power";
  if (function.partial) return "partial";
  if (function.shrink) return "shrink";
  return function.repair ? "repair" : "";
}

double power_of(const MatrixFunction& function) {
  if (function.soft_threshold || !has_adjacency(function)) return 1;
  return function.power.value_or(function.adjacency == Adjacency::signed_r ? 12 : 6);
}

std::vector<double> powers_to_try(const MatrixFunction& function) {
  if (function.powers.empty()) return {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 20};
  std::vector<double> powers = function.powers;
  std::sort(powers.begin(), powers.end());
  powers.erase(std::unique(powers.begin(), powers.end()), powers.end());
  return powers;
}

bool holds_matrix(const Job& job) {
  const bool averages = job.members != nullptr && job.stacked == 0;
  // Only on their way to the reducers do a mean's tiles pass an epilogue.
  const bool by_epilogue = job.reduces() && !job.function.tom && !surveys_matrix(job);
  return job.function.repair || job.function.partial || (averages && has_function(job) && !by_epilogue);
}

math::ValueMap adjacency_map(const Job& job) {
  using Base = math::ValueMap::Base;
  const MatrixFunction& function = job.function;
  const double shrinkage = function.shrink ? function.shrink->amount.value_or(0) : 0;
  math::ValueMap map{.kept = 1 - shrinkage, .lift = shrinkage * job.mean_diagonal, .power = power_of(function)};
  if (!has_adjacency(function)) return map;
  if (function.adjacency.value_or(Adjacency::unsigned_r) == Adjacency::unsigned_r) {
    map.base = function.tom == Tom::signed_tom ? Base::signed_magnitude : Base::magnitude;
  } else {
    map.base = function.adjacency == Adjacency::signed_r ? Base::shifted : Base::positive;
  }
  return map;
}

math::ValueMap Job::value_map() const {
  math::ValueMap map = function.tom ? math::ValueMap{} : adjacency_map(*this);
  map.fisher_z = fisher_z;
  // A selection ranks the value itself.
  map.distance = function.distance && !reduces();
  return map;
}

Job statistic_of(Job job) {
  job.function = {};
  job.fisher_z = job.counts = job.p_values = false;
  job.delivery = Delivery::blocks;
  job.selection = {};
  job.gpu_outputs.reset();
  return job;
}

}  // namespace corr
