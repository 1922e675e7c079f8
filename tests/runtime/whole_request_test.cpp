#include <gmock/gmock.h>

#include <corr/corr.hpp>

#include "core/bytes.hpp"
#include "support/samples.hpp"
#include "support/scratch_folder.hpp"

// What a run promises on memory, progress and its inputs also holds before and after the computing.
namespace corr::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class WholeRequest : public ::testing::Test {
 protected:
  std::string saved(const std::string& name, Index rows, Index columns) {
    const auto x = make_sample(Kind::grouped, rows, columns);
    engine.write(*engine.read({.input = Input(x.view())}), {.files = {.out = folder.path(name)}});
    return folder.path(name);
  }

  static Index peak_of(const corr::Request& request, Index budget = 0) {
    return Engine({.host_memory = budget, .threads = 2}).run(request).peak_host_bytes;
  }

  const Options on_cpu{.device = Device::cpu};
  ScratchFolder folder;
  Engine engine;
};

TEST_F(WholeRequest, ThePeakCountsTablesWritersAndPictures) {
  const Files binary{.out = folder.path("r.npy")};
  const std::string array = saved("x.npy", 300, 400);
  const Index plain = peak_of({.input = array, .options = on_cpu, .files = binary});
  EXPECT_GT(peak_of({.input = saved("x.tsv", 300, 400), .options = on_cpu, .files = binary}), plain + 300 * 400 * 7);
  EXPECT_GT(peak_of({.input = array, .options = on_cpu, .files = {.out = folder.path("r.csv")}}), plain + mib / 2);
  const Files drawn{.out = binary.out, .heatmap = folder.path("r.png")};
  EXPECT_GT(peak_of({.input = array, .options = on_cpu, .files = drawn}), plain + 300 * 300 * 8);
}

TEST_F(WholeRequest, ThePeakKeepsEveryBudgetThatIsNotRefused) {
  const Files files{.out = folder.path("r.csv.gz"), .counts = folder.path("n.npy")};
  for (const std::string& input : {saved("x.npy", 150, 900), saved("x.tsv", 150, 900)}) {
    int kept = 0;
    for (Index budget = mib; budget < 12 * mib; budget += budget / 3) {
      try {
        EXPECT_LE(peak_of({.input = input, .options = on_cpu, .files = files}, budget), budget) << input;
        ++kept;
      } catch (const OutOfMemory& refusal) {
        EXPECT_GT(refusal.bytes_needed(), budget);
      }
    }
    EXPECT_GT(kept, 2) << input;
  }
}

TEST_F(WholeRequest, TheCallersResultIsNoPartOfThePeak) {
  const auto x = make_sample(Kind::grouped, 2000, 4);
  Matrix<float> r;
  const auto allocate = [&](const ResultInfo&) { return Outputs((r = Matrix<float>(2000, 2000)).view()); };
  EXPECT_LT(peak_of({.input = Input(x.view()), .options = on_cpu, .memory = {.matrices = allocate}}), 2000 * 2000 * 4);
}

TEST_F(WholeRequest, AnInputThatChangesKeepsNoResult) {
  const std::string input = saved("x.npy", 20, 20);
  std::filesystem::last_write_time(input, std::filesystem::last_write_time(input) - std::chrono::seconds(1));
  corr::Request request{.input = input, .options = on_cpu, .files = {.out = folder.path("r.npy")}};
  request.listener.starting = [&](const ResultInfo&) { std::fstream(input).seekp(-4, std::ios::end) << "0000"; };
  EXPECT_THAT([&] { engine.run(request); }, ThrowsMessage<InputError>(HasSubstr("x.npy: the file changed")));
  EXPECT_THAT(folder.names(), ElementsAre("x.npy"));
}

/// Reads slowly enough that a beat comes due.
struct SlowSource : Source {
  explicit SlowSource(std::shared_ptr<const Source> source) : fast(std::move(source)) {}
  [[nodiscard]] const SourceInfo& info() const override { return fast->info(); }
  void read(Range rows, Range columns, void* out, Index stride) const override {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    fast->read(rows, columns, out, stride);
  }
  std::shared_ptr<const Source> fast;
};

TEST_F(WholeRequest, SketchingAPictureCanBeStopped) {
  const std::shared_ptr<const Source> slow =
      std::make_shared<SlowSource>(engine.read({.input = saved("x.npy", 3000, 4)}));
  for (const int threads : {1, 2}) {
    corr::Request request{.input = slow, .options = on_cpu, .files = {.heatmap = folder.path("r.png")}};
    request.options.progress = [](double) { return false; };
    request.listener.starting = [](const ResultInfo&) { ADD_FAILURE() << "the sketch ran to its end"; };
    EXPECT_THROW(Engine({.threads = threads}).run(request), Interrupted);
  }
}

}  // namespace
}  // namespace corr::testing
