#pragma once

#include <functional>
#include <memory>

#include "source/staged_source.hpp"

namespace corr::cpu {

/// Gives a source's values in host memory, which for one in GPU memory takes a copy.
using OnHost = std::function<std::shared_ptr<const Source>(std::shared_ptr<const Source>)>;

/// `on_host` is called at the first read(), if there is any.
std::shared_ptr<const StagedSource> make_staged_source(const std::shared_ptr<const Source>& unstaged, RowStages stages,
                                                       OnHost on_host);

}  // namespace corr::cpu
