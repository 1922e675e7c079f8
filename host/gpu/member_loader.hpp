#pragma once

#include <functional>

#include "gpu/batch_layout.hpp"
#include "gpu/context.hpp"
#include "member_weights.hpp"

namespace corr::gpu {

/// The same rows of a group's members, prepared as one tall panel.
struct LoadedMembers {
  kernels::PanelView view;
  bool has_gaps = false;
  BatchNotes notes;
  /// Without data if there are none.
  kernels::MemberWeights weights;
};

/// Brings members to the GPU from wherever they lie, and prepares them on the tile stream, which must be idle.
class MemberLoader {
 public:
  /// The arguments outlive it.
  MemberLoader(const Job& job, const BatchPlan& plan, const BatchLayout& layout, Context& context, Timeline& timeline)
      : job_(job), members_(*job.members), plan_(plan), layout_(layout), context_(context), timeline_(timeline) {}

  /// Waits until the slot is ready.
  LoadedMembers load(Index slot, Range group, int side, Range rows);

 private:
  using SourceAt = std::function<std::shared_ptr<const Source>(Index)>;

  /// The observations of a series that BatchLayout::staged holds.
  struct Staged {
    const Source* source = nullptr;
    Range columns;
  };

  void pack(const kernels::RawRows& raw, Range group, int side, Range rows);
  /// From a series that is in GPU memory, or is staged there.
  void gather(void* to, Range members, int side, Range rows);
  /// The series with the members' observations at their usual places, although the others may not be there.
  Input stage(Range members, int side);
  /// Packs `count` sources of one shape one below the other.
  void upload(void* to, Index count, const SourceAt& source_at);
  [[nodiscard]] cudaStream_t stream() const { return context_.tile_stream.get(); }

  const Job& job_;
  const Members& members_;
  const BatchPlan& plan_;
  const BatchLayout& layout_;
  Context& context_;
  Timeline& timeline_;
  StreamTimer timer_;
  std::array<Staged, 2> staged_;
};

/// The threads that fill and empty the ring: only the caller's for a single task, which saves waking one.
inline ThreadPool& copy_threads_for(Context& context, Index tasks) {
  return tasks > 1 && context.copy_threads ? *context.copy_threads : context.calling_thread;
}

}  // namespace corr::gpu
