#include "model/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <corr/error.hpp>
#include <corr/names.hpp>

#include "model/function.hpp"
#include "model/members.hpp"

namespace corr {
namespace {

using Kind = math::SumTerm::Kind;

template <class Value>
bool contains(const std::vector<Value>& values, Value value) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

void check_share(const std::optional<double>& share, std::string_view option) {
  if (share && !(*share > 0 && *share <= 1)) {
    throw UsageError(fmt::format("{} must be above 0 and at most 1, not {}", mention(option), *share));
  }
}

void check_threshold(const Job& job, double threshold) {
  const bool bounded = !gives_covariances(job);
  const bool is_signed = job.selection.sign == Sign::signed_r;
  if (std::isfinite(threshold) && (is_signed || threshold >= 0) && (!bounded || std::abs(threshold) <= 1)) return;
  if (is_signed) {
    throw UsageError(
        fmt::format("{} must be {}, not {}", mention("threshold"), bounded ? "from -1 to 1" : "finite", threshold));
  }
  throw UsageError(fmt::format("the threshold is a strength {}, not {}; the sign is an option of its own, {}",
                               bounded ? "from 0 to 1" : "of 0 or more", threshold, mention("sign")));
}

template <class Name>
void check_distinct(const std::vector<Name>& names, std::string_view option) {
  for (const Name name : names) {
    if (std::count(names.begin(), names.end(), name) > 1) {
      throw UsageError(fmt::format("{} names {} twice", mention(option), name_of(name)));
    }
  }
}

void check_fields(const Job& job) {
  const std::vector<EdgeField>& fields = job.selection.fields;
  check_distinct(fields, "fields");
  if (contains(fields, EdgeField::q) && !job.selection.fdr) {
    throw UsageError(fmt::format("the field q comes from a false discovery rate; add {}", mention("fdr")));
  }
  for (const EdgeField field : {EdgeField::r, EdgeField::r2, EdgeField::n, EdgeField::p}) {
    const bool of_r = field == EdgeField::r || field == EdgeField::r2;
    if (!contains(fields, field) || !(of_r ? has_function(job) : changes_values(job))) continue;
    throw UsageError(fmt::format("a function of the matrix has no field {}; give {}", name_of(field),
                                 mention("fields", "row,col,weight")));
  }
  if (contains(fields, EdgeField::weight) && !has_function(job)) {
    throw UsageError(fmt::format("only a function of the correlations has the field weight; give {}",
                                 mention("fields", "row,col,r")));
  }
}

void check_summary(const Job& job) {
  const Selection& selection = job.selection;
  check_distinct(selection.summary, "summary");
  const std::array<std::pair<const char*, bool>, 5> for_edges{{{"top_k", selection.top_k.has_value()},
                                                               {"fdr", selection.fdr.has_value()},
                                                               {"density", selection.density.has_value()},
                                                               {"max_p", selection.max_p.has_value()},
                                                               {"fields", !selection.fields.empty()}}};
  for (const auto& [option, given] : for_edges) {
    if (!given) continue;
    throw UsageError(fmt::format("{} is for edges, which {} replaces; choose the partners that count with {}",
                                 mention(option), mention("summary"), mention("threshold")));
  }
  if (gives_covariances(job) && contains(selection.summary, Summary::mean_z)) {
    throw UsageError(
        fmt::format("Fisher's z applies to correlations, not to covariance; use {}", mention("summary", "mean")));
  }
}

/// A summary is the sum of a term, or else its mean or the root of its mean.
struct Recipe {
  Kind kind;
  bool mean = false;
  bool root = false;
};

Recipe recipe_of(Summary summary) {
  constexpr std::array<Recipe, names_of<Summary>.size()> recipes{
      {{Kind::passes}, {Kind::strength}, {Kind::value, true}, {Kind::fisher_z, true}, {Kind::square, true, true}}};
  return recipes.at(static_cast<std::size_t>(summary));
}

}  // namespace

void check_selection(const Job& job) {
  const Selection& selection = job.selection;
  if (!selection.top_k && !selection.threshold && !selection.fdr && !selection.density && !selection.max_p &&
      !selection.within && selection.summary.empty()) {
    throw UsageError(
        fmt::format("edges need a criterion; add {}, {}, {}, {}, {} or {} ({} or {} alone selects nothing)",
                    mention("top_k"), mention("threshold"), mention("density"), mention("max_p"), mention("fdr"),
                    mention("within"), mention("sign"), mention("fields")));
  }
  if (selection.top_k && *selection.top_k < 1) {
    throw UsageError(fmt::format("{} must be at least 1, not {}", mention("top_k"), *selection.top_k));
  }
  if (selection.within && selection.within->distance < 0) {
    throw UsageError(fmt::format("{} cannot be negative: {}", mention("within"), selection.within->distance));
  }
  if (selection.threshold) check_threshold(job, *selection.threshold);
  check_share(selection.fdr, "fdr");
  check_share(selection.density, "density");
  check_share(selection.max_p, "max_p");
  if (!selection.summary.empty()) check_summary(job);
  check_fields(job);
  if (!job.has_p_values() && (selection.max_p || contains(selection.fields, EdgeField::p))) {
    throw UsageError(fmt::format("{} has no p-values; use pearson, spearman, kendall or bicor", name_of(job.method)));
  }
  if (job.fisher_z) {
    throw UsageError(fmt::format("Fisher's z applies to a matrix, not to a selection{}",
                                 selection.summary.empty() ? "" : "; use " + mention("summary", "mean-z")));
  }
}

math::Filter filter_by_sign(const Job& job) {
  const Sign sign = job.selection.sign;
  if (sign == Sign::both) return {.sign = 0, .least_strength = 0};
  if (sign == Sign::signed_r) return {.sign = 1};
  // r = 0 has neither sign.
  return {.sign = sign == Sign::positive ? 1 : -1,
          .least_strength = job.precision == Precision::f32 ? FLT_MIN : DBL_MIN};
}

math::Filter filter_by_threshold(const Job& job) {
  math::Filter filter = filter_by_sign(job);
  filter.least_strength = std::max(filter.least_strength, job.selection.threshold.value_or(-math::infinity));
  return filter;
}

math::Filter with_most_p(math::Filter filter, const Job& job, double most_p) {
  filter.most_p = most_p;
  if (traits_of(job.method).p_values != math::PValues::student || most_p >= 1) return filter;
  // No pair has more observations than a row, so one too weak at that n needs no p-value.
  for (int halving = 1; halving <= 40; ++halving) {
    const double r = filter.least_magnitude + std::ldexp(1.0, -halving);
    if (job.student_test().least_p_value(r, job.observations()) > most_p) filter.least_magnitude = r;
  }
  // Where strengths can be negative, the weakest pairs are significant too.
  if (filter.sign == 0 || filter.least_strength >= 0) {
    filter.least_strength = std::max(filter.least_strength, filter.least_magnitude);
  }
  return filter;
}

std::vector<EdgeField> edge_fields(const Job& job) {
  if (!job.selection.fields.empty()) return job.selection.fields;
  if (has_function(job)) return {EdgeField::row, EdgeField::col, EdgeField::weight};
  if (is_mean(job)) return {EdgeField::row, EdgeField::col, EdgeField::r};
  std::vector fields{EdgeField::row, EdgeField::col, EdgeField::r, EdgeField::n};
  if (job.has_p_values()) fields.push_back(EdgeField::p);
  if (job.selection.fdr) fields.push_back(EdgeField::q);
  return fields;
}

bool edges_need_p(const Job& job) {
  return job.selection.fdr || job.selection.max_p || contains(edge_fields(job), EdgeField::p);
}

Index summary_width(const Job& job) {
  return job.function.soft_threshold ? std::ssize(powers_to_try(job.function)) : std::ssize(job.selection.summary);
}

std::vector<math::SumTerm> sum_terms(const Job& job) {
  std::vector<math::SumTerm> terms;
  if (job.function.soft_threshold) {
    for (const double power : powers_to_try(job.function)) {
      terms.push_back({math::is_small_whole(power) ? Kind::whole_power : Kind::power, power});
    }
  }
  for (const Summary summary : job.selection.summary) {
    const Recipe recipe = recipe_of(summary);
    terms.push_back({recipe.kind});
    if (recipe.mean && !contains(terms, {Kind::one})) terms.push_back({Kind::one});
  }
  return terms;
}

void summarize(const Job& job, std::span<const math::SumTerm> terms, const double* sums, double* summaries) {
  if (job.function.soft_threshold) std::copy_n(sums, terms.size(), summaries);
  const auto sum_of = [&](Kind kind) {
    return sums[std::find(terms.begin(), terms.end(), math::SumTerm{kind}) - terms.begin()];
  };
  for (const Summary summary : job.selection.summary) {
    const Recipe recipe = recipe_of(summary);
    double value = sum_of(recipe.kind);
    if (recipe.mean) value = sum_of(Kind::one) > 0 ? value / sum_of(Kind::one) : math::not_a_number;
    *summaries++ = recipe.root ? std::sqrt(value) : value;
  }
}

}  // namespace corr
