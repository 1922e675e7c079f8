#include <corr/error.hpp>

#include "gpu/cusolver.hpp"
#include "gpu/gpu_info.hpp"
#include "gpu/host_copy.hpp"
#include "gpu/resident_input.hpp"
#include "model/gpu_device.hpp"

namespace corr::gpu {

Survey survey() {
  return {.gpus = {},
          .obstacle = "this corr was built without CUDA; install the CUDA Toolkit and build it again",
          .versions = "not built in",
          .absent = true};
}

GpuInfo describe_gpu(int /*index*/) { throw NoGpu("cannot use a GPU: " + survey().obstacle); }

std::unique_ptr<GpuDevice> open_gpu(int /*index*/) { throw NoGpu("cannot use a GPU: " + survey().obstacle); }

void copy_to_host(void* /*to*/, const void* /*from*/, Index /*bytes*/, void* /*stream*/) { open_gpu(0); }

void copy_to_gpu(const Input& /*row*/, const void* /*from*/) { open_gpu(0); }

std::shared_ptr<const Source> prepare_resident(const InputSteps& /*steps*/, const SampleFactors& /*factors*/,
                                               const SourceInfo& /*info*/) {
  return nullptr;
}

std::optional<Tallies> tally_resident(const Source& /*source*/, math::Summand /*summand*/) { return std::nullopt; }

std::vector<math::Scatter> scatter_resident(const Source& /*source*/) {
  throw NoGpu("cannot use a GPU: " + survey().obstacle);
}

bool invert(MatrixView<double> /*matrix*/, int /*gpu*/) { throw NoGpu("cannot use a GPU: " + survey().obstacle); }

std::vector<double> decompose(MatrixView<double> /*matrix*/, int /*gpu*/) {
  throw NoGpu("cannot use a GPU: " + survey().obstacle);
}

bool solver_is_loaded() { return false; }

}  // namespace corr::gpu
