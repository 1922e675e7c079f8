#include "cpu/row_store.hpp"

#include <algorithm>

#include "cpu/genotype_bits.hpp"
#include "cpu/vectorized.hpp"
#include "model/encodings.hpp"
#include "source/staged_source.hpp"

namespace corr::cpu {
namespace {

template <class V>
Row survey_row(const V* values, Index count, Word* presence) {
  constexpr V far = std::numeric_limits<V>::infinity();
  V low = far;
  V high = -far;
  std::int32_t present = 0;
#pragma omp simd reduction(min : low) reduction(max : high) reduction(+ : present)
  for (Index k = 0; k < count; ++k) {
    const bool there = is_present(values[k]);
    const V for_low = there ? values[k] : far;
    const V for_high = there ? values[k] : -far;
    low = for_low < low ? for_low : low;
    high = for_high > high ? for_high : high;
    present += there ? 1 : 0;
  }
  for (Index first = 0; first < count; first += word_bits) {
    const Index bits = std::min(word_bits, count - first);
    Word word = low_bits(bits);
    if (present < count) {
      for (Index bit = 0; bit < bits; ++bit) word ^= Word{!is_present(values[first + bit])} << bit;
    }
    presence[first / word_bits] = word;
  }
  return {values, low, high, present, sizeof(V) == 4 ? Precision::f32 : Precision::f64};
}

Row survey_genotypes(const void* line, Index count, Word* presence) {
  Word zeros = 0;
  Word ones = 0;
  Word twos = 0;
  std::int32_t present = 0;
  for (Index word = 0; word < ceil_div(count, word_bits); ++word) {
    const GenotypeBits bits = genotype_bits(line, word, count);
    presence[word] = bits.called;
    present += std::popcount(bits.called);
    zeros |= bits.negative;
    ones |= bits.called & ~bits.homozygous;
    twos |= bits.homozygous & ~bits.negative;
  }
  // Without any value, the low end comes out above the high one, so the row does not count as constant.
  const double low = zeros != 0 ? 0 : ones != 0 ? 1 : 2;
  const double high = twos != 0 ? 2 : ones != 0 ? 1 : 0;
  return {line, low, high, present, Precision::f32};
}

void count_pairs(const RowStore* store, Range left, Range right, MatrixView<std::int32_t> out) {
  const Index words = store->words();
  for (Index i = 0; i < left.size(); ++i) {
    const Index a = left.begin + i;
    for (Index j = 0; j < right.size(); ++j) {
      const Index b = right.begin + j;
      Index shared = 0;
      if (store->has_gaps(a) && store->has_gaps(b)) {
        for (Index w = 0; w < words; ++w) shared += std::popcount(store->presence(a)[w] & store->presence(b)[w]);
      } else {
        shared = std::min((*store)[a].present, (*store)[b].present);
      }
      out.row(i)[j] = static_cast<std::int32_t>(shared);
    }
  }
}

}  // namespace

RowStore::RowStore(const Job& job, const Plan& plan, Workspace& workspace)
    : keeps_genotypes_(plan.product == Product::popcount),
      notes_mad_(job.method == Method::bicor),
      observations_(job.observations()),
      panel_rows_(plan.panel_rows),
      rows_(workspace.per_row<Row>()),
      presence_(workspace.per_row<Word>(ceil_div(observations_, word_bits))),
      copies_(
          workspace.per_row<std::byte>(padded<std::byte>(std::max(copy_bytes(*job.left), copy_bytes(*job.right))))) {}

Index RowStore::copy_bytes(const Source& source) const {
  if (keeps_genotypes_) return padded_genotype_bytes(observations_);
  return borrows_rows(source) ? 0 : round_up(bytes_of_values(source, observations_), 8);
}

bool RowStore::borrows_rows(const Source& source) const {
  const std::optional<Input> view = source.view();
  return !keeps_genotypes_ && view && view->memory == Memory::host &&
         view->column_stride_bytes == bytes_of(source.info().type);
}

Index RowStore::bytes_of_values(const Source& source, Index count) const {
  return keeps_genotypes_ ? ceil_div(count, genotypes_per_byte) : count * bytes_of(source.info().type);
}

Pieces RowStore::pieces(const Panel& panel, const Source& source) const {
  if (!keeps_genotypes_) return {before_stages(source).info(), panel.rows, mib};
  return {panel.rows, {0, observations_}, genotypes_per_byte * mib / 4, {.chunk_columns = genotypes_per_byte}};
}

void RowStore::read(const Panel& panel, const Source& source, const Pieces::Piece& piece) const {
  std::byte* corner = copies_[place_of(panel, piece.rows.begin)] + bytes_of_values(source, piece.columns.begin);
  if (keeps_genotypes_) return source.read_lines(piece.rows, piece.columns, corner, copies_.stride);
  const Index stride = copies_.stride / bytes_of(source.info().type);
  const StagedSource* staged = as_staged(source);
  if (staged == nullptr) return source.read(piece.rows, piece.columns, corner, stride);
  read_doubles(staged->unstaged_on_host(), piece.rows, piece.columns, reinterpret_cast<double*>(corner), stride);
}

void RowStore::survey(const Panel& panel, const Source& source, Range rows) const {
  if (keeps_genotypes_) {
    for (Index place = place_of(panel, rows.begin); place < place_of(panel, rows.end); ++place) {
      *rows_[place] = vectorized_popcount<survey_genotypes>(copies_[place], observations_, presence_[place]);
    }
    return;
  }
  if (const StagedSource* staged = as_staged(source)) {
    staged->stage(rows.begin, {reinterpret_cast<double*>(copies_[place_of(panel, rows.begin)]), rows.size(),
                               observations_, copies_.stride / Index{sizeof(double)}});
  }
  const auto* earlier = dynamic_cast<const ZeroMadNotes*>(&source);
  const std::optional<Input> lent = borrows_rows(source) ? source.view() : std::nullopt;
  with_type(source.info().type, [&]<class V>(V) {
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Index place = place_of(panel, row);
      const void* values =
          lent ? static_cast<const std::byte*>(lent->data) + row * lent->row_stride_bytes : copies_[place];
      *rows_[place] = vectorized<survey_row<V>>(static_cast<const V*>(values), observations_, presence_[place]);
      rows_[place]->zero_mad = notes_mad_ && earlier != nullptr && earlier->had_zero_mad(row);
    }
  });
}

PanelNotes RowStore::notes(const Panel& panel) const {
  PanelNotes notes;
  for (Index row = panel.rows.begin; row < panel.rows.end; ++row) {
    const Index place = place_of(panel, row);
    if (has_gaps(place) && notes.missing_cells == 0) {
      notes.first_missing_row = row;
      notes.first_missing_column = 0;
      while (has_bit(presence(place), notes.first_missing_column)) ++notes.first_missing_column;
    }
    notes.missing_cells += observations_ - rows_[place]->present;
    if (rows_[place]->constant() && notes.constant_rows++ == 0) notes.first_constant_row = row;
    notes.zero_mad_rows += rows_[place]->zero_mad ? 1 : 0;
  }
  return notes;
}

bool RowStore::any_gaps(Range places) const {
  for (Index place = places.begin; place < places.end; ++place) {
    if (has_gaps(place)) return true;
  }
  return false;
}

void RowStore::count_shared(Range left, Range right, MatrixView<std::int32_t> out) const {
  vectorized_popcount<count_pairs>(this, left, right, out);
}

}  // namespace corr::cpu
