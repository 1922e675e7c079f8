#pragma once

#include <corr/data.hpp>
#include <vector>

#include "formats/brain/image_file.hpp"
#include "formats/reading/allowance.hpp"

// The two ways to choose an image's voxels. Both give their places in a volume, ascending.
namespace corr {

/// Those where the mask is neither 0 nor NaN. Throws InputError if there are none, or if it is on another grid.
std::vector<Index> masked_voxels(const Data& mask, const ImageFile& image, const Allowance& allowance);

/// Finds those that take two different finite values.
class VaryingVoxels {
 public:
  static constexpr Index bytes_per_voxel = sizeof(double) + 1;

  VaryingVoxels(const NiftiHeader& header, Index voxels);

  /// Takes a part of a volume as it is stored, and tells whether all its voxels are known to vary.
  /// Threads may add parts that do not overlap.
  bool add(Range voxels, const std::byte* stored);
  [[nodiscard]] std::vector<Index> found() const;

 private:
  const NiftiHeader& header_;
  /// Each voxel's latest finite value, or NaN.
  std::vector<double> latest_;
  std::vector<char> varies_;
};

}  // namespace corr
