#include "run/fdr.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/error.hpp>

namespace corr {
namespace {

struct Bracket {
  double most_p = -1;
  /// At least as many as have a p up to most_p.
  Index pairs = 0;
};

/// A p that passes is at most level * rank / pairs, and its rank at most the count up to its bin.
Bracket bracket_cut(const PHistogram& histogram, double level) {
  Bracket bracket;
  Index up_to_bin = 0;
  for (int bin = 0; bin < math::p_bins; ++bin) {
    up_to_bin += histogram.bins[bin];
    if (up_to_bin == 0) continue;
    const double most_p = level * static_cast<double>(up_to_bin) / static_cast<double>(histogram.pairs) * (1 + 1e-12);
    if (math::p_bin_start(bin) <= most_p) bracket = {most_p, up_to_bin};
  }
  return bracket;
}

class PCollector : public FoundSink {
 public:
  PCollector(double* values, const Bracket& bracket) : values_(values), bracket_(bracket) {}

  void add(std::span<const math::Found> found) override {
    const auto wanted = [this](const math::Found& pair) { return pair.p <= bracket_.most_p; };
    const Index count = std::count_if(found.begin(), found.end(), wanted);
    Index next = size_.fetch_add(count);
    if (next + count > bracket_.pairs) input_changed();
    for (const math::Found& pair : found) {
      if (wanted(pair)) values_[next++] = pair.p;
    }
  }
  [[nodiscard]] Index size() const { return size_; }

 private:
  double* values_;
  Bracket bracket_;
  std::atomic<Index> size_ = 0;
};

void sort_in_parallel(double* first, double* last, ThreadPool& pool, const Completion& sorted) {
  if (last - first < 1 << 16) return std::sort(first, last);
  double* middle = first + (last - first) / 2;
  std::nth_element(first, middle, last);
  pool.spawn(sorted, 2, [=, &pool](Index half, int) {
    sort_in_parallel(half == 0 ? first : middle, half == 0 ? middle : last, pool, sorted);
  });
}

}  // namespace

math::Filter with_most_p(math::Filter filter, const Job& job, double most_p) {
  filter.most_p = most_p;
  if (traits_of(job.method).p_values != math::PValues::student || most_p >= 1) return filter;
  // No pair has more observations than a row, so one too weak at that n needs no p-value.
  double too_weak = 0;
  for (int halving = 1; halving <= 40; ++halving) {
    const double r = too_weak + std::ldexp(1.0, -halving);
    if (job.student_test().least_p_value(r, job.observations()) > most_p) too_weak = r;
  }
  filter.least_strength = std::max(filter.least_strength, too_weak);
  return filter;
}

Discoveries::Discoveries(const Execution& run, TileFlow& flow, double level) {
  const Range panels{0, flow.left_panels()};
  const math::Filter plausible = with_most_p({}, run.job, level);
  flow.start_touching(panels, [&](const Tile& tile) { return run.backend.count_p_values(tile, plausible); });
  flow.drain();
  const PHistogram histogram = run.backend.read_histogram();
  const Bracket bracket = bracket_cut(histogram, level);
  if (bracket.pairs == 0) return;

  const Index bytes = 2 * bracket.pairs * Index{sizeof(double)};
  if (bytes > run.plan.spare_host_bytes) {
    // With more to spend, the planner takes up to a quarter of it.
    const Index needed = std::max(run.plan.host_bytes + bytes, bytes / 3 * 4 + 4);
    throw OutOfMemory(
        fmt::format("{}: about {} pairs pass FDR {}, and ranking them takes {}; use --host-memory {}, a "
                    "lower level, or a threshold or top-k without FDR",
                    run.job.left->info().name, bracket.pairs, level, format_bytes(bytes), format_budget(needed)),
        needed);
  }
  table_ = Matrix<double>(2, bracket.pairs);
  double* p = &table_(0, 0);
  double* q = &table_(1, 0);
  PCollector collector(p, bracket);
  const TileFlow::Guard guard(flow);
  const math::Filter candidates = with_most_p({}, run.job, bracket.most_p);
  flow.start_touching(
      panels, [&](const Tile& tile) { return run.backend.find_pairs(tile, tile.left.rows, candidates, collector); });
  flow.drain();
  const Completion sorted;
  flow.watch(sorted);
  run.pool.spawn(sorted, 1,
                 [=, &run, &collector](Index, int) { sort_in_parallel(p, p + collector.size(), run.pool, sorted); });
  flow.wait(sorted);

  double least_q = 1;
  for (Index rank = collector.size(); rank > 0; --rank) {
    least_q = std::min(least_q, p[rank - 1] * static_cast<double>(histogram.pairs) / static_cast<double>(rank));
    q[rank - 1] = least_q;
    if (count_ == 0 && least_q <= level) count_ = rank;
  }
}

double Discoveries::q_value(double p) const {
  const double* values = &table_(0, 0);
  return table_(1, std::lower_bound(values, values + count_ - 1, p) - values);
}

}  // namespace corr
