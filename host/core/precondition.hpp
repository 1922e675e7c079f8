#pragma once

#include "core/call_site.hpp"

namespace corr {

[[noreturn]] void precondition_failed(const char* expectation, CallSite site);

/// Checks what one part of corr promises another, in every build. A broken promise is a bug in corr, never bad input:
/// it throws an Error that gives the expectation and the line.
inline void precondition(bool holds, const char* expectation, CallSite site = CallSite::here()) {
  if (!holds) precondition_failed(expectation, site);
}

}  // namespace corr
