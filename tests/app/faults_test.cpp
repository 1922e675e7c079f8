#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <corr/error.hpp>
#include <csignal>
#include <cstdlib>

#include "app/program.hpp"
#include "arguments/parse.hpp"
#include "core/faults.hpp"
#include "formats/array/bin.hpp"
#include "formats/array/npy.hpp"
#include "gpu/gpu_info.hpp"

namespace corr::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AnyOf;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;

constexpr int patience_ms = 60'000;

class Faults : public ProgramTest {
 protected:
  Faults() { folder.write("r.npy", "earlier"); }

  /// A named pipe that holds one page, and its reading end.
  Descriptor small_pipe(const std::string& name) const {
    EXPECT_EQ(mkfifo(folder.path(name).c_str(), 0600), 0);
    Descriptor reader(open(folder.path(name).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    fcntl(reader.get(), F_SETPIPE_SZ, 4096);
    return reader;
  }

  static void await_bytes(const Descriptor& pipe) {
    pollfd ready{pipe.get(), POLLIN, 0};
    ASSERT_EQ(poll(&ready, 1, patience_ms), 1);
  }

  static void drain(const Descriptor& pipe) {
    fcntl(pipe.get(), F_SETFL, 0);
    std::array<char, 4096> bytes{};
    while (read(pipe.get(), bytes.data(), bytes.size()) > 0) continue;
  }

  /// A job that stalls once its result is written, because its names do not fit the pipe.
  std::string stalling_job() const {
    const std::string name(100'000, 'n');
    folder.write("long.csv", "v,s1,s2,s3,s4\n" + name + ",1,2,3,4\nb,2,1,4,3\nc,8,6,4,2\n");
    return "-i long.csv -o r.npy -q --labels-out pipe ";
  }

  /// Overwrites bytes of the result that a process has not yet named.
  static void corrupt_draft(const Process& process, Index from_end, const std::string& bytes) {
    for (const auto& entry : fs::directory_iterator("/proc/" + std::to_string(process.id()) + "/fd")) {
      if (!entry.is_regular_file() || entry.file_size() < 8) continue;
      std::fstream file(entry.path(), std::ios::in | std::ios::out | std::ios::binary);
      if (file.get() != 0x93) continue;
      file.seekp(-from_end, std::ios::end);
      file << bytes;
      return;
    }
    FAIL() << "the process has no .npy file open";
  }
};

TEST_F(Faults, BadInputsAreNamedWithTheirCause) {
  const std::string whole = make_npy_header("'<f4'", "(3, 4)") + raw_values();
  folder.write("empty.bin", "");
  folder.write("empty.npy", "");
  folder.write("cut.npy", whole.substr(0, whole.size() - 1));
  folder.write("cut.bin", make_bin_header({3, 5}) + raw_values());
  folder.write("absurd.bin", make_bin_header({Index{1} << 31, Index{1} << 31}));
  folder.write("absurd.npy", make_npy_header("'<f8'", "(2147483648, 1073741824)"));
  folder.write("complex.npy", make_npy_header("'<c8'", "(3, 2)") + raw_values());
  fs::create_directory(folder.path("folder.bin"));
  const Descriptor pipe = small_pipe("pipe.bin");
  for (const std::string message :
       {"absent.npy: cannot read: No such file", "empty.bin: the file is empty", "empty.npy: the file is empty",
        "cut.npy: truncated", "cut.bin: byte 0: the header's 3 x 5", "absurd.bin: byte 0: the header's 2147483648 x",
        "absurd.npy: truncated", "complex.npy: dtype '<c8'", "folder.bin: cannot read", "pipe.bin: is a pipe"}) {
    expect_refusal("-o r.npy -i " + message.substr(0, message.find(':')), 1, message);
  }
}

TEST_F(Faults, AnUnwritableOutputIsRefusedBeforeTheInputIsRead) {
  expect_refusal("-i absent.csv -o r.npy --counts nowhere/n.npy", 1, "nowhere/n.npy: cannot write");
}

TEST_F(Faults, AResultThatCannotFitSuggestsASelection) {
  constexpr Index rows = 1'000'000'000;
  const ScratchFolder elsewhere;
  const std::string huge = elsewhere.write("huge.bin", make_bin_header({rows, 2}));
  fs::resize_file(huge, 8 + rows * 2 * 4);
  for (const char* out : {"r.npy", "r.csv", "r.csv.gz"}) {
    expect_refusal("-i " + huge + " -o " + out, 1, "--top-k, --threshold or --fdr");
  }
  expect_refusal("generate --shape 10000000x100000000 -o a.bin", 1, "free space");
}

TEST_F(Faults, AFileSizeLimitIsFoundBeforeOrDuringTheRun) {
  succeed("generate --shape 100x10 -o g.bin");
  expect_refusal("-i g.bin -o r.npy", 1, "ulimit -f allows", {.file_size_limit = 1000});
  expect_refusal("-i g.bin -o r.npy --threshold 0", 1, "r.npy: cannot write: File too large",
                 {.file_size_limit = 1000});
}

TEST_F(Faults, AFullDeviceSpoilsNoOtherOutput) {
  expect_refusal("-i x.bin -o r.npy --counts /dev/full", 1, "/dev/full: cannot write: No space left");
}

TEST_F(Faults, TooSmallABudgetNamesOneThatWorks) {
  succeed("generate --shape 300x200 -o g.bin");
  const std::string job = "-i g.bin -o r.npy --counts n.csv --validate --device cpu --host-memory ";
  expect_refusal(job + "4K", 1, "memory");
  const std::string message = run(job + "4K").err;
  const std::size_t unit = message.find_last_of("KM");
  const std::size_t start = message.find_last_not_of("0123456789", unit - 1) + 1;
  succeed(job + message.substr(start, unit + 1 - start));
}

TEST_F(Faults, TheGpuNeverFallsBack) {
  expect_refusal("-i x.bin -o r.npy --device gpu --gpu " + std::to_string(gpu::survey().gpus.size()), 1, "GPU");
}

TEST_F(Faults, ACorruptedResultFailsValidationAndIsNotKept) {
  struct Damage {
    std::string flags;
    Index from_end;
  };
  const Descriptor pipe = small_pipe("pipe");
  // The last r of the matrix's second row, the last of its triangle, the last edge's, and the header's padding.
  for (const Damage& damage : {Damage{"", 16}, {"--upper", 4}, {"--top-k 1", 20}, {"", 42}}) {
    Process process(folder.path(), stalling_job() + "--report r.json --validate full " + damage.flags);
    const Descriptor reader(open(folder.path("pipe").c_str(), O_RDONLY | O_NONBLOCK));
    await_bytes(reader);
    corrupt_draft(process, damage.from_end, std::string("\0\0\0\x3f", 4));
    drain(reader);
    const Ending ending = process.wait();
    EXPECT_EQ(ending.status, 3) << damage.flags;
    EXPECT_THAT(ending.err, MatchesRegex("corr: error: validation failed[^\n]*\n"));
    EXPECT_EQ(folder.read("r.npy"), "earlier");
    EXPECT_THAT(folder.read("r.json"), HasSubstr("\"passed\": false"));
  }
}

TEST_F(Faults, ASignalEndsEvenABlockedRunAndLeavesNothing) {
  const bool has_unnamed_files = Descriptor(open(folder.path().c_str(), O_TMPFILE | O_RDWR, 0600)).is_open();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGKILL}) {
    if (signal == SIGKILL && !has_unnamed_files) continue;
    const Descriptor pipe = small_pipe("pipe");
    const std::string job = stalling_job() + "--counts n.npy";
    const auto before = folder.names();
    Process process(folder.path(), job);
    await_bytes(pipe);
    kill(process.id(), signal);
    const Ending ending = process.wait();
    EXPECT_EQ(ending.status, 128 + signal);
    EXPECT_THAT(ending.err, MatchesRegex(signal == SIGKILL ? "" : "corr: interrupted[^\n]*\n"));
    EXPECT_EQ(folder.read("r.npy"), "earlier");
    EXPECT_EQ(folder.names(), before);
    fs::remove(folder.path("pipe"));
  }
}

TEST_F(Faults, AStalledRunShowsABarOnATerminalAndCtrlCClearsIt) {
  const Descriptor screen(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!screen.is_open() || unlockpt(screen.get()) != 0) GTEST_SKIP() << "no pseudo-terminals";
  const Descriptor terminal(open(ptsname(screen.get()), O_WRONLY | O_NOCTTY | O_CLOEXEC));
  const auto await_text = [&](const std::string& text) {
    std::array<char, 4096> bytes{};
    for (std::string shown; shown.find(text) == std::string::npos;) {
      ASSERT_NO_FATAL_FAILURE(await_bytes(screen)) << "waiting for " << text << " after " << shown;
      shown.append(bytes.data(), read(screen.get(), bytes.data(), bytes.size()));
    }
  };
  succeed("generate --shape 2000x500 -o g.bin");
  const Descriptor pipe = small_pipe("pipe.bin");
  Process process(folder.path(), "-i g.bin -o pipe.bin --device cpu --threads 2", {.err = terminal.get()});
  await_text("%");
  kill(process.id(), SIGINT);
  await_text("\r\033[Kcorr: interrupted");
  EXPECT_EQ(process.wait().status, 128 + SIGINT);
}

TEST_F(Faults, AClosedPipeEndsTheRunQuietlyUnlessAFileIsLost) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
  close(ends[0]);
  const Descriptor closed(ends[1]);
  for (const char* arguments :
       {"-i x.bin -o - -q", "-i x.bin -o - --top-k 1 -q", "generate --shape 9x9 -o -", "--help"}) {
    const Ending ending = run(arguments, {.out = closed.get()});
    EXPECT_EQ(ending.status, 0) << arguments;
    EXPECT_EQ(ending.err, "") << arguments;
  }
  expect_refusal("-i x.bin -o - --counts r.npy", 1, "closed the pipe", {.out = closed.get()});
}

