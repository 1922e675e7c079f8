#pragma once

#include "formats/format_handler.hpp"

namespace corr {

/// Cell Ranger's folder of a matrix with its features and barcodes, and its .h5 file of the same.
FormatHandler tenx_folder_handler();
FormatHandler tenx_h5_handler();
/// AnnData.
FormatHandler h5ad_handler();

std::unique_ptr<Source> open_tenx_h5(const Opening& opening);
std::unique_ptr<Source> open_h5ad(const Opening& opening);

}  // namespace corr
