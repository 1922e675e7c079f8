#include "gpu/resident_input.hpp"

#include <algorithm>
#include <utility>

#include "gpu/cuda.hpp"
#include "gpu/panel_loader.hpp"
#include "model/gpu_device.hpp"
#include "source/memory_source.hpp"
#include "value_steps.hpp"

namespace corr::gpu {
namespace {

int device_of(const Input& array) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, array.data), "find an array's GPU");
  return std::max(attributes.device, 0);
}

/// Work on one array, with small arrays beside it in GPU memory for as long as this lives.
class ResidentWork {
 public:
  explicit ResidentWork(const Source& source) : array_(source.view().value_or(Input{})), scope_(device_of(array_)) {}

  [[nodiscard]] cudaStream_t stream() const { return static_cast<cudaStream_t>(array_.stream); }
  [[nodiscard]] kernels::ResidentArray array() const {
    return {strided(array_), array_.type == ElementType::f64, array_.rows, array_.columns};
  }

  /// Null for none.
  template <class T>
  T* upload(const std::vector<T>& items) {
    if (items.empty()) return nullptr;
    void* copy = arrays_.emplace_back(allocate_device(std::ssize(items) * Index{sizeof(T)})).get();
    check(cudaMemcpyAsync(copy, items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice, stream()), "upload");
    return static_cast<T*>(copy);
  }

  const Index* upload(const Picks& picks) { return picks ? upload(*picks) : nullptr; }

  template <class T>
  void download(const T* from, std::vector<T>& to) const {
    check(cudaGetLastError(), "prepare an input");
    check(cudaMemcpyAsync(to.data(), from, to.size() * sizeof(T), cudaMemcpyDeviceToHost, stream()), "download");
    check(cudaStreamSynchronize(stream()), "prepare an input");
  }

 private:
  Input array_;
  DeviceScope scope_;
  std::vector<DeviceMemory> arrays_;
};

}  // namespace

std::shared_ptr<const Source> prepare_resident(const InputSteps& steps, const SampleFactors& factors,
                                               const SourceInfo& info) try {
  struct Copy {
    DeviceMemory memory;
    std::optional<MemorySource> source{};
  };
  ResidentWork work(*steps.opened);
  const Index element = bytes_of(info.type);
  const auto copy = std::make_shared<Copy>();
  copy->memory = allocate_device(info.rows * info.columns * element);
  std::vector<unsigned> refused(1);
  unsigned* flag = work.upload(refused);
  kernels::apply_steps(work.array(),
                       {.variables = work.upload(steps.variables),
                        .observations = work.upload(steps.observations),
                        .amounts = work.upload(factors.amounts),
                        .amounts_of_variables = info.variables_are_cells,
                        .clr = factors.clr,
                        .target = factors.target,
                        .transform = static_cast<math::Transform>(steps.transform),
                        .transformed = work.upload(steps.transformed)},
                       {{copy->memory.get(), info.columns}, info.type == Precision::f64, info.rows, info.columns}, flag,
                       work.stream());
  work.download(flag, refused);
  if (refused[0] != 0) return nullptr;

  Input array = steps.opened->view().value_or(Input{});
  array.data = copy->memory.get();
  array.type = info.type == Precision::f64 ? ElementType::f64 : ElementType::f32;
  array.rows = info.rows;
  array.columns = info.columns;
  array.row_stride_bytes = info.columns * element;
  array.column_stride_bytes = element;
  SourceInfo& copied = copy->source.emplace(array, info.name).edit_info() = info;
  copied.column_major = false;
  copied.read_buffer_bytes = 0;
  return {copy, &*copy->source};
} catch (const GpuFull&) {
  return nullptr;
}

std::optional<Tallies> tally_resident(const Source& source, math::Summand summand) {
  ResidentWork work(source);
  Tallies tallies{std::vector<math::Tally>(source.info().rows), std::vector<math::Tally>(source.info().columns)};
  std::vector<unsigned> negative(1);
  unsigned* flag = work.upload(negative);
  const auto add_up = [&](const kernels::ResidentArray& lines, std::vector<math::Tally>& sums) {
    math::Tally* on_gpu = work.upload(sums);
    kernels::tally_rows(lines, summand, on_gpu, flag, work.stream());
    work.download(on_gpu, sums);
  };
  add_up(work.array(), tallies.variables);
  add_up(work.array().transposed(), tallies.observations);
  work.download(flag, negative);
  if (negative[0] != 0 && summand != math::Summand::none) return std::nullopt;
  return tallies;
}

std::vector<math::Scatter> scatter_resident(const Source& source) {
  ResidentWork work(source);
  std::vector<math::Scatter> scatters(source.info().rows);
  math::Scatter* on_gpu = work.upload(scatters);
  kernels::scatter_rows(work.array(), on_gpu, work.stream());
  work.download(on_gpu, scatters);
  return scatters;
}

}  // namespace corr::gpu
