#pragma once

#include "formats/format_handler.hpp"

namespace corr {

FormatHandler nifti_handler();
FormatHandler cifti_handler();

// Each of the two tells CIFTI by its content. They differ in that only the first takes the mask as meant for it.
std::unique_ptr<Source> open_nifti(const Opening& opening);
std::unique_ptr<Source> open_cifti(const Opening& opening);

/// The matrix of a .dconn.nii or .pconn.nii file, or else maps: one for each variable of a second input or a query.
std::unique_ptr<Output> create_image(const MatrixFile& matrix);
/// One map for each summary.
std::unique_ptr<Output> create_summary_image(const std::string& path);

}  // namespace corr
