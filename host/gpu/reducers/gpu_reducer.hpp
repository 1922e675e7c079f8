#pragma once

#include <memory>

#include "gpu/reducers/reducer_tiles.hpp"
#include "model/reducer.hpp"

namespace corr::gpu {

/// What the reducers work with. All of it outlives them.
struct ReducerSetup {
  const Job& job;
  const Plan& plan;
  const ReducerScratch& scratch;
  ReducerTiles& tiles;
  TileStream& stream;
  Context& context;
  ThreadPool& pool;
};

/// A Reducer whose kernels all run on the tile stream. The GPU is current in begin() and queue().
class GpuReducer : public Reducer {
 public:
  explicit GpuReducer(const ReducerSetup& setup) : setup_(setup) {}

  virtual void begin(const Reduction& reduction) = 0;

  Completion consume(const Tile& tile) final {
    const DeviceScope scope(setup_.context.device);
    queue(tile);
    return setup_.stream.close(tile);
  }

 protected:
  /// Opens the tile through ReducerSetup::tiles, and queues the kernels that reduce it.
  virtual void queue(const Tile& tile) = 0;

  [[nodiscard]] cudaStream_t stream() const { return setup_.stream.get(); }
  void await_kernels() const;

  /// Brings values that are ready through the ring. `from` points to the first of them.
  template <class Value>
  void download(const Value* from, Range values, const Take& take) const {
    const Index step = std::min(setup_.context.ring->buffer_bytes(), 512 * kib) / Index{sizeof(Value)};
    setup_.pool.for_each(values.pieces(step), [&](Index piece, int worker) {
      const DeviceScope scope(setup_.context.device);
      const Range some = values.piece(piece, step);
      const std::array part{DeviceRectangle{const_cast<Value*>(from + (some.begin - values.begin)), 1,
                                            some.size() * Index{sizeof(Value)}}};
      take(some.begin,
           std::span(reinterpret_cast<const Value*>(setup_.context.ring->download(worker, part)), some.size()));
    });
  }

  const ReducerSetup setup_;
};

/// A reducer whose values are pairs.
class PairReducer : public GpuReducer {
 public:
  using GpuReducer::GpuReducer;

  void read(Range values, const Take& take) final;
  Index write_edges(Index count, const EdgeArrays& out, Index few) final;

 protected:
  /// Returns where these pairs lie in GPU memory, once they are ready. They are at most Plan::edge_capacity.
  virtual const math::KeptPair* put_in_order(Range pairs) = 0;

  [[nodiscard]] kernels::PValueWish p_value_wish(bool wanted) const;
  /// Waits for the rows' sizes, and returns them. Their starts go to ReducerScratch::starts.
  std::vector<Index> settle_runs(const std::int32_t* sizes, Index rows) const;
};

/// In the order of Reduction's kinds.
using GpuReducers = std::array<std::unique_ptr<GpuReducer>, std::variant_size_v<Reduction>>;
GpuReducers make_reducers(const ReducerSetup& setup);

std::unique_ptr<GpuReducer> make_pair_search(const ReducerSetup& setup);
std::unique_ptr<GpuReducer> make_top_lists(const ReducerSetup& setup);
std::unique_ptr<GpuReducer> make_histogram(const ReducerSetup& setup);
std::unique_ptr<GpuReducer> make_row_sums(const ReducerSetup& setup);

}  // namespace corr::gpu
