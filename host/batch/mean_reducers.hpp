#pragma once

#include <functional>
#include <memory>

#include "core/thread_pool.hpp"
#include "model/backend.hpp"
#include "model/plan.hpp"

namespace corr {

/// Takes edges and summaries from a mean. Whichever device averages a tile, the CPU's reducers read it from host
/// memory: beside computing it in every member, that costs little.
class MeanReducers {
 public:
  /// Gives the sink a finished tile.
  using Average = std::function<void(const Tile&, BlockSink&)>;

  virtual ~MeanReducers() = default;

  /// As Backend::begin. A tile is done when consume() returns.
  virtual Reducer& begin(const Reduction& reduction) = 0;
};

/// The job and the pool outlive them.
std::unique_ptr<MeanReducers> make_mean_reducers(const Job& job, const Plan& plan, ThreadPool& pool,
                                                 MeanReducers::Average average);

/// What they allocate with a pool of so many threads.
Index mean_reducers_bytes(const Job& job, const Plan& plan, int threads);

}  // namespace corr
