#include "reference/reference.hpp"

#include <algorithm>
#include <cmath>

#include "core/bytes.hpp"
#include "model/function.hpp"
#include "reference/recomputer.hpp"
#include "reference/significance.hpp"
#include "reference/strength.hpp"

namespace corr::reference {
namespace {

double fisher_z(double r) { return std::atanh(std::clamp(r, -fisher_limit, fisher_limit)); }

/// Every pair that is not NaN, once, with its q-value if the selection needs it.
std::vector<Edge> family_of(Job job, int threads) {
  job.counts = true;
  job.p_values = true;
  const Job windowed = job;
  job.selection.within.reset();
  const TestResult<double> all = correlate(job, threads);
  std::vector<Edge> edges;
  std::vector<double> p;
  for (Index i = 0; i < job.rows(); ++i) {
    for (Index j = job.symmetric ? i + 1 : 0; j < job.partners(); ++j) {
      if (std::isnan(all.r(i, j)) || !is_near(windowed, i, j)) continue;
      edges.push_back({i, j, all.r(i, j), all.n(i, j), all.p(i, j), undefined});
      p.push_back(all.p(i, j));
    }
  }
  if (job.selection.fdr) {
    const std::vector<double> q = q_values(p);
    for (std::size_t k = 0; k < edges.size(); ++k) edges[k].q = q[k];
  }
  return edges;
}

std::vector<Edge> strongest_of_each_row(const Job& job, const std::vector<Edge>& edges, Index count) {
  std::vector<std::vector<Edge>> lists(job.rows());
  for (const Edge& edge : edges) {
    lists[edge.row].push_back(edge);
    if (job.symmetric) lists[edge.col].push_back({edge.col, edge.row, edge.r, edge.n, edge.p, edge.q});
  }
  std::vector<Edge> kept;
  for (std::vector<Edge>& list : lists) {
    // A list is in the order of its columns, so that ties go to the lower one.
    std::stable_sort(list.begin(), list.end(), [&](const Edge& a, const Edge& b) {
      return strength_of(a.r, job.selection.sign) > strength_of(b.r, job.selection.sign);
    });
    kept.insert(kept.end(), list.begin(), list.begin() + std::min(count, std::ssize(list)));
  }
  return kept;
}

}  // namespace

TestResult<double> correlate(const Job& job, int threads) {
  TestResult<double> result{{job.rows(), job.partners()}, {}, {}};
  if (job.counts) result.n = {job.rows(), job.partners()};
  if (job.p_values) result.p = {job.rows(), job.partners()};
  const auto put = [&](auto& matrix, Index i, Index j, auto value) {
    matrix(i, j) = value;
    if (job.symmetric) matrix(j, i) = value;
  };
  const auto store = [&](const PairBlock& block) {
    for (Index i = block.rows.begin; i < block.rows.end; ++i) {
      for (Index j = std::max(block.columns.begin, job.symmetric ? i : 0); j < block.columns.end; ++j) {
        Pair pair = block(i, j);
        if (job.symmetric && i == j && !gives_covariances(job) && !std::isnan(pair.r)) pair.r = 1;
        put(result.r, i, j, job.fisher_z ? fisher_z(pair.r) : job.function.distance ? 1 - pair.r : pair.r);
        if (job.counts) put(result.n, i, j, static_cast<std::int32_t>(pair.n));
        if (job.p_values) put(result.p, i, j, p_value(job.method, pair));
      }
    }
  };
  Recomputer(job, threads, gib).for_each_pair_block(store);
  return result;
}

std::vector<Edge> select(const Job& job, int threads) {
  const Selection& selection = job.selection;
  std::vector<Edge> edges = family_of(job, threads);
  if (selection.top_k) edges = strongest_of_each_row(job, edges, *selection.top_k);
  std::erase_if(edges, [&](const Edge& edge) {
    return !is_strong_enough(strength_of(edge.r, selection.sign), selection) ||
           (selection.fdr && edge.q > *selection.fdr) || edge.p > selection.max_p.value_or(1);
  });
  return edges;
}

}  // namespace corr::reference
