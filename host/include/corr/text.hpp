#pragma once

#include <corr/export.hpp>
#include <corr/matrix.hpp>
#include <string>
#include <string_view>

// The wording that corr's messages use, for fronts that add their own.
namespace corr {

/// "1.5 GiB".
CORR_API std::string format_bytes(double bytes);

/// "1 edge", "2 edges".
CORR_API std::string counted(Index count, std::string_view noun);

/// UTF-8 text with each control character and line separator spelled out, as in \n or \x1b.
CORR_API std::string printable(std::string_view text);

}  // namespace corr
