#pragma once

#include "formats/table/byte_stream.hpp"

namespace corr::table {

/// Undoes gzip, and converts to UTF-8 from the encoding that a byte-order mark names. Other bytes pass unchanged.
/// The limit on gzip's expansion leaves out the first `expected_bytes`, for a caller that knows what is to come.
std::unique_ptr<ByteStream> decode(std::unique_ptr<ByteStream> bytes, Index expected_bytes = 0);

}  // namespace corr::table
