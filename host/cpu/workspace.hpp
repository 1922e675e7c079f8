#pragma once

#include "core/host_memory.hpp"
#include "model/plan.hpp"

namespace corr::cpu {

/// Equal arrays, one for each worker or for each row of the panel slots.
template <class T>
struct Arrays {
  T* data = nullptr;
  Index stride = 0;

  T* operator[](Index index) const { return data + index * stride; }
};

/// A row length that keeps long rows on cache lines of their own, and out of one another's cache sets.
template <class T>
constexpr Index padded(Index count) {
  constexpr Index line = 64 / sizeof(T);
  if (count < 4 * line) return count;
  const Index lines = ceil_div(count, line);
  return (lines % 8 == 0 ? lines + 1 : lines) * line;
}

/// Hands out the backend's memory. Every part takes what it needs in its constructor and touches none of it there, so
/// that constructing the parts without memory measures them.
class Workspace {
 public:
  Workspace(const Plan& plan, void* memory)
      : carver_(memory), workers_(plan.threads), rows_(plan.panel_slots * plan.panel_rows) {}

  template <class T>
  T* take(Index count) {
    return carver_.take<T>(count);
  }
  template <class T>
  Arrays<T> per_row(Index count = 1) {
    return {take<T>(rows_ * count), count};
  }
  template <class T>
  Arrays<T> per_worker(Index count) {
    const Index stride = round_up(count, 16);
    return {take<T>(workers_ * stride), stride};
  }
  [[nodiscard]] Index used() const { return carver_.used(); }

 private:
  Carver carver_;
  Index workers_;
  Index rows_;
};

}  // namespace corr::cpu
