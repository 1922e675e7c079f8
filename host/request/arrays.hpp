#pragma once

#include <corr/data.hpp>
#include <memory>

#include "source/memory_source.hpp"

namespace corr {

/// The addresses that an array spans.
Range extent_of(const Input& array);

/// The array as a source that can be read(): for GPU memory, a copy.
std::shared_ptr<MemorySource> host_array(Input array, std::string name);

/// The source itself if it can be read(), or else a copy of its GPU memory.
std::shared_ptr<const Source> readable_on_host(std::shared_ptr<const Source> source);

}  // namespace corr
