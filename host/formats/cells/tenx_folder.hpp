#pragma once

#include "formats/format_handler.hpp"

namespace corr {

/// True for any folder without an extension too, so that the error says what it lacks.
bool is_tenx_folder(const std::string& path);

/// The matrix, the features and the barcodes. Each is empty if the folder lacks it.
std::vector<std::string> tenx_files(const std::string& folder);

std::unique_ptr<Source> open_tenx_folder(const Opening& opening);

}  // namespace corr
