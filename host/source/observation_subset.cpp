#include "source/observation_subset.hpp"

#include <algorithm>
#include <utility>

#include "core/bytes.hpp"

namespace corr {
namespace {

constexpr Index buffered_values = 64 * kib;

}  // namespace

Index ObservationSubset::buffer_bytes(const SourceInfo& whole) {
  return std::min(whole.rows * whole.columns, std::max(buffered_values, whole.columns)) * bytes_of(whole.type);
}

ObservationSubset::ObservationSubset(const Source& whole, std::vector<Index> kept)
    : whole_(whole), kept_(std::move(kept)), info_(whole.info()) {
  info_.columns = std::ssize(kept_);
  info_.read_buffer_bytes += buffer_bytes(whole.info());
  if (info_.observation_names.empty()) return;
  info_.observation_names.clear();
  for (const Index column : kept_) info_.observation_names.push_back(whole.info().observation_names[column]);
}

void ObservationSubset::read(Range rows, Range columns, void* out, Index stride) const {
  if (columns.empty()) return;
  const auto [least, most] = std::minmax_element(kept_.begin() + columns.begin, kept_.begin() + columns.end);
  const Range covered{*least, *most + 1};
  const Index height = std::clamp<Index>(buffered_values / covered.size(), 1, std::max<Index>(rows.size(), 1));
  with_type(info_.type, [&]<class T>(T) {
    Matrix<T> buffer(height, covered.size());
    for (Index piece = 0; piece < rows.pieces(height); ++piece) {
      const Range some = rows.piece(piece, height);
      whole_.read(some, covered, buffer.data(), covered.size());
      for (Index i = 0; i < some.size(); ++i) {
        T* row = static_cast<T*>(out) + (some.begin - rows.begin + i) * stride;
        for (Index j = 0; j < columns.size(); ++j) row[j] = buffer(i, kept_[columns.begin + j] - covered.begin);
      }
    }
  });
}

}  // namespace corr
