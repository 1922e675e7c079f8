#include "model/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <corr/error.hpp>
#include <corr/names.hpp>
#include <limits>

#include "model/function.hpp"
#include "model/selection.hpp"

namespace corr {
namespace {

/// Edges and counts carry 32-bit numbers of rows and observations; every offset is 64-bit.
constexpr Index most_along_an_axis = std::numeric_limits<std::int32_t>::max() - (1 << 16);

void check_shape(const SourceInfo& info) {
  if (info.rows < 1 || info.columns < 1) {
    throw InputError(fmt::format("{}: {} variables of {} observations leave nothing to correlate", info.name, info.rows,
                                 info.columns));
  }
  if (info.rows > most_along_an_axis || info.columns > most_along_an_axis) {
    throw InputError(fmt::format("{}: {} x {} passes the limit of {} variables or observations; split it", info.name,
                                 info.rows, info.columns, most_along_an_axis));
  }
}

Delivery delivery_of(const Selection* selection) {
  if (selection == nullptr) return Delivery::blocks;
  return selection->summary.empty() ? Delivery::edges : Delivery::summary;
}

}  // namespace

const MethodTraits& traits_of(Method method) {
  using math::Moment;
  using math::PValues;
  static constexpr std::array<MethodTraits, names_of<Method>.size()> traits{{
      {Moment::pearson, false, PValues::student},
      {Moment::pearson, true, PValues::student},
      {std::nullopt, true, PValues::in_tile},
      {Moment::bicor, false, PValues::student},
      {Moment::cosine, false, PValues::none},
      {Moment::covariance, false, PValues::none},
  }};
  return traits.at(static_cast<std::size_t>(method));
}

Index Job::list_size() const {
  if (delivery != Delivery::edges || !selection.top_k) return 0;
  return std::clamp<Index>(partners() - (symmetric || !own_columns.empty() ? 1 : 0), 1, *selection.top_k);
}

bool Job::has_own_pair(Range rows, Range columns) const {
  if (own_columns.empty()) return false;
  const std::span<const Index> own = own_columns.subspan(rows.begin, rows.size());
  return std::ranges::lower_bound(own, columns.begin) != std::ranges::lower_bound(own, columns.end);
}

Job make_job(const Source& left, const Source* right, const Options& options, const Selection* selection) {
  const bool wants_f64 = left.info().float64_array || (right != nullptr && right->info().float64_array) ||
                         options.method == Method::covariance;
  return {.left = &left,
          .right = right != nullptr ? right : &left,
          .symmetric = right == nullptr,
          .method = options.method,
          .missing = options.missing,
          .min_overlap = options.min_overlap.value_or(selection != nullptr ? 3 : 2),
          .precision = options.precision.value_or(wants_f64 ? Precision::f64 : Precision::f32),
          .fisher_z = options.fisher_z,
          .max_outliers = options.max_outliers.value_or(1),
          .device = options.device,
          .math = options.math,
          .delivery = delivery_of(selection),
          .selection = selection != nullptr ? *selection : Selection{}};
}

void check_job(const Job& job) {
  if (job.min_overlap < 1) {
    throw UsageError(fmt::format("the minimum overlap must be at least 1, not {}", job.min_overlap));
  }
  if (traits_of(job.method).p_values == math::PValues::none && (job.p_values || job.selection.fdr)) {
    throw UsageError(fmt::format("{} has no p-values; use pearson, spearman, kendall or bicor", name_of(job.method)));
  }
  const Selection& selection = job.selection;
  if (job.weights != nullptr &&
      (job.p_values || selection.fdr || selection.max_p || std::ranges::count(selection.fields, EdgeField::p) > 0)) {
    throw UsageError(fmt::format("p-values, and a false discovery rate, take only {} of 0 and 1, and no {}",
                                 mention("weights"), mention("half_life")));
  }
  if (job.fisher_z && gives_covariances(job)) {
    throw UsageError("Fisher's z applies to correlations, not to covariance");
  }
  check_function(job);
  if (job.reduces() && !job.function.soft_threshold) check_selection(job);
  if (job.delivery == Delivery::upper_bands && !job.symmetric) {
    throw UsageError("two inputs give no symmetric matrix, so it has no upper triangle");
  }
  const SourceInfo& left = job.left->info();
  const SourceInfo& right = job.right->info();
  check_shape(left);
  check_shape(right);
  if (left.columns != right.columns) {
    throw InputError(fmt::format("{} has {} observations but {} has {}; the lengths must agree", left.name,
                                 left.columns, right.name, right.columns));
  }
}

}  // namespace corr
