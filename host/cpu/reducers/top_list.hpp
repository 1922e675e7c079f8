#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "cpu/row_store.hpp"
#include "cpu/vectorized.hpp"
#include "math/selection.hpp"

namespace corr::cpu {

/// A view of one variable's top-k list (see math::find_bar). Each field has an array, so that counting vectorizes.
template <class T>
struct TopList {
  using Rank = math::Rank<T>;

  struct Entry {
    T r;
    std::int32_t col;
    std::int32_t n;
    double p;
  };

  /// An entry's strength on a coarse scale that runs from the list's strongest to its weakest, and where it stands.
  struct Graded {
    std::uint16_t grade;
    std::int32_t place;
  };

  struct Head {
    Rank bar;
    std::int32_t size;
  };

  Head& head;
  /// Strength is the greater of r times these two, which takes no branch.
  T one_way;
  T other_way;
  T* r;
  std::int32_t* col;
  std::int32_t* n;
  /// Null unless tiles carry p.
  double* p;

  [[nodiscard]] Rank rank_of(T value, std::int32_t partner) const {
    return {std::max(value * one_way, value * other_way), partner};
  }
  [[nodiscard]] Rank rank_at(int place) const { return rank_of(r[place], col[place]); }

  [[nodiscard]] Entry get(int place) const {
    return {r[place], col[place], n[place], p != nullptr ? p[place] : math::not_a_number};
  }

  /// Appends those of entry_at(first) to entry_at(end - 1) that come before the bar. There must be room for all.
  template <class EntryAt>
  void append(Index first, Index end, EntryAt entry_at) const {
    const Rank bar = head.bar;
    int size = head.size;
    // Writing every entry is faster than a branch that is hard to predict.
    for (Index index = first; index < end; ++index) {
      const Entry entry = entry_at(index);
      put(size, entry);
      size += rank_of(entry.r, entry.col).before(bar) ? 1 : 0;
    }
    head.size = size;
  }

  /// Drops all but `least` to `most` of the strongest entries.
  void raise_bar(int least, int most) const {
    const int size = head.size;
    if (size <= most) return;
    const Rank bar = math::find_bar(
        size, least, most, [this](int place) { return rank_at(place); },
        [this](Rank pivot) { return vectorized<count_up_to>(*this, pivot); });
    head = {bar, vectorized<keep_up_to>(*this, bar)};
  }

  /// Leaves the k strongest, in their order. `order` has room for twice math::most_kept(k), and `copies` for k.
  void finish(int k, Graded* order, Entry* copies) const {
    // Sorting a few entries too many costs less than quickselect's search for exactly k.
    raise_bar(k, math::most_kept(k));
    const int size = head.size;
    if (size == 0) return;
    sort_by_grade({order, order + size}, order + size);
    const auto before = [this](Graded a, Graded b) { return rank_at(a.place).before(rank_at(b.place)); };
    for (int first = 0, end = 1; first < size; first = end++) {
      while (end < size && order[end].grade == order[first].grade) ++end;
      if (end - first > 1) std::sort(order + first, order + end, before);
    }
    const int kept = head.size = std::min(size, k);
    for (int place = 0; place < kept; ++place) copies[place] = get(order[place].place);
    for (int place = 0; place < kept; ++place) put(place, copies[place]);
  }

 private:
  void put(int place, const Entry& entry) const {
    r[place] = entry.r;
    col[place] = entry.col;
    n[place] = entry.n;
    if (p != nullptr) p[place] = entry.p;
  }

  static int count_up_to(TopList list, Rank pivot) {
    int count = 0;
    const int size = list.head.size;
    for (int place = 0; place < size; ++place) count += static_cast<int>(pivot.before(list.rank_at(place)));
    return size - count;
  }

  static int keep_up_to(TopList list, Rank bar) {
    constexpr int run = 64;
    int kept = 0;
    for (int first = 0, size = list.head.size; first < size; first += run) {
      Word keeps = 0;
      for (Index bit = 0; bit < std::min(run, size - first); ++bit) {
        keeps |= Word{!bar.before(list.rank_of(list.r[first + bit], list.col[first + bit]))} << bit;
      }
      for_each_bit(keeps, first, [&](Index place) { list.put(kept++, list.get(static_cast<int>(place))); });
    }
    return kept;
  }

  /// A radix sort of two passes, which leaves few entries to be compared. A short list all gets one grade.
  void sort_by_grade(std::span<Graded> order, Graded* spare) const {
    const auto size = static_cast<int>(order.size());
    T strongest = rank_at(0).strength;
    T weakest = strongest;
    for (int place = 0; place < size; ++place) {
      order[place] = {0, place};
      strongest = std::max(strongest, rank_at(place).strength);
      weakest = std::min(weakest, rank_at(place).strength);
    }
    const T scale = UINT16_MAX / (strongest - weakest);
    if (size < 48 || !std::isnormal(scale)) return;
    std::array<std::array<int, 257>, 2> starts{};
    for (Graded& entry : order) {
      entry.grade = static_cast<std::uint16_t>((strongest - rank_at(entry.place).strength) * scale);
      ++starts[0][entry.grade % 256 + 1];
      ++starts[1][entry.grade / 256 + 1];
    }
    for (auto& of_digit : starts) std::partial_sum(of_digit.begin(), of_digit.end(), of_digit.begin());
    for (const Graded entry : order) spare[starts[0][entry.grade % 256]++] = entry;
    for (const Graded entry : std::span(spare, size)) order[starts[1][entry.grade / 256]++] = entry;
  }
};

}  // namespace corr::cpu
