#include "source/staged_source.hpp"

#include <utility>

namespace corr {
namespace {

class NotedCopy final : public Source, public ZeroMadNotes {
 public:
  NotedCopy(std::shared_ptr<const Source> original, std::shared_ptr<const Source> copy)
      : original_(std::move(original)), copy_(std::move(copy)) {}

  [[nodiscard]] const SourceInfo& info() const override { return copy_->info(); }
  void read(Range rows, Range columns, void* out, Index stride) const override {
    copy_->read(rows, columns, out, stride);
  }
  [[nodiscard]] std::optional<Input> view() const override { return copy_->view(); }
  [[nodiscard]] bool had_zero_mad(Index row) const override { return corr::had_zero_mad(*original_, row); }

 private:
  std::shared_ptr<const Source> original_;
  std::shared_ptr<const Source> copy_;
};

}  // namespace

StagedSource::StagedSource(std::shared_ptr<const Source> unstaged, RowStages stages)
    : unstaged_(std::move(unstaged)), stages_(std::move(stages)), info_(unstaged_->info()), notes_(info_.rows) {
  // Any part of a row costs as much as all of it.
  info_.chunk_columns = info_.columns;
  info_.column_major = false;
  info_.type = Precision::f64;
}

Index StagedSource::filled_cells() const {
  Index cells = 0;
  for (const RowNotes& row : notes_) cells += row.filled;
  return cells;
}

const StagedSource* as_staged(const Source& source) { return dynamic_cast<const StagedSource*>(&source); }

const Source& before_stages(const Source& source) {
  const StagedSource* staged = as_staged(source);
  return staged != nullptr ? staged->unstaged() : source;
}

bool had_zero_mad(const Source& source, Index row) {
  const auto* notes = dynamic_cast<const ZeroMadNotes*>(&source);
  return notes != nullptr && notes->had_zero_mad(row);
}

std::shared_ptr<const Source> with_notes_of(std::shared_ptr<const Source> original,
                                            std::shared_ptr<const Source> copy) {
  const StagedSource* staged = as_staged(*original);
  if (staged == nullptr || !staged->stages().notes_zero_mad) return copy;
  return std::make_shared<NotedCopy>(std::move(original), std::move(copy));
}

}  // namespace corr
