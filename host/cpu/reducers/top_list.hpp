#pragma once

#include <boost/sort/pdqsort/pdqsort.hpp>

#include "cpu/vectorized.hpp"
#include "math/selection.hpp"

namespace corr::cpu {

/// A view of one variable's top-k list (see math::find_bar). Each field has an array, so that counting vectorizes.
template <class T>
struct TopList {
  using Rank = math::Rank<T>;

  /// Where an entry stood before the sort.
  struct Sorted {
    Rank rank;
    std::int32_t place;
  };

  struct Head {
    Rank bar;
    std::int32_t size;
  };

  Head& head;
  int sign;
  T* r;
  std::int32_t* col;
  std::int32_t* n;
  /// Null unless tiles carry p.
  double* p;

  [[nodiscard]] Rank rank_at(int place) const { return {math::Filter{sign}.strength(r[place]), col[place]}; }

  void put(int place, const math::KeptPair& pair) const {
    r[place] = static_cast<T>(pair.r);
    col[place] = pair.col;
    n[place] = pair.n;
    if (p != nullptr) p[place] = pair.p;
  }

  [[nodiscard]] math::KeptPair get(int place, Index row) const {
    return {r[place], p != nullptr ? p[place] : math::not_a_number, static_cast<std::int32_t>(row), col[place],
            n[place]};
  }

  /// Drops all but `least` to `most` of the strongest entries.
  void raise_bar(int least, int most) const {
    if (head.size <= most) return;
    const Rank bar = math::find_bar(
        head.size, least, most, [this](int place) { return rank_at(place); },
        [this](Rank pivot) { return vectorized<count_up_to>(*this, pivot); });
    int kept = 0;
    for (int place = 0; place < head.size; ++place) {
      // Copying every entry is faster than a branch that goes each way half of the time.
      const bool keeps = !bar.before(rank_at(place));
      put(kept, get(place, 0));
      kept += keeps ? 1 : 0;
    }
    head = {bar, kept};
  }

  /// Leaves the k strongest, in their order. Both scratch arrays hold k entries.
  void finish(int k, Sorted* order, math::KeptPair* copies) const {
    raise_bar(k, k);
    for (int place = 0; place < head.size; ++place) {
      order[place] = {rank_at(place), place};
      copies[place] = get(place, 0);
    }
    boost::sort::pdqsort_branchless(order, order + head.size,
                                    [](const Sorted& a, const Sorted& b) { return a.rank.before(b.rank); });
    for (int place = 0; place < head.size; ++place) put(place, copies[order[place].place]);
  }

 private:
  static int count_up_to(TopList list, Rank pivot) {
    int count = 0;
    const int size = list.head.size;
#pragma omp simd reduction(+ : count)
    for (int place = 0; place < size; ++place) count += pivot.before(list.rank_at(place)) ? 0 : 1;
    return count;
  }
};

}  // namespace corr::cpu
