#pragma once

#include "formats/table/byte_stream.hpp"

namespace corr::table {

/// Undoes gzip, and converts to UTF-8 from the encoding that a byte-order mark names. Other bytes pass unchanged.
std::unique_ptr<ByteStream> decode(std::unique_ptr<ByteStream> bytes);

}  // namespace corr::table
