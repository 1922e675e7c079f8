#include "request/check_preparation.hpp"

#include <fmt/core.h>

#include <cmath>

#include "model/job.hpp"
#include "request/covariate_steps.hpp"

namespace corr {
namespace {

template <class Number, class Test>
void require_value(std::string_view option, const std::optional<Number>& value, Test holds, std::string_view what) {
  if (value && !holds(*value)) throw UsageError(fmt::format("{} must be {}, not {}", mention(option), what, *value));
}

void check_numbers(const Request& request) {
  const Preparation& steps = request.preparation;
  const auto is_share = [](double value) { return value >= 0 && value <= 1; };
  const auto is_positive = [](auto value) { return value > 0 && std::isfinite(value); };
  const auto is_count = [](Index value) { return value >= 0; };
  require_value("normalize", std::optional(steps.normalize.total), is_positive, "a positive total");
  require_value("with_normalize", std::optional(steps.with_normalize.total), is_positive, "a positive total");
  require_value("min_nonzero", steps.min_nonzero, is_count, "0 or more");
  require_value("max_missing", steps.max_missing, is_share, "a share from 0 to 1");
  require_value("top_variance", steps.top_variance, is_positive, "at least 1");
  require_value("half_life", steps.half_life, is_positive, "a positive number of observations");
  require_value("detrend", steps.detrend, is_count, "0 or more");
  require_value("max_outliers", request.options.max_outliers, is_share, "a share from 0 to 1");
}

void check_companions(const Request& request) {
  const Preparation& steps = request.preparation;
  const auto needs = [](std::string_view option, bool given, bool has, const std::string& other) {
    if (given && !has) throw UsageError(fmt::format("{} needs {}", mention(option), other));
  };
  const bool two = is_given(request.with);
  needs("with_transform", steps.with_transform.has_value(), two, mention("with"));
  needs("with_normalize", steps.with_normalize.kind != Normalization::Kind::none, two, mention("with"));
  needs("with_variables", !steps.with_variables.empty(), two, mention("with"));
  needs("regress_columns", !steps.regress_columns.empty(), is_given(steps.regress), mention("regress"));
  needs("max_outliers", request.options.max_outliers.has_value(), request.options.method == Method::bicor,
        mention("method", "bicor"));
}

void check_weights_and_regressors(const Request& request) {
  const Preparation& steps = request.preparation;
  const Method method = request.options.method;
  if (steps.half_life && is_given(steps.weights)) {
    throw UsageError(
        fmt::format("{} and {} both give weights; leave one out", mention("weights"), mention("half_life")));
  }
  if (steps.half_life && traits_of(method).sorts()) {
    throw UsageError(
        fmt::format("{} takes only weights of 0 and 1, so not {}; use pearson", name_of(method), mention("half_life")));
  }
  if (method == Method::kendall && regresses(request)) {
    throw UsageError(fmt::format(
        "kendall cannot follow {}, which breaks ties alike in every variable and so invents correlations; use {}",
        mention(is_given(steps.regress) ? "regress" : "detrend"), mention("method", "spearman")));
  }
}

void check_query(const Request& request) {
  if (request.preparation.query.empty()) return;
  if (request.upper) {
    throw UsageError(
        fmt::format("{} gives a result that has no triangle; leave out {}", mention("query"), mention("upper")));
  }
  if (is_given(request.with) && request.selection && request.selection->within && !request.selection->within->bases) {
    throw UsageError(fmt::format("with two inputs, {} would shift the places that {} counts; leave one out",
                                 mention("query"), mention("within")));
  }
}

}  // namespace

void check_preparation(const Request& request) {
  check_numbers(request);
  check_companions(request);
  check_weights_and_regressors(request);
  check_query(request);
}

}  // namespace corr
