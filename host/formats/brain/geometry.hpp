#pragma once

#include <string>
#include <variant>
#include <vector>

#include "formats/brain/nifti_header.hpp"

namespace corr {

struct VoxelGrid {
  NiftiHeader header;
  /// Each variable's place in a volume, with i fastest. They ascend.
  std::vector<Index> voxels;
};

/// A CIFTI file's brain models or parcels.
struct BrainMap {
  bool parcels = false;
  Index length = 0;
  /// The element MatrixIndicesMap.
  std::string xml;
};

struct Geometry {
  std::variant<VoxelGrid, BrainMap> layout;
};

/// Null unless the source is an image of that kind.
template <class Layout>
const Layout* geometry_of(const SourceInfo& info) {
  return info.geometry != nullptr ? std::get_if<Layout>(&info.geometry->layout) : nullptr;
}

}  // namespace corr
