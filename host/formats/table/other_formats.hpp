#pragma once

#include "formats/table/byte_stream.hpp"

namespace corr::table {

/// Throws InputError if the stream starts as something other than a text table does. Where it is a known format, the
/// error names it and gives a command that converts it.
void refuse_other_formats(ByteStream& stream);

/// The same for a file that is not yet open: throws UsageError if its extension is that of such a format.
void refuse_other_extensions(const std::string& path);

}  // namespace corr::table
