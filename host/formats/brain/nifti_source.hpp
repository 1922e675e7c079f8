#pragma once

#include "formats/brain/image_file.hpp"
#include "formats/format_handler.hpp"

namespace corr {

/// The series of an image's voxels. A plain file stays on disk; of a gzipped one, the chosen voxels are held.
std::unique_ptr<Source> open_voxels(ImageFile image, const Opening& opening);

}  // namespace corr