/// Fails the first allocation or write, then the second, and so on until the command gets through.
void fail_each_step_in_turn(const ScratchFolder& folder, const std::string& arguments) {
  const std::vector<std::string> words = words_of(arguments + " --device cpu --threads 2 -q");
  std::vector<const char*> argv;
  argv.reserve(words.size());
  for (const std::string& word : words) argv.push_back(word.c_str());
  const auto command = app::parse_command(static_cast<int>(argv.size()), argv.data());
  const auto before = folder.names();
  int failed_writes = 0;
  for (Index step = 1;; ++step) {
    faults::arm(step);
    try {
      command();
      EXPECT_GT(faults::countdown.exchange(0), 0) << "the failure of step " << step << " was swallowed";
      break;
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), AnyOf(HasSubstr("cannot write"), HasSubstr("cannot allocate"))) << "step " << step;
      failed_writes += std::string_view(error.what()).find("cannot write") != std::string_view::npos ? 1 : 0;
    }
    ASSERT_EQ(folder.read("r.npy"), "earlier") << "step " << step;
    ASSERT_EQ(folder.names(), before) << "step " << step;
  }
  EXPECT_GE(failed_writes, 3);
  EXPECT_NE(folder.read("r.npy"), "earlier");
}

TEST_F(Faults, AMatrixSurvivesAFailureAtEachStep) {
  fail_each_step_in_turn(folder, "-i " + folder.path("x.csv") + " -o " + folder.path("r.npy") + " --counts " +
                                     folder.path("n.bin") + " --p-values " + folder.path("p.csv.gz") + " --heatmap " +
                                     folder.path("r.png") + " --labels-out " + folder.path("l.txt") + " --report " +
                                     folder.path("r.json") + " --validate");
}

TEST_F(Faults, ASelectionSurvivesAFailureAtEachStep) {
  fail_each_step_in_turn(folder,
                         "-i " + folder.path("x.bin") + " -o " + folder.path("r.npy") + " --top-k 2 --validate");
}

TEST_F(Faults, GenerateSurvivesAFailureAtEachStep) {
  fail_each_step_in_turn(folder, "generate --shape 1100x1000 -o " + folder.path("r.npy"));
}

}  // namespace
}  // namespace corr::testing
