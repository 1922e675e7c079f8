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
  LateBackend(const Job& job, const Plan& plan) : job_(job), slots_(plan.panel_slots), buffers_(plan.tile_buffers) {}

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

  /// Every pair passes, last first.
  Completion find_pairs(const Tile& tile, Range rows, const math::Filter& /*filter*/, FoundSink& sink) override {
    return with_tile(tile, [this, tile, rows, &sink] {
      std::vector<math::Found> found;
      for (auto j = static_cast<int>(tile.right.rows.end) - 1; j >= tile.right.rows.begin; --j) {
        for (auto i = static_cast<int>(rows.begin); i < rows.end; ++i) {
          if (!job_.symmetric || i < j) found.push_back({made_up_value(i, j), 0, i, j, 10});
        }
      }
      sink.add(found);
    });
  }

  void open_lists(Range /*rows*/) override { throw Error("not expected"); }
  Completion offer_to_lists(const Tile& /*tile*/, const math::Filter& /*filter*/) override {
    throw Error("not expected");
  }
  void read_lists(Range /*rows*/, math::Found* /*out*/) override { throw Error("not expected"); }
  Completion count_p_values(const Tile& /*tile*/, const math::Filter& /*filter*/) override {
    throw Error("not expected");
  }
  PHistogram read_histogram() override { throw Error("not expected"); }

 private:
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
  std::minstd_rand random_{7};
  ThreadPool pool_{6};
};

}  // namespace corr::testing
