#pragma once

#include <unistd.h>

#include <corr/engine.hpp>
#include <memory>
#include <tuple>
#include <utility>

namespace corr::r {

/// The process's one engine. It is kept from call to call, with its threads and its GPU context.
class SharedEngine {
 public:
  /// Calls work(engine) on an engine with these resources.
  template <class Work>
  auto use(const Resources& resources, Work work) {
    settle();
    if (engine_ == nullptr || key(resources) != key(resources_)) {
      engine_.reset();
      engine_ = std::make_unique<Engine>(resources);
      resources_ = resources;
    }
    const Busy busy(busy_);
    try {
      return work(*engine_);
    } catch (GpuError& error) {
      if (getpid() == loaded_in_) throw;
      error.reword(std::string(error.text()) + "; CUDA does not survive a fork, so use parallel::makeCluster()");
      throw;
    }
  }

  void release() {
    settle();
    engine_.reset();
  }

 private:
  struct Busy {
    explicit Busy(bool& busy) : flag(busy) { flag = true; }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() { flag = false; }
    bool& flag;
  };

  static std::tuple<int, Index, Index, int> key(const Resources& resources) {
    return {resources.gpu, resources.gpu_memory, resources.host_memory, resources.threads};
  }

  void settle() {
    if (busy_) throw UsageError("corrgpu cannot be used from a handler that interrupts one of its own calls");
    // A child of mclapply() has the engine's memory but not its threads, so destroying it would wait for ever.
    if (std::exchange(owner_, getpid()) != getpid()) std::ignore = engine_.release();
  }

  std::unique_ptr<Engine> engine_;
  Resources resources_;
  bool busy_ = false;
  pid_t loaded_in_ = getpid();
  pid_t owner_ = loaded_in_;
};

}  // namespace corr::r
