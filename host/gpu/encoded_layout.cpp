#include "gpu/encoded_layout.hpp"

#include "packed_entries.hpp"
#include "source/memory_source.hpp"
#include "source/staged_source.hpp"

namespace corr::gpu {
namespace {

using kernels::IntegerRows;
using kernels::IntegerSums;

/// On shorter rows, storing the int32 sums and finishing them in float64 costs more than int8 saves over the fp16
/// product. It pays sooner where the other way is float64, or the path for gaps.
constexpr Index length_to_beat_fp16 = 4096;
constexpr Index length_to_beat_slower_paths = 1024;
/// A product with this many rows on each side keeps the largest GPUs busy without being split.
constexpr Index integer_part_side = 2048;
constexpr Index shortest_split = 4096;

bool holds_bytes(const Source& source) {
  const Encoding encoding = source.encoding();
  const auto* dense = std::get_if<DenseEncoding>(&encoding);
  return dense != nullptr && bytes_of(dense->type) == 1;
}

Index most_entries(const SparseEncoding& encoding, Range rows, Index panel_rows) {
  Index most = 0;
  for (Index index = 0; index < rows.pieces(panel_rows); ++index) {
    const Range panel = rows.piece(index, panel_rows);
    most = std::max(most, encoding.entries_before[panel.end] - encoding.entries_before[panel.begin]);
  }
  return most;
}

Index bytes_of_one_side(const Source& source, Index panel_rows) {
  if (!needs_decoding(source)) return 0;
  const SourceInfo& info = source.info();
  const Index rows = std::min(panel_rows, info.rows);
  const Encoding encoding = source.encoding();
  if (const auto* sparse = std::get_if<SparseEncoding>(&encoding)) {
    const bool narrow = packs_narrow(*sparse, rows * info.columns);
    return most_entries(*sparse, {0, info.rows}, panel_rows) *
           static_cast<Index>(narrow ? sizeof(kernels::NarrowEntry) : sizeof(kernels::WideEntry));
  }
  return info.column_major ? info.columns * line_bytes(encoding, rows) : rows * line_bytes(encoding, info.columns);
}

IntegerSums shape_of_sums(const Job& job, Index panel_rows) {
  const auto side = [&](Index rows) { return round_up(std::min({rows, panel_rows, integer_part_side}), 16); };
  IntegerSums sums{.rows = side(job.rows()), .columns = side(job.partners())};
  // cuBLAS gives each thread block about 128 x 256 sums.
  const Index to_fill_gpu =
      integer_part_side * integer_part_side / (round_up(sums.rows, 128) * round_up(sums.columns, 256));
  sums.splits = round_up(ceil_div(job.observations(), IntegerSums::longest_split),
                         std::min(to_fill_gpu, ceil_div(job.observations(), shortest_split)));
  return sums;
}

}  // namespace

bool needs_decoding(const Source& source) {
  const Encoding encoding = source.encoding();
  const auto* dense = std::get_if<DenseEncoding>(&encoding);
  if (dense == nullptr) return !std::holds_alternative<std::monostate>(encoding);
  const SourceInfo& info = source.info();
  return info.column_major || dense->type != (info.type == Precision::f32 ? ElementType::f32 : ElementType::f64);
}

Index line_bytes(const Encoding& encoding, Index length) {
  const auto* dense = std::get_if<DenseEncoding>(&encoding);
  return dense != nullptr ? length * bytes_of(dense->type) : ceil_div(length, genotypes_per_byte);
}

bool packs_narrow(const SparseEncoding& encoding, Index cells) {
  return encoding.type == ElementType::f32 && cells <= Index{1} << 32;
}

std::span<const double> observation_scales(const Source& source) {
  const Encoding encoding = before_stages(source).encoding();
  const auto* sparse = std::get_if<SparseEncoding>(&encoding);
  return sparse != nullptr ? sparse->observation_scales : std::span<const double>{};
}

Index encoded_bytes(const Job& job, Index panel_rows) {
  return std::max(bytes_of_one_side(before_stages(*job.left), panel_rows),
                  job.symmetric ? 0 : bytes_of_one_side(before_stages(*job.right), panel_rows));
}

bool shares_decoded_rows(const Job& job) { return is_gap_free(*job.left) && is_gap_free(*job.right); }

bool multiplies_integers(const Job& job) {
  // A partner with gaps needs the squares of the values too, and only those of genotypes fit into int8.
  if (sums_genotypes(job)) return job.observations() >= length_to_beat_slower_paths;
  return allows_integer_sums(job) && holds_bytes(*job.left) && holds_bytes(*job.right) &&
         job.observations() >= (job.precision == Precision::f32 ? length_to_beat_fp16 : length_to_beat_slower_paths);
}

IntegerRows carve_integer_rows(const Job& job, Index panel_rows, Carver& carver) {
  const Index splits = shape_of_sums(job, panel_rows).splits;
  IntegerRows rows{.depth = splits * round_up(ceil_div(job.observations(), splits), IntegerRows::alignment),
                   .genotypes = holds_genotypes(*job.left)};
  rows.data = carver.take<std::int8_t>(round_up(panel_rows, IntegerRows::row_group) * rows.stride());
  rows.totals = carver.take<kernels::IntegerTotals>(panel_rows);
  return rows;
}

IntegerSums carve_integer_sums(const Job& job, Index panel_rows, Carver& carver) {
  IntegerSums sums = shape_of_sums(job, panel_rows);
  const bool gap_terms = holds_genotypes(*job.left) && job.visits_gaps();
  const Index terms = gap_terms ? static_cast<Index>(kernels::IntegerTerm::count) : 1;
  sums.data = carver.take<std::int32_t>(terms * sums.splits * sums.split_step());
  return sums;
}

}  // namespace corr::gpu
