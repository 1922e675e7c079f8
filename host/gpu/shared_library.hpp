#pragma once

#include <string>

namespace corr::gpu {

/// One of NVIDIA's libraries, loaded for good. Linking it would slow every start, also on the CPU.
class SharedLibrary {
 public:
  /// `name` is "cublas" for libcublas.so.`version`. Throws GpuError if it is not installed.
  SharedLibrary(const char* name, int version);

  /// Throws GpuError if it lacks the function.
  template <class Function>
  Function* find(const char* function) const {
    return reinterpret_cast<Function*>(address_of(function));
  }

 private:
  void* address_of(const char* function) const;

  std::string file_;
  void* handle_ = nullptr;
};

}  // namespace corr::gpu

/// For the members of a table of functions that derives from SharedLibrary.
#define CORR_FIND(name) find<decltype(name)>(#name)
