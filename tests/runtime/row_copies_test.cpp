#include <gmock/gmock.h>

#include <atomic>
#include <cstdlib>

#include "core/bytes.hpp"
#include "run/memory_sink.hpp"
#include "runtime/runtime.hpp"
#include "source/memory_source.hpp"
#include "support/scratch_folder.hpp"

namespace corr::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr Index variables = 37;
constexpr Index tall_observations = 30'001;

/// Stands for a file with an observation in each line, and counts how many lines are read.
class TallFile : public Source {
 public:
  explicit TallFile(const Matrix<float>& lines) : values_(lines.view().transposed(), "tall") {
    values_.edit_info().on_disk = true;
  }
  [[nodiscard]] const SourceInfo& info() const override { return values_.info(); }
  void read(Range rows, Range columns, void* out, Index stride) const override {
    lines_read += columns.size();
    values_.read(rows, columns, out, stride);
  }

  mutable std::atomic<Index> lines_read = 0;

 private:
  MemorySource values_;
};

class RowCopiesTest : public ::testing::Test {
 protected:
  void SetUp() override {
    for (Index cell = 0; cell < tall_observations * variables; ++cell) {
      lines_.data()[cell] = static_cast<float>(cell * cell % 1009);
    }
    if (const char* folder = std::getenv("TMPDIR")) earlier_folder_ = folder;
  }
  void TearDown() override { earlier_folder_ ? setenv("TMPDIR", earlier_folder_->c_str(), 1) : unsetenv("TMPDIR"); }

  std::vector<float> correlate(const Source& source, Index budget, const std::string& temporary_folder) {
    setenv("TMPDIR", temporary_folder.c_str(), 1);
    std::vector<float> r(variables * variables);
    MemorySink sink(MatrixView<float>{r.data(), variables, variables}, variables);
    Timeline timeline;
    report_ = Runtime({.host_memory = budget, .threads = 2})
                  .run(make_job(source, nullptr, {.device = Device::cpu}), {.blocks = {&sink}}, {}, timeline);
    return r;
  }

  Matrix<float> lines_{tall_observations, variables};
  ScratchFolder folder_;
  Report report_;

 private:
  std::optional<std::string> earlier_folder_;
};

TEST_F(RowCopiesTest, ATallFilePastTheBudgetIsReadOnceAndLeavesNothing) {
  const TallFile copied(lines_);
  const std::vector<float> r = correlate(copied, 4 * mib, folder_.path());
  EXPECT_EQ(copied.lines_read, tall_observations);
  EXPECT_LE(report_.peak_host_bytes, 4 * mib);
  EXPECT_THAT(report_.warnings, IsEmpty());
  EXPECT_THAT(folder_.names(), IsEmpty());

  const TallFile in_place(lines_);
  EXPECT_EQ(correlate(in_place, 4 * mib, folder_.path("absent")), r);
  EXPECT_GT(in_place.lines_read, 10 * tall_observations);
  EXPECT_THAT(report_.warnings, ElementsAre(HasSubstr("TMPDIR")));
}

TEST_F(RowCopiesTest, OneThatFitsNeedsNoCopy) {
  const TallFile file(lines_);
  correlate(file, 64 * mib, folder_.path("absent"));
  EXPECT_EQ(file.lines_read, tall_observations);
  EXPECT_THAT(report_.warnings, IsEmpty());
}

}  // namespace
}  // namespace corr::testing
