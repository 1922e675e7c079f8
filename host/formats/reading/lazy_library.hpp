#pragma once

#include <dlfcn.h>

#include <string>
#include <string_view>

namespace corr {

/// Loads a shared library that most runs do not need, and that would slow the start of all if it were linked. `file` is
/// its name where corr was built. A wheel has its own copy instead, behind a stub; see cmake/Formats.cmake.
/// Null if neither loads; dlerror() then has the reason.
inline void* load_lazily(std::string_view name, const char* file) {
  void* carried = dlopen(("libcorr_" + std::string(name) + ".so").c_str(), RTLD_LAZY);
  return carried != nullptr ? carried : dlopen(file, RTLD_LAZY);
}

}  // namespace corr
