#include <corr/version.hpp>

namespace corr {

std::string_view version() { return CORR_VERSION; }

}  // namespace corr
