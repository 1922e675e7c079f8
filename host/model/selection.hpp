#pragma once

#include <span>
#include <vector>

#include "math/sum_terms.hpp"
#include "model/job.hpp"

// What a job's Selection means.
namespace corr {

/// Throws UsageError for a selection that makes no sense, alone or with the job's options. It reads no source.
void check_selection(const Job& job);

/// The selection's sign, with or without its threshold.
math::Filter filter_by_sign(const Job& job);
math::Filter filter_by_threshold(const Job& job);
/// Narrows a filter to pairs whose p can be at most `most_p`.
math::Filter with_most_p(math::Filter filter, const Job& job, double most_p);

/// The fields of the job's edge list: those asked for, or else all that it has but r2.
std::vector<EdgeField> edge_fields(const Job& job);
/// Whether its edges need p, as a field or for a criterion.
bool edges_need_p(const Job& job);

/// How many numbers each variable gets: its summaries, or its connectivity at each power that is tried.
Index summary_width(const Job& job);

/// The sums over a variable's partners that the job's summaries are made from, each once.
std::vector<math::SumTerm> sum_terms(const Job& job);
/// One variable's summaries, from its sums of those terms.
void summarize(const Job& job, std::span<const math::SumTerm> terms, const double* sums, double* summaries);

}  // namespace corr
