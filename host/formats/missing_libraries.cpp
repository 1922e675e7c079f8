// What stands in for the formats whose libraries a build did not find. See cmake/Formats.cmake.

#include <fmt/core.h>

#include "formats/brain/brain_formats.hpp"
#include "formats/cells/cell_formats.hpp"

namespace corr {
namespace {

[[noreturn, maybe_unused]] void refuse_without(const std::string& path, std::string_view libraries,
                                               std::string_view packages) {
  throw UsageError(
      fmt::format("{}: this corr was built without {}; install {} (on Debian or Ubuntu), and build it again", path,
                  libraries, packages));
}

}  // namespace

#ifdef CORR_WITHOUT_HDF5
std::unique_ptr<Source> open_h5ad(const Opening& opening) { refuse_without(opening.path, "HDF5", "libhdf5-dev"); }
std::unique_ptr<Source> open_tenx_h5(const Opening& opening) { return open_h5ad(opening); }
#endif

#ifdef CORR_WITHOUT_IMAGES
std::unique_ptr<Output> create_summary_image(const std::string& path) {
  refuse_without(path, "niftilib or pugixml", "libnifti2-dev and libpugixml-dev");
}
std::unique_ptr<Output> create_image(const MatrixFile& matrix) { return create_summary_image(matrix.path); }
std::unique_ptr<Source> open_nifti(const Opening& opening) {
  refuse_without(opening.path, "niftilib or pugixml", "libnifti2-dev and libpugixml-dev");
}
std::unique_ptr<Source> open_cifti(const Opening& opening) { return open_nifti(opening); }
#endif

}  // namespace corr
