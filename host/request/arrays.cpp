#include "request/arrays.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>
#include <cstdint>

#include "gpu/host_copy.hpp"

namespace corr {

std::shared_ptr<const Source> named_array(const Input& array, std::string name, std::vector<std::string> variables,
                                          std::vector<std::string> observations) {
  const auto fits = [](const auto& names, Index count) { return names.empty() || std::ssize(names) == count; };
  if (!fits(variables, array.rows) || !fits(observations, array.columns)) {
    throw UsageError(fmt::format("{} is {} x {}, but has names for {} x {}", name, array.rows, array.columns,
                                 variables.size(), observations.size()));
  }
  auto source = std::make_shared<MemorySource>(array, std::move(name));
  source->edit_info().variable_names = std::move(variables);
  source->edit_info().observation_names = std::move(observations);
  return source;
}

Range extent_of(const Input& array) {
  const auto first = static_cast<Index>(reinterpret_cast<std::uintptr_t>(array.data));
  const Index down = (array.rows - 1) * array.row_stride_bytes;
  const Index across = (array.columns - 1) * array.column_stride_bytes;
  const Index back = std::max<Index>(array.members - 1, 0) * array.member_stride_bytes;
  return {
      first + std::min<Index>(back, 0) + std::min<Index>(down, 0) + std::min<Index>(across, 0),
      first + std::max<Index>(back, 0) + std::max<Index>(down, 0) + std::max<Index>(across, 0) + bytes_of(array.type)};
}

std::shared_ptr<MemorySource> host_array(Input array, std::string name) {
  if (array.memory == Memory::host) return std::make_shared<MemorySource>(array, std::move(name));
  struct Copy {
    Matrix<std::byte> bytes;
    std::optional<MemorySource> source{};
  };
  const Range extent = extent_of(array);
  const Index lead = static_cast<Index>(reinterpret_cast<std::uintptr_t>(array.data)) - extent.begin;
  const auto copy = std::make_shared<Copy>(Copy{{1, extent.size()}});
  gpu::copy_to_host(copy->bytes.data(), static_cast<const std::byte*>(array.data) - lead, extent.size(), array.stream);
  array.data = copy->bytes.data() + lead;
  array.memory = Memory::host;
  return {copy, &copy->source.emplace(array, std::move(name))};
}

std::shared_ptr<const Source> readable_on_host(std::shared_ptr<const Source> source) {
  if (!is_on_gpu(*source)) return source;
  const std::shared_ptr<MemorySource> copy = host_array(*source->view(), source->info().name);
  copy->edit_info() = source->info();
  return copy;
}

}  // namespace corr
