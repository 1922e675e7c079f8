#include "gpu/shared_library.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <corr/error.hpp>

namespace corr::gpu {

SharedLibrary::SharedLibrary(const char* name, int version) : file_(fmt::format("lib{}.so.{}", name, version)) {
  for (const char* folder : {"", CORR_TOOLKIT_LIBRARIES "/", "/usr/local/cuda/lib64/"}) {
    handle_ = dlopen((folder + file_).c_str(), RTLD_LAZY);
    if (handle_ != nullptr) return;
  }
  throw GpuError(fmt::format("cannot load {}; install the CUDA Toolkit {} or the nvidia-{} package, or use {}", file_,
                             CUDART_VERSION / 1000, name, mention("device", "cpu")));
}

void* SharedLibrary::address_of(const char* function) const {
  void* address = dlsym(handle_, function);
  if (address == nullptr) throw GpuError(fmt::format("{} lacks {}; install a newer one", file_, function));
  return address;
}

}  // namespace corr::gpu
