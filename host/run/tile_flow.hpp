#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <vector>

#include "model/backend.hpp"
#include "model/plan.hpp"
#include "run/tile_order.hpp"

namespace corr {

/// Keeps the promises that a Backend relies on: it loads the panels that a tile needs, lends slots and tile buffers,
/// and takes them back when the work on them is done. Panels are numbered from 0 on each side.
class TileFlow {
 public:
  using Work = std::function<Completion(const Tile&)>;

  /// Stops and waits for all work if an error unwinds it. Declare one after everything that the work refers to.
  class Guard {
   public:
    explicit Guard(TileFlow& flow) : flow_(flow) {}
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() {
      if (std::uncaught_exceptions() > earlier_errors_) flow_.abandon();
    }

   private:
    TileFlow& flow_;
    int earlier_errors_ = std::uncaught_exceptions();
  };

  TileFlow(const Job& job, const Plan& plan, Backend& backend, const std::function<bool(double)>& progress);

  [[nodiscard]] const TileOrder& order() const { return order_; }
  [[nodiscard]] Index left_panels() const { return order_.left_panels(); }
  [[nodiscard]] Range left_rows(Index panel) const { return Range{0, job_.rows()}.piece(panel, plan_.panel_rows); }

  /// Adds to the number of tiles that progress is measured against.
  void expect(Index tiles) { expected_tiles_ += tiles; }

  /// Waits for a free buffer and the two panels, then starts the work.
  void start(Index left, Index right, const Work& work);
  /// Starts the tiles that have a side among these left panels.
  void start_touching(Range panels, const Work& work);
  /// Gives those tiles to a reducer, and waits for them.
  void reduce(Range panels, Reducer& reducer);

  /// Runs `action` on this thread, once all the tiles started so far are done.
  void then(std::function<void()> action);
  /// Finishes the oldest tile. False if there is none.
  bool finish_oldest();
  void drain();

  /// Has the guard also cover work that is not a tile.
  void watch(const Completion& completion);
  /// Waits with an eye on progress, and throws the work's error.
  void wait(const Completion& completion);
  /// Throws Interrupted if the caller asks to stop.
  void report_progress();

  /// What the panels loaded so far hold: the left input, then the right.
  [[nodiscard]] const std::array<PanelNotes, 2>& notes() const { return notes_; }

 private:
  /// Panels of both sides have one numbering here, the right ones last.
  struct Slot {
    Index panel = -1;
    Completion loaded;
    /// The number of the last tile that used it, counting from 1.
    Index last_tile = 0;
  };
  struct InFlight {
    Completion done;
    std::vector<std::function<void()>> actions;
  };

  [[nodiscard]] bool is_right(Index panel) const { return panel >= left_panels(); }
  [[nodiscard]] Panel describe(Index panel) const;
  void request(Index panel, Index partner);
  [[nodiscard]] Index slot_to_reuse(Index partner) const;
  void await(Index panel);
  void abandon() noexcept;

  const Job& job_;
  const Plan& plan_;
  Backend& backend_;
  const std::function<bool(double)>& progress_;
  TileOrder order_;
  std::vector<Index> slot_of_panel_;
  std::vector<bool> noted_;
  std::vector<Slot> slots_;
  /// The left panels that keep their slots for now.
  Range held_;
  std::deque<InFlight> in_flight_;
  std::vector<Completion> watched_;
  std::array<PanelNotes, 2> notes_{};
  Index started_tiles_ = 0;
  Index finished_tiles_ = 0;
  Index expected_tiles_ = 0;
  std::chrono::steady_clock::time_point last_report_ = std::chrono::steady_clock::now();
};

}  // namespace corr
