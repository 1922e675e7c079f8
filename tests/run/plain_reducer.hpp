#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <vector>

#include "model/backend.hpp"
#include "model/neighbourhood.hpp"
#include "model/plan.hpp"
#include "model/selection.hpp"

namespace corr::testing {

/// A correlation for every pair, the same both ways, with many ties and a few NaN. Sums of them are exact.
inline double made_up_correlation(Index a, Index b) {
  const Index step = (a * b * 7 + a + b) % 129;
  return step == 128 ? math::not_a_number : static_cast<double>(step - 64) / 64;
}

/// Every reduction, done in the plainest way: it keeps all pairs until the merge.
class PlainReducer : public Reducer {
 public:
  PlainReducer(const Job& job, const Plan& plan) : job_(job), plan_(plan), near_(job) {}

  void begin(const Reduction& reduction) {
    reduction_ = reduction;
    seen_.clear();
  }

  std::vector<Index> merge() override {
    std::ranges::sort(seen_, {}, [](const math::KeptPair& pair) { return std::pair(pair.row, pair.col); });
    return std::visit([this](const auto& reduction) { return reduce(reduction); }, reduction_);
  }

  /// One value at a time, the last first.
  void read(Range values, const Take& take) override {
    std::visit(
        [&]<class Value>(const std::vector<Value>& all) {
          if (std::is_same_v<Value, math::KeptPair>) {
            EXPECT_LE(values.size(), plan_.edge_capacity);
          }
          for (Index index = values.end - 1; index >= values.begin; --index) take(index, std::span(&all.at(index), 1));
        },
        values_);
  }

 protected:
  void add(const Tile& tile) {
    const std::lock_guard lock(mutex_);
    for (auto i = static_cast<int>(tile.left.rows.begin); i < tile.left.rows.end; ++i) {
      for (int j = tile.diagonal ? i + 1 : static_cast<int>(tile.right.rows.begin); j < tile.right.rows.end; ++j) {
        const double r = made_up_correlation(i, j);
        if (std::isnan(r) || near_.admits({i, i + 1}, {j, j + 1}) == Neighbourhood::Admits::none) continue;
        const auto n = static_cast<int>(job_.observations());
        seen_.push_back({r, job_.student_test().p_value(r, n), i, j, n});
      }
    }
  }

 private:
  [[nodiscard]] double least_p(const math::KeptPair& pair) const {
    return job_.student_test().least_p_value(pair.r, pair.n);
  }
  [[nodiscard]] bool passes(const math::KeptPair& pair, const math::Filter& filter) const {
    return filter.strength(pair.r) >= filter.least_strength && least_p(pair) <= filter.most_p;
  }

  [[nodiscard]] std::vector<math::KeptPair> partners_of(Index row) const {
    std::vector<math::KeptPair> pairs;
    for (const math::KeptPair& pair : seen_) {
      if (pair.row == row) pairs.push_back(pair);
      if (job_.symmetric && pair.col == row) pairs.push_back({pair.r, pair.p, pair.col, pair.row, pair.n});
    }
    return pairs;
  }

  std::vector<Index> reduce(const PairSearch& search) {
    EXPECT_LE(search.rows.size(), plan_.search_panels * plan_.panel_rows);
    std::vector<Index> lengths(search.rows.size());
    auto& kept = values_.emplace<std::vector<math::KeptPair>>();
    for (const math::KeptPair& pair : seen_) {
      if (!search.rows.contains(pair.row) || !passes(pair, search.filter)) continue;
      const math::PairRank rank{search.filter.strength(pair.r), pair.row, pair.col};
      if (pair.p > search.filter.most_p || !search.ranks.contains(rank)) continue;
      kept.push_back(pair);
      ++lengths[pair.row - search.rows.begin];
    }
    return lengths;
  }

  std::vector<Index> reduce(const TopLists& lists) {
    EXPECT_LE(lists.rows.size(), plan_.list_rows);
    std::vector<Index> lengths;
    auto& kept = values_.emplace<std::vector<math::KeptPair>>();
    for (Index row = lists.rows.begin; row < lists.rows.end; ++row) {
      std::vector<math::KeptPair> list = partners_of(row);
      std::erase_if(list,
                    [&](const auto& pair) { return lists.filter.strength(pair.r) < lists.filter.least_strength; });
      std::ranges::sort(list, {},
                        [&](const auto& pair) { return std::pair(-lists.filter.strength(pair.r), pair.col); });
      lengths.push_back(std::min(std::ssize(list), job_.list_size()));
      kept.insert(kept.end(), list.begin(), list.begin() + lengths.back());
    }
    return lengths;
  }

  std::vector<Index> reduce(const Histogram& histogram) {
    auto& counts = values_.emplace<std::vector<Index>>(Histogram::size);
    for (const math::KeptPair& pair : seen_) {
      const double value = histogram.of_p ? least_p(pair) : histogram.filter.strength(pair.r);
      if (passes(pair, histogram.filter)) ++counts[histogram.bins.of(value)];
    }
    counts.back() = std::ssize(seen_);
    return {Histogram::size};
  }

  std::vector<Index> reduce(const RowSums& wanted) {
    auto& sums = values_.emplace<std::vector<double>>();
    for (Index row = 0; row < job_.rows(); ++row) {
      for (const math::SumTerm& term : sum_terms(job_)) {
        double& sum = sums.emplace_back();
        for (const auto& pair : partners_of(row)) sum += term(pair.r, wanted.filter, wanted.filter.least_strength);
      }
    }
    return {std::ssize(sums)};
  }

  const Job& job_;
  const Plan& plan_;
  Neighbourhood near_;
  Reduction reduction_;
  std::mutex mutex_;
  std::vector<math::KeptPair> seen_;
  std::variant<std::vector<math::KeptPair>, std::vector<Index>, std::vector<double>> values_;
};

}  // namespace corr::testing
