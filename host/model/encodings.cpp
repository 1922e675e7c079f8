#include "model/encodings.hpp"

#include "source/memory_source.hpp"
#include "source/staged_source.hpp"

namespace corr {

bool holds_genotypes(const Source& source) { return std::holds_alternative<GenotypeEncoding>(source.encoding()); }

bool is_gap_free(const Source& source) {
  using enum ElementType;
  const Encoding encoding = before_stages(source).encoding();
  if (const auto* dense = std::get_if<DenseEncoding>(&encoding)) {
    return dense->type != f16 && dense->type != bf16 && dense->type != f32 && dense->type != f64;
  }
  const auto* sparse = std::get_if<SparseEncoding>(&encoding);
  return sparse != nullptr && !sparse->may_have_gaps;
}

std::optional<Index> sparse_entries(const Source& source) {
  const Encoding encoding = before_stages(source).encoding();
  const auto* sparse = std::get_if<SparseEncoding>(&encoding);
  return sparse != nullptr ? std::optional(sparse->entries_before.back()) : std::nullopt;
}

double bytes_as_stored(const Source& prepared) {
  const Source& source = before_stages(prepared);
  const SourceInfo& info = source.info();
  const double cells = static_cast<double>(info.rows) * static_cast<double>(info.columns);
  if (holds_genotypes(source)) return cells / genotypes_per_byte;
  // An entry is its value and a place of the same size.
  if (const auto entries = sparse_entries(source)) return static_cast<double>(*entries * 2 * bytes_of(info.type));
  const Encoding encoding = source.encoding();
  const auto* dense = std::get_if<DenseEncoding>(&encoding);
  return cells * static_cast<double>(dense != nullptr ? bytes_of(dense->type) : bytes_of(info.type));
}

bool allows_integer_sums(const Job& job) {
  return job.math == Math::automatic && job.weights == nullptr &&
         (job.method == Method::pearson || job.method == Method::covariance || job.method == Method::cosine);
}

bool sums_genotypes(const Job& job) {
  return allows_integer_sums(job) && holds_genotypes(*job.left) && holds_genotypes(*job.right);
}

}  // namespace corr
