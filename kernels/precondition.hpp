#pragma once

#include <stdexcept>
#include <string>

namespace corr::kernels {

/// For what a launcher assumes of its caller. A kernel would go on to give wrong numbers, so it is checked in every
/// build; a failure is a bug in corr, never the user's input.
inline void require(bool holds, const char* assumption) {
  if (!holds) throw std::logic_error(std::string("a kernel was launched wrongly: ") + assumption);
}

}  // namespace corr::kernels
