#pragma once

#include <optional>
#include <span>
#include <string>

#include "formats/format_handler.hpp"

namespace corr {

std::span<const FormatHandler> format_handlers();

/// The format that the user named, or else that the file or its extension shows. A pipe holds text.
/// Throws UsageError if nothing tells.
const FormatHandler& input_format(const std::string& path, const std::optional<std::string>& named);

/// What the extension says. A pipe or device without one gets TSV, except /dev/null: .npy costs less to throw away.
const FormatHandler& output_format(const std::string& path);

/// ".npy, .csv or .tsv": the extensions of the formats that pass the test, for writing.
std::string extensions_written(const std::function<bool(const FormatHandler&)>& test);

}  // namespace corr
