#pragma once

#include <memory>
#include <span>

#include "files/input_file.hpp"
#include "formats/brain/geometry.hpp"

namespace corr {

/// Copies the voxels' elements to `out`, from a part of a volume that starts at the voxel `first`.
void gather_voxels(std::span<const Index> voxels, const std::byte* part, Index first, Index element_bytes, void* out);

/// The unscaled series of some voxels of a plain NIfTI file, which stay in it.
class VoxelFile : public Source {
 public:
  /// The geometry is a VoxelGrid.
  VoxelFile(InputFile file, std::shared_ptr<const Geometry> geometry, Index volumes);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const override;
  [[nodiscard]] Encoding encoding() const override;
  void read_lines(Range rows, Range columns, void* out, Index stride_bytes) const override;
  void check_unchanged() const override { file_.check_unchanged(); }

 private:
  InputFile file_;
  std::shared_ptr<const Geometry> geometry_;
  const VoxelGrid& grid_;
  Index element_bytes_;
  SourceInfo info_;
};

}  // namespace corr
