#pragma once

#include "formats/format_handler.hpp"
#include "formats/text/text_stream.hpp"

namespace corr {

FormatHandler text_handler();

/// The separator and the compression that the path's extension asks for.
TextOptions text_options(const std::string& path, const WriterResources& resources);

/// The size of `numbers` as text of about `digits` characters each.
FileSize size_of_text(double numbers, double digits, bool gzip);

}  // namespace corr
