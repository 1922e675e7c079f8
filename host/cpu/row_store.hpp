#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "core/bytes.hpp"
#include "cpu/workspace.hpp"
#include "model/backend.hpp"

namespace corr::cpu {

/// std::isfinite, in a form that compilers vectorize.
template <class V>
bool is_present(V value) {
  return std::fabs(value) <= std::numeric_limits<V>::max();
}

/// One bit for each observation.
using Word = std::uint64_t;
inline constexpr Index word_bits = 64;

/// The lowest `count` bits, of at least one.
inline Word low_bits(Index count) { return ~Word{0} >> (word_bits - std::min(word_bits, count)); }

inline bool has_bit(const Word* words, Index index) { return (words[index >> 6] >> (index & 63) & 1) != 0; }

template <class Visit>
void for_each_bit(Word word, Index first, Visit&& visit) {
  for (; word != 0; word &= word - 1) visit(first + std::countr_zero(word));
}

/// A row as its source gave it: as `type`, unless the store keeps genotypes.
struct Row {
  const void* values;
  double low;
  double high;
  std::int32_t present;
  Precision type;
  /// For bicor: whether the MAD is 0, or was before a regression.
  bool zero_mad = false;

  [[nodiscard]] bool constant() const { return low == high; }

  /// Calls `function` with the values as floats or as doubles.
  template <class Function>
  decltype(auto) visit(Function&& function) const {
    return with_type(type, [&]<class V>(V) { return function(static_cast<const V*>(values)); });
  }
};

/// What every method needs of the rows in the panel slots. A row's place counts through all slots.
class RowStore {
 public:
  RowStore(const Job& job, const Plan& plan, Workspace& workspace);

  [[nodiscard]] Index observations() const { return observations_; }
  [[nodiscard]] Index words() const { return presence_.stride; }
  [[nodiscard]] Index place_of(const Panel& panel, Index row) const {
    return panel.slot * panel_rows_ + row - panel.rows.begin;
  }

  /// Whether the source's rows can be used where they lie, so that nothing is read.
  [[nodiscard]] bool borrows_rows(const Source& source) const;
  /// Whether rows stay at two bits a value, for Product::popcount.
  [[nodiscard]] bool keeps_genotypes() const { return keeps_genotypes_; }
  /// What so many of the source's values take here.
  [[nodiscard]] Index bytes_of_values(const Source& source, Index count) const;
  [[nodiscard]] Pieces pieces(const Panel& panel, const Source& source) const;
  void read(const Panel& panel, const Source& source, const Pieces::Piece& piece) const;
  /// Where read() puts the panel's rows, for a caller that has them from elsewhere.
  template <class V>
  [[nodiscard]] MatrixView<V> room_of(const Panel& panel) const {
    return {reinterpret_cast<V*>(copies_[place_of(panel, panel.rows.begin)]), panel.rows.size(), observations_,
            copies_.stride / Index{sizeof(V)}};
  }

  /// Once some of the panel's rows are read: runs the source's stages on them, and finds their extremes and gaps.
  void survey(const Panel& panel, const Source& source, Range rows) const;
  void note_zero_mad(Index place) const { rows_[place]->zero_mad = true; }
  [[nodiscard]] PanelNotes notes(const Panel& panel) const;

  const Row& operator[](Index place) const { return *rows_[place]; }
  [[nodiscard]] bool has_gaps(Index place) const { return rows_[place]->present < observations_; }
  [[nodiscard]] bool any_gaps(Range places) const;
  /// The bits past the last observation are 0.
  [[nodiscard]] const Word* presence(Index place) const { return presence_[place]; }
  /// How many observations each of the left rows shares with each of the right ones.
  void count_shared(Range left, Range right, MatrixView<std::int32_t> out) const;

 private:
  [[nodiscard]] Index copy_bytes(const Source& source) const;

  bool keeps_genotypes_;
  bool notes_mad_;
  Index observations_;
  Index panel_rows_;
  Arrays<Row> rows_;
  Arrays<Word> presence_;
  Arrays<std::byte> copies_;
};

}  // namespace corr::cpu
