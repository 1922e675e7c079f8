#pragma once

#include <corr/matrix.hpp>
#include <cstddef>
#include <memory>

#include "core/range.hpp"

namespace corr {

class Timeline;

/// Hands out consecutive aligned arrays of one allocation. With no base it only measures, so that one function can
/// both size a layout for the planner and make it.
class Carver {
 public:
  /// What cudaMalloc gives, and so enough for any vector load.
  static constexpr Index alignment = 256;

  explicit Carver(void* base = nullptr) : base_(static_cast<std::byte*>(base)) {}

  template <class T>
  T* take(Index count) {
    std::byte* start = base_ != nullptr ? base_ + used_ : nullptr;
    used_ += round_up(count * Index{sizeof(T)}, alignment);
    return reinterpret_cast<T*>(start);
  }
  [[nodiscard]] Index used() const { return used_; }

 private:
  std::byte* base_;
  Index used_ = 0;
};

/// Fresh, aligned huge pages of its own.
std::shared_ptr<void> allocate_pages(Index bytes);

/// Host memory that is kept from job to job.
class HostArena {
 public:
  /// At least `bytes` of uninitialized memory; what it held before is lost.
  void* reserve(Index bytes, Timeline& timeline);
  void release(Timeline& timeline);
  [[nodiscard]] Index bytes() const { return bytes_; }

 private:
  std::shared_ptr<void> storage_;
  Index bytes_ = 0;
};

}  // namespace corr
