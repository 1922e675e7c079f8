#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <corr/error.hpp>
#include <random>
#include <thread>
#include <vector>

#include "model/backend.hpp"
#include "model/plan.hpp"
#include "run/executor.hpp"
#include "run/plain_reducer.hpp"

namespace corr::testing {

/// Only a shape: planning reads no values, and LateBackend makes up its own.
class ShapeOnly : public Source {
 public:
  ShapeOnly(Index rows, Index columns) : info_{.name = "x", .rows = rows, .columns = columns} {}
  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const override {
    for (Index i = 0; i < rows.size(); ++i) std::fill_n(static_cast<float*>(out) + i * stride, columns.size(), 0.F);
  }

 private:
  SourceInfo info_;
};

/// Depends on the orientation, so that a tile computed the wrong way round shows.
inline float made_up_value(Index left, Index right) { return static_cast<float>(left * 1000 + right); }

/// Finishes its work late and out of order, and checks every promise that the executor makes to a backend.
class LateBackend : public Backend {
 public:
  LateBackend(const Job& job, const Plan& plan)
      : job_(job), slots_(plan.panel_slots), buffers_(plan.tile_buffers), reducer_(*this, job, plan) {}

  std::atomic<Index> running = 0;
  Index loads = 0;
  Index tiles = 0;
  /// The tile that fails, counting from 1.
  Index failing_tile = 0;

  Completion load(const Panel& panel, const Source& /*source*/) override {
    Slot& slot = slots_.at(panel.slot);
    EXPECT_EQ(slot.readers, 0) << "a slot was reused under a running tile";
    ++loads;
    slot.first_row = -1;
    return later([&slot, panel] { slot.first_row = panel.rows.begin; });
  }

  PanelNotes notes(const Panel& /*panel*/) override { return {}; }

  Completion correlate(const Tile& tile, BlockSink& sink) override {
    return with_tile(tile, [this, tile, &sink] {
      const Range rows = tile.left.rows;
      const Range columns = tile.right.rows;
      Matrix<float> values(rows.size(), columns.size());
      for (Index i = rows.begin; i < rows.end; ++i) {
        for (Index j = columns.begin; j < columns.end; ++j) {
          values(i - rows.begin, j - columns.begin) =
              tile.diagonal && j < i ? made_up_value(j, i) : made_up_value(i, j);
        }
      }
      sink.write({rows, columns, job_.symmetric && !tile.diagonal, MatrixView<const float>(values.view())});
    });
  }

  Reducer& begin(const Reduction& reduction) override {
    reducer_.begin(reduction);
    return reducer_;
  }

 private:
  /// Takes its tiles late too.
  struct LateReducer : PlainReducer {
    LateReducer(LateBackend& owner, const Job& job, const Plan& plan) : PlainReducer(job, plan), backend(owner) {}
    Completion consume(const Tile& tile) override {
      return backend.with_tile(tile, [this, tile] { add(tile); });
    }
    LateBackend& backend;
  };

  struct Slot {
    std::atomic<Index> first_row = -1;
    std::atomic<int> readers = 0;
  };

  Completion later(const std::function<void()>& work) {
    Completion done;
    const std::chrono::microseconds delay(random_() % 400);
    pool_.spawn(done, 1, [this, work, delay](Index, int) {
      ++running;
      std::this_thread::sleep_for(delay);
      --running;
      work();
    });
    return done;
  }

  Completion with_tile(const Tile& tile, const std::function<void()>& work) {
    EXPECT_FALSE(buffers_.at(tile.buffer).exchange(true)) << "a tile buffer was lent twice";
    for (const Panel& panel : {tile.left, tile.right}) {
      EXPECT_EQ(slots_.at(panel.slot).first_row, panel.rows.begin) << "a tile started before its panel was there";
      ++slots_[panel.slot].readers;
    }
    const bool fails = ++tiles == failing_tile;
    return later([this, tile, work, fails] {
      if (fails) throw GpuError("made to fail");
      work();
      for (const Panel& panel : {tile.left, tile.right}) --slots_[panel.slot].readers;
      buffers_[tile.buffer] = false;
    });
  }

  const Job& job_;
  std::vector<Slot> slots_;
  std::vector<std::atomic<bool>> buffers_;
  LateReducer reducer_;
  std::minstd_rand random_{7};
  ThreadPool pool_{6};
};

inline Report execute_late(const Job& job, const Plan& plan, LateBackend& backend, const Sinks& sinks,
                           const std::function<bool(double)>& progress = {}) {
  Matrix<std::byte> memory(1, executor_bytes(job, plan));
  ThreadPool pool(2);
  ThreadPool writer(1);
  Timeline timeline;
  Report report;
  execute({job, plan, sinks, backend, memory.data(), pool, writer, timeline, progress}, report);
  return report;
}

}  // namespace corr::testing
