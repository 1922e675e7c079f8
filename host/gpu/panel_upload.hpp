#pragma once

#include <memory>

#include "gpu/context.hpp"
#include "gpu/layout.hpp"
#include "model/backend.hpp"

namespace corr::gpu {

/// One panel's way from a source in host memory or in a file to its values on the GPU. Each encoding has its own.
class PanelUpload {
 public:
  /// All that it refers to outlives the upload.
  struct Route {
    const Source& source;
    Panel panel;
    /// The values end in its raw rows, or for Product::int8 in its integer rows.
    const Slot& slot;
    /// SparseEncoding::observation_scales in GPU memory, or null.
    const double* scales;
    Context& context;
    Timeline& timeline;
  };

  /// From the caller's pinned memory it starts the copy at once, and then has no tasks.
  static std::shared_ptr<PanelUpload> make(const Route& route);
  virtual ~PanelUpload() = default;

  /// Tasks for the copy threads, which send their parts through the ring. The prepare stream waits for each part.
  [[nodiscard]] virtual Index tasks() const = 0;
  virtual void run(Index task, int worker) = 0;

  /// The copy from pinned memory, if there is one, for which the prepare stream does not wait by itself.
  [[nodiscard]] virtual StreamTimer* direct_copy() const { return nullptr; }

  /// After the last task: queues the kernel that turns what arrived into values, if they are not values yet.
  virtual void decode(cudaStream_t /*stream*/) const {}
};

}  // namespace corr::gpu
