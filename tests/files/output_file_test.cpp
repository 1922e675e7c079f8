#include "files/output_file.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <future>

#include "core/faults.hpp"
#include "files/input_file.hpp"
#include "files/paths.hpp"
#include "support/scratch_folder.hpp"

namespace corr {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;
using Draft = OutputFile::Draft;

class AnyDraft : public ::testing::TestWithParam<Draft> {
 protected:
  testing::ScratchFolder folder;
};

INSTANTIATE_TEST_SUITE_P(OutputFile, AnyDraft, ::testing::Values(Draft::unnamed, Draft::hidden),
                         [](const auto& info) { return info.param == Draft::hidden ? "Hidden" : "Unnamed"; });

TEST_P(AnyDraft, ReplacesTheEarlierFileOnlyAtCommitAndKeepsItsMode) {
  const std::string path = folder.write("r", "earlier");
  fs::permissions(path, fs::perms{0640});
  OutputFile file(path, GetParam());
  file.reserve(1 << 20);
  file.write("later");
  file.overwrite(0, "w");
  EXPECT_EQ(folder.read("r"), "earlier");
  EXPECT_EQ(InputFile(file.read_back_path()).head(100), "water");
  file.commit();
  EXPECT_EQ(folder.read("r"), "water");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0640});
  EXPECT_THAT(folder.names(), ElementsAre("r"));
}

TEST_P(AnyDraft, AFailureAtAnyStepLeavesAllEarlierFilesAndNoLitter) {
  const auto attempt = [&] {
    OutputFile first(folder.write("a", "earlier"), GetParam());
    OutputFile second(folder.path("b"), GetParam());
    first.write("1");
    second.write("2");
    second.overwrite(0, "3");
    OutputFile::commit_together(std::array{&first, &second});
  };
  for (Index step = 1; step <= 7; ++step) {
    faults::arm(step);
    EXPECT_THAT(attempt, ThrowsMessage<Error>(HasSubstr("No space left")));
    EXPECT_EQ(folder.read("a"), "earlier");
    EXPECT_THAT(folder.names(), ElementsAre("a"));
  }
  attempt();
  EXPECT_EQ(folder.read("a") + folder.read("b"), "13");
}

TEST_P(AnyDraft, AnOutputThatCannotBeNamedTakesBackThoseBeforeIt) {
  {
    OutputFile replacing(folder.write("a", "earlier"), GetParam());
    OutputFile fresh(folder.path("b"), GetParam());
    OutputFile last(folder.write("c", "earlier too"), GetParam());
    // Three are staged and two are named.
    faults::arm(6);
    EXPECT_THROW(OutputFile::commit_together(std::array{&replacing, &fresh, &last}), Error);
  }
  EXPECT_EQ(folder.read("a") + ", " + folder.read("c"), "earlier, earlier too");
  EXPECT_THAT(folder.names(), ElementsAre("a", "c"));
}

TEST_P(AnyDraft, AFolderThatTakesAnOutputsNameMeanwhileCostsNoEarlierFile) {
  OutputFile first(folder.write("a", "earlier"), GetParam());
  OutputFile second(folder.path("b"), GetParam());
  fs::create_directory(folder.path("b"));
  EXPECT_THAT(
      [&] {
        OutputFile::commit_together(std::array{&first, &second});
      },
      ThrowsMessage<Error>(HasSubstr("Is a directory")));
  EXPECT_EQ(folder.read("a"), "earlier");
}

TEST_P(AnyDraft, WritesThroughLinksEvenDanglingOnes) {
  fs::create_directory(folder.path("far"));
  fs::create_symlink("far/hop", folder.path("link"));
  fs::create_symlink("real", folder.path("far/hop"));
  for (const std::string text : {"new", "replaced"}) {
    OutputFile file(folder.path("link"), GetParam());
    file.write(text);
    file.commit();
    EXPECT_EQ(folder.read("far/real"), text);
    EXPECT_TRUE(fs::is_symlink(folder.path("link")));
  }
}

TEST_P(AnyDraft, TakesTheLongestName) {
  const std::string name(255, 'n');
  OutputFile(folder.path(name), GetParam()).commit();
  EXPECT_THAT(folder.names(), ElementsAre(name));
}

TEST_P(AnyDraft, RefusesAtOnceWhatItCouldNotCommit) {
  fs::create_symlink("loop", folder.path("loop"));
  const auto opening = [&](const std::string& name) {
    return [=, this] { OutputFile(folder.path(name), GetParam()); };
  };
  EXPECT_THAT(opening("absent/r"), ThrowsMessage<Error>(HasSubstr("create its folder")));
  EXPECT_THAT(opening("absent/"), ThrowsMessage<Error>(HasSubstr("create its folder")));
  EXPECT_THAT(opening("."), ThrowsMessage<Error>(HasSubstr("Is a directory")));
  EXPECT_THAT(opening("loop"), ThrowsMessage<Error>(HasSubstr("symbolic links")));
  EXPECT_THAT(opening(std::string(256, 'n')), ThrowsMessage<Error>(HasSubstr("too long")));
}

