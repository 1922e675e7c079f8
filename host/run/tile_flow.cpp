#include "run/tile_flow.hpp"

#include <corr/error.hpp>
#include <utility>

#include "run/panel_notes.hpp"

namespace corr {
namespace {

constexpr std::chrono::milliseconds progress_interval{50};
constexpr Index panels_ahead = 2;

}  // namespace

TileFlow::TileFlow(const Job& job, const Plan& plan, Backend& backend, const std::function<bool(double)>& progress)
    : job_(job),
      plan_(plan),
      backend_(backend),
      progress_(progress),
      order_(job, plan.panel_rows),
      slot_of_panel_(left_panels() + (job.symmetric ? 0 : order_.right_panels()), -1),
      noted_(slot_of_panel_.size()) {}

Panel TileFlow::describe(Index panel) const {
  return {slot_of_panel_[panel], is_right(panel)
                                     ? Range{0, job_.partners()}.piece(panel - left_panels(), plan_.panel_rows)
                                     : left_rows(panel)};
}

/// Picks the panel that will be needed last. Tiles that sweep all panels again and again come back last to the one used
/// most recently, though the latest tile's are passed over, so that the load overlaps that tile. Tiles that follow the
/// diagonal never come back to the one used longest ago.
Index TileFlow::slot_to_reuse(Index partner) const {
  const auto merit = [this](const Slot& slot) {
    if (job_.selection.within) return -slot.last_tile;
    return slot.last_tile == started_tiles_ ? -1 : slot.last_tile;
  };
  Index best = -1;
  for (Index slot = 0; slot < std::ssize(slots_); ++slot) {
    if (slots_[slot].panel == partner || held_.contains(slots_[slot].panel)) continue;
    if (best < 0 || merit(slots_[slot]) > merit(slots_[best])) best = slot;
  }
  return best;
}

void TileFlow::request(Index panel, Index partner) {
  if (slot_of_panel_[panel] >= 0) return;
  Index slot = std::ssize(slots_);
  if (slot < plan_.panel_slots) {
    slots_.emplace_back();
  } else {
    slot = slot_to_reuse(partner);
    while (finished_tiles_ < slots_[slot].last_tile) finish_oldest();
    slot_of_panel_[slots_[slot].panel] = -1;
  }
  slot_of_panel_[panel] = slot;
  slots_[slot].panel = panel;
  slots_[slot].loaded = backend_.load(describe(panel), is_right(panel) ? *job_.right : *job_.left);
}

void TileFlow::await(Index panel) {
  wait(slots_[slot_of_panel_[panel]].loaded);
  if (noted_[panel]) return;
  noted_[panel] = true;
  const PanelNotes notes = backend_.notes(describe(panel));
  add_notes(notes_[is_right(panel) ? 1 : 0], notes);
  if (job_.missing == Missing::error) refuse_gaps((is_right(panel) ? job_.right : job_.left)->info(), notes);
}

void TileFlow::start(Index left, Index right, const Work& work) {
  if (!job_.symmetric) right += left_panels();
  request(left, right);
  request(right, left);
  if (const Index panels = std::ssize(slot_of_panel_); plan_.panel_slots >= panels) {
    for (Index ahead = 1; ahead <= panels_ahead; ++ahead) {
      if (right + ahead < panels) request(right + ahead, left);
      if (left + ahead < left_panels()) request(left + ahead, right);
    }
  }
  await(left);
  await(right);
  while (!in_flight_.empty() && (std::ssize(in_flight_) >= plan_.tile_buffers || in_flight_.front().done.done())) {
    finish_oldest();
  }
  const Tile tile{describe(left), describe(right), left == right, started_tiles_ % plan_.tile_buffers};
  slots_[tile.left.slot].last_tile = slots_[tile.right.slot].last_tile = ++started_tiles_;
  // The entry comes first, so that work never runs without one.
  InFlight& entry = in_flight_.emplace_back();
  entry.done = work(tile);
}

void TileFlow::start_touching(Range panels, const Work& work) {
  // Where slots are short, a group stays in them while the other panels pass through the last two, so that each load
  // serves many tiles. Along the diagonal a panel has too few tiles for that.
  const bool reloads = plan_.panel_slots < std::ssize(slot_of_panel_) && !job_.selection.within;
  const Index group_size = reloads ? std::max<Index>(plan_.panel_slots - 2, 1) : 1;
  for (Index group = 0; group < panels.pieces(group_size); ++group) {
    held_ = panels.piece(group, group_size);
    order_.for_each_touching(held_, panels, [&](Index left, Index right) { start(left, right, work); });
  }
  held_ = {};
}

void TileFlow::reduce(Range panels, Reducer& reducer) {
  start_touching(panels, [&](const Tile& tile) { return reducer.consume(tile); });
  drain();
}

void TileFlow::then(std::function<void()> action) {
  in_flight_.empty() ? action() : in_flight_.back().actions.push_back(std::move(action));
}

bool TileFlow::finish_oldest() {
  if (in_flight_.empty()) return false;
  wait(in_flight_.front().done);
  const InFlight oldest = std::move(in_flight_.front());
  in_flight_.pop_front();
  ++finished_tiles_;
  for (const auto& action : oldest.actions) action();
  return true;
}

void TileFlow::drain() {
  while (finish_oldest()) continue;
}

void TileFlow::watch(const Completion& completion) {
  for (const Completion& earlier : watched_) {
    if (earlier.done()) earlier.get();
  }
  std::erase_if(watched_, [](const Completion& earlier) { return earlier.done() && !earlier.cancelled(); });
  watched_.push_back(completion);
}

void TileFlow::wait(const Completion& completion) {
  do {
    report_progress();
  } while (!completion.wait_for(progress_interval));
  completion.get();
}

void TileFlow::report_progress() {
  if (!progress_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_report_ < progress_interval) return;
  last_report_ = now;
  const double share = static_cast<double>(finished_tiles_) / static_cast<double>(std::max<Index>(expected_tiles_, 1));
  if (!progress_(std::min(share, 1.0))) throw Interrupted();
}

void TileFlow::abandon() noexcept {
  const auto for_all = [this](auto step) {
    for (const Slot& slot : slots_) step(slot.loaded);
    for (const InFlight& tile : in_flight_) step(tile.done);
    for (const Completion& other : watched_) step(other);
  };
  // All are cancelled before any is waited for, or the pool would go on to start the later ones.
  for_all([](const Completion& work) { work.cancel(); });
  for_all([](const Completion& work) { work.abandon(); });
}

}  // namespace corr
