#pragma once

#include <memory>
#include <string>

#include "core/thread_pool.hpp"
#include "core/timeline.hpp"
#include "model/backend.hpp"
#include "model/plan.hpp"

namespace corr::cpu {

/// The memory that the backend needs for a plan whose threads, panel_rows, panel_slots, tile_buffers and list_rows are
/// set. Pure and quick, and it never shrinks when one of those grows.
Index backend_bytes(const Job& job, const Plan& plan);

/// `memory` holds plan.backend_bytes, and the pool has plan.threads workers. All arguments outlive the backend.
std::unique_ptr<Backend> make_backend(const Job& job, const Plan& plan, void* memory, ThreadPool& pool,
                                      Timeline& timeline);

/// The BLAS library's version and the vector code that it chose.
std::string describe_blas();

}  // namespace corr::cpu
