#include "core/precondition.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>

namespace corr {

void precondition_failed(const char* expectation, CallSite site) {
  throw Error(fmt::format("internal error at {}: expected that {}; please report it", site.text(), expectation));
}

}  // namespace corr
