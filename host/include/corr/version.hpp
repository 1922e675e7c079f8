#pragma once

#include <corr/export.hpp>
#include <string_view>

namespace corr {

CORR_API std::string_view version();

}  // namespace corr
