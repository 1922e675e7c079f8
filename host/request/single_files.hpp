#pragma once

#include <corr/request.hpp>
#include <memory>

#include "runtime/runtime.hpp"

// Reading and writing data by itself, with no correlation in between.
namespace corr {

std::shared_ptr<const Source> read_source(const Runtime& runtime, const Request& request);
Report write_source(const Runtime& runtime, const Source& source, const Request& request);

}  // namespace corr
