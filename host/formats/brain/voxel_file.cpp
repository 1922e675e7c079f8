#include "formats/brain/voxel_file.hpp"

#include <cstring>

#include "core/bytes.hpp"
#include "source/memory_source.hpp"

namespace corr {
namespace {

/// The most of a volume that one system call reads.
constexpr Index part_bytes = 64 * kib;
/// Copying this much costs as much as a system call, so shorter gaps between voxels are read.
constexpr Index shortest_skipped_bytes = 4 * kib;
/// What is transposed at once.
constexpr Index block_voxels = 2048;
constexpr Index block_volumes = 16;

template <Index Bytes>
void gather_as(std::span<const Index> voxels, const std::byte* part, Index first, std::byte* out) {
  for (std::size_t i = 0; i < voxels.size(); ++i)
    std::memcpy(out + i * Bytes, part + (voxels[i] - first) * Bytes, Bytes);
}

}  // namespace

void gather_voxels(std::span<const Index> voxels, const std::byte* part, Index first, Index element_bytes, void* out) {
  const auto gather = element_bytes == 1   ? gather_as<1>
                      : element_bytes == 2 ? gather_as<2>
                      : element_bytes == 4 ? gather_as<4>
                                           : gather_as<8>;
  gather(voxels, part, first, static_cast<std::byte*>(out));
}

VoxelFile::VoxelFile(InputFile file, std::shared_ptr<const Geometry> geometry, Index volumes)
    : file_(std::move(file)),
      geometry_(std::move(geometry)),
      grid_(std::get<VoxelGrid>(geometry_->layout)),
      element_bytes_(bytes_of(grid_.header.type())),
      info_{.name = file_.name(),
            .rows = std::ssize(grid_.voxels),
            .columns = volumes,
            .type = float_type_for(grid_.header.type()),
            .column_major = true,
            .on_disk = true,
            .read_buffer_bytes = part_bytes + std::min(file_.size(), block_voxels * block_volumes * element_bytes_)} {}

Encoding VoxelFile::encoding() const {
  return grid_.header.byte_swapped ? Encoding{} : DenseEncoding{grid_.header.type()};
}

void VoxelFile::read_lines(Range rows, Range columns, void* out, Index stride_bytes) const {
  const std::array<Index, 3> lengths = grid_.header.grid();
  const Index volume_voxels = lengths[0] * lengths[1] * lengths[2];
  const std::vector<Index>& voxels = grid_.voxels;
  Matrix<std::byte> part(1, part_bytes);
  for (Range run{rows.begin, rows.begin + 1}; run.begin < rows.end; run = {run.end, run.end + 1}) {
    const Index first = voxels[run.begin];
    while (run.end < rows.end && (voxels[run.end] + 1 - first) * element_bytes_ <= part_bytes &&
           (voxels[run.end] - voxels[run.end - 1]) * element_bytes_ < shortest_skipped_bytes) {
      ++run.end;
    }
    for (Index volume = columns.begin; volume < columns.end; ++volume) {
      file_.read(grid_.header.fields.vox_offset + (volume * volume_voxels + first) * element_bytes_, part.data(),
                 (voxels[run.end - 1] + 1 - first) * element_bytes_);
      gather_voxels(std::span(voxels).subspan(run.begin, run.size()), part.data(), first, element_bytes_,
                    static_cast<std::byte*>(out) + (volume - columns.begin) * stride_bytes +
                        (run.begin - rows.begin) * element_bytes_);
    }
  }
}

void VoxelFile::read(Range rows, Range columns, void* out, Index stride) const {
  if (rows.empty() || columns.empty()) return;
  Matrix<std::byte> lines(std::min(block_volumes, columns.size()),
                          std::min(block_voxels, rows.size()) * element_bytes_);
  Input block;
  block.data = lines.data();
  block.type = grid_.header.type();
  block.byte_swapped = grid_.header.byte_swapped;
  block.row_stride_bytes = element_bytes_;
  block.column_stride_bytes = lines.columns();
  for (Index down = 0; down < rows.pieces(block_voxels); ++down) {
    for (Index across = 0; across < columns.pieces(block_volumes); ++across) {
      const Range voxels = rows.piece(down, block_voxels);
      const Range volumes = columns.piece(across, block_volumes);
      read_lines(voxels, volumes, lines.data(), lines.columns());
      const Index corner = (voxels.begin - rows.begin) * stride + volumes.begin - columns.begin;
      convert(block, {0, voxels.size()}, {0, volumes.size()},
              static_cast<std::byte*>(out) + corner * bytes_of(info_.type), stride);
    }
  }
}

}  // namespace corr
