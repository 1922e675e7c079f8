#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include "gpu/gpu_info.hpp"
#include "model/gpu_device.hpp"

namespace corr::gpu {
namespace {

constexpr int oldest_compute_capability = 75;

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

GpuInfo ask_about(int index) {
  cudaDeviceProp gpu{};
  cudaGetDeviceProperties(&gpu, index);
  GpuInfo info{gpu.name, gpu.major * 10 + gpu.minor, static_cast<Index>(gpu.totalGlobalMem),
               fmt::format("{:04x}:{:02x}:{:02x}.0", gpu.pciDomainID, gpu.pciBusID, gpu.pciDeviceID),
               gpu.multiProcessorCount};
  cudaDeviceGetAttribute(&info.float64_slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, index);
  return info;
}

}  // namespace

Survey survey() {
  Survey found;
  int driver = 0;
  cudaDriverGetVersion(&driver);
  found.versions =
      fmt::format("runtime {}, driver {}", version_text(CUDART_VERSION), driver > 0 ? version_text(driver) : "none");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (driver == 0) {
    found.obstacle = "no NVIDIA driver is installed; install one, or run on the CPU";
  } else if (status == cudaErrorInsufficientDriver) {
    found.obstacle = fmt::format("the driver supports CUDA {} but corr needs {}; update it", version_text(driver),
                                 version_text(CUDART_VERSION));
  } else if (status != cudaSuccess) {
    found.obstacle = fmt::format("{}; check nvidia-smi and CUDA_VISIBLE_DEVICES", cudaGetErrorString(status));
  }
  found.absent = driver == 0 || status == cudaErrorNoDevice;
  for (int index = 0; status == cudaSuccess && index < count; ++index) found.gpus.push_back(ask_about(index));
  cudaGetLastError();
  return found;
}

GpuInfo describe_gpu(int index) {
  const Survey found = survey();
  if (found.absent) throw NoGpu("cannot use a GPU: " + found.obstacle);
  if (!found.obstacle.empty()) throw GpuError("cannot use a GPU: " + found.obstacle);
  if (index >= std::ssize(found.gpus)) {
    throw GpuError(fmt::format("there is no GPU {}: this machine has {}, numbered from 0; choose one with {}", index,
                               found.gpus.size(), mention("gpu")));
  }
  const GpuInfo& info = found.gpus[index];
  if (info.compute_capability < oldest_compute_capability) {
    throw GpuError(fmt::format("cannot use the {}: it is sm_{}, and corr needs sm_{} or newer; use {}", info.name,
                               info.compute_capability, oldest_compute_capability, mention("device", "cpu")));
  }
  return info;
}

}  // namespace corr::gpu
