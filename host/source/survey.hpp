#pragma once

#include <vector>

#include "core/thread_pool.hpp"
#include "core/timeline.hpp"
#include "math/tally.hpp"
#include "source/source.hpp"

namespace corr {

struct Tallies {
  std::vector<math::Tally> variables;
  std::vector<math::Tally> observations;
};

/// Passes over whole host sources, each in one read. Of a sparse one it reads only the entries. The sums do not depend
/// on the number of threads.
class Surveyor {
 public:
  Surveyor(int threads, Index host_bytes, Timeline& timeline)
      : pool_(threads > 1 ? threads : 0), host_bytes_(host_bytes), timeline_(timeline) {}

  /// Throws InputError for a negative count.
  Tallies tally(const Source& source, math::Summand summand);
  std::vector<math::Scatter> scatter(const Source& source);

 private:
  /// Calls `measure(piece)` on the pool's threads, and `merge(piece, its result)` in the pieces' order.
  template <class Measure, class Merge>
  void walk(const Source& source, Measure measure, Merge merge);

  ThreadPool pool_;
  Index host_bytes_;
  Timeline& timeline_;
};

}  // namespace corr