enum Outcome { opened, refused, refused_for_another_reason, not_allowed };

/// Opens the output in a child process, since `set_up` changes the process for good.
int open_in_child(const std::function<bool()>& set_up, const std::string& path, std::string_view reason) {
  const auto attempt = [&] {
    if (!set_up()) return not_allowed;
    try {
      const OutputFile file(path);
      return opened;
    } catch (const Error& error) {
      return error.text().find(reason) != std::string_view::npos ? refused : refused_for_another_reason;
    }
  };
  const pid_t child = fork();
  if (child == 0) _exit(attempt());
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST(OutputFile, RefusesAnotherUsersFileOnlyInAStickyFolder) {
  const testing::ScratchFolder folder;
  const std::string path = folder.write("r", "earlier");
  fs::permissions(path, fs::perms{0666});
  fs::permissions(folder.path(), fs::perms{01777});
  constexpr uid_t nobody = 65534;
  const auto become_nobody = [] { return geteuid() == 0 && setuid(nobody) == 0; };
  const int outcome = open_in_child(become_nobody, path, "sticky folder");
  if (outcome == not_allowed) GTEST_SKIP() << "only root can be two users";
  EXPECT_EQ(outcome, refused);
  EXPECT_EQ(open_in_child(become_nobody, folder.path("new"), ""), opened);
  fs::permissions(folder.path(), fs::perms{0777});
  EXPECT_EQ(open_in_child(become_nobody, path, ""), opened);
}

TEST(OutputFile, RefusesAFileThatIsMountedOnItsOwn) {
  const testing::ScratchFolder folder;
  const std::string outside = folder.write("outside", "earlier");
  const std::string path = folder.write("r", "");
  const auto bind_privately = [&] {
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && mount(outside.c_str(), path.c_str(), "", MS_BIND, nullptr) == 0;
  };
  const int outcome = open_in_child(bind_privately, path, "mount point");
  if (outcome == not_allowed) GTEST_SKIP() << "this system gives no private mount namespace";
  EXPECT_EQ(outcome, refused);
}

TEST(OutputFile, ChecksWhatItsCallersPromise) {
  OutputFile stream("/dev/null");
  stream.write("a");
  EXPECT_NO_THROW(stream.overwrite(0, "x"));
  EXPECT_THAT([&] { stream.overwrite(1, "x"); }, ThrowsMessage<Error>(HasSubstr("internal error at output_file.cpp:")));
}

TEST(OutputFile, ASignalHandlerCanRemoveHiddenDrafts) {
  const testing::ScratchFolder folder;
  const OutputFile file(folder.path("r"), Draft::hidden);
  ASSERT_EQ(folder.names().size(), 1);
  HiddenName::remove_all();
  EXPECT_THAT(folder.names(), IsEmpty());
}

TEST(OutputFile, SendsManyPiecesWholeDownAPipeAndLeavesItAPipe) {
  const testing::ScratchFolder folder;
  ASSERT_EQ(mkfifo(folder.path("pipe").c_str(), 0600), 0);
  auto received = std::async(std::launch::async, [&] { return folder.read("pipe"); });
  std::vector<std::string> texts;
  std::string all;
  for (int i = 0; i < 5000; ++i) all += texts.emplace_back(i % 97, static_cast<char>('a' + i % 26));
  {
    OutputFile file(folder.path("pipe"));
    EXPECT_TRUE(file.is_stream());
    file.write(std::vector<std::string_view>(texts.begin(), texts.end()));
    file.commit();
    EXPECT_EQ(file.size(), all.size());
  }
  EXPECT_EQ(received.get(), all);
  EXPECT_TRUE(fs::is_fifo(folder.path("pipe")));
}

TEST(OutputFile, TellsAClosedPipeFromOtherErrors) {
  const testing::ScratchFolder folder;
  ASSERT_EQ(mkfifo(folder.path("pipe").c_str(), 0600), 0);
  Descriptor reader(open(folder.path("pipe").c_str(), O_RDONLY | O_NONBLOCK));
  OutputFile file(folder.path("pipe"));
  reader = Descriptor();
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  EXPECT_THROW(file.write("x"), ClosedPipe);
  std::signal(SIGPIPE, before);
}

TEST(Paths, SameFileSeesThroughLinksAndDots) {
  const testing::ScratchFolder folder;
  fs::create_hard_link(folder.write("a", "1"), folder.path("hard"));
  fs::create_symlink("future", folder.path("dangling"));
  fs::create_directory_symlink(".", folder.path("here"));
  EXPECT_TRUE(same_file(folder.path("a"), folder.path("hard")));
  EXPECT_TRUE(same_file(folder.path("dangling"), folder.path("here/./future")));
  EXPECT_FALSE(same_file(folder.path("a"), folder.write("b", "1")));
  EXPECT_FALSE(same_file("/dev/null", "/dev/null"));
}

}  // namespace
}  // namespace corr
