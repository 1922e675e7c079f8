#include "app/program.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <iterator>
#include <map>

#include "formats/array/bin.hpp"

namespace corr::testing {
namespace {

std::string contents_of(const Descriptor& file) {
  std::string bytes(lseek(file.get(), 0, SEEK_END), '\0');
  EXPECT_EQ(pread(file.get(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
  return bytes;
}

std::map<std::string, std::string> snapshot(const ScratchFolder& folder) {
  std::map<std::string, std::string> files;
  for (const std::string& name : folder.names()) {
    files[name] = std::filesystem::is_regular_file(folder.path(name)) ? folder.read(name) : "";
  }
  return files;
}

}  // namespace

std::vector<std::string> words_of(const std::string& arguments) {
  std::istringstream line("corr " + arguments);
  return {std::istream_iterator<std::string>(line), {}};
}

Process::Process(const std::string& folder, const std::string& arguments, const Surroundings& surroundings)
    : out_(memfd_create("out", MFD_CLOEXEC)), err_(memfd_create("err", MFD_CLOEXEC)) {
  std::vector<std::string> words = words_of(arguments);
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  id_ = fork();
  if (id_ < 0) throw std::runtime_error("cannot fork");
  if (id_ > 0) return;
  dup2(surroundings.in >= 0 ? surroundings.in : open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(surroundings.out >= 0 ? surroundings.out : out_.get(), STDOUT_FILENO);
  dup2(surroundings.err >= 0 ? surroundings.err : err_.get(), STDERR_FILENO);
  // The tests themselves may run in the background or under nohup.
  for (const int signal : {SIGINT, SIGHUP}) std::signal(signal, SIG_DFL);
  const rlimit limit{surroundings.file_size_limit, surroundings.file_size_limit};
  setrlimit(RLIMIT_FSIZE, &limit);
  if (chdir(folder.c_str()) == 0) execv(CORR_PROGRAM, argv.data());
  _exit(127);
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

Ending Process::wait() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents_of(out_), contents_of(err_)};
}

ProgramTest::ProgramTest() {
  folder.write("x.bin", make_bin_header({3, 4}) + raw_values());
  folder.write("x.csv", "gene,s1,s2,s3,s4\na,1,2,3,4\nb,2,1,4,3\nc,8,6,4,2\n");
}

std::string ProgramTest::raw_values() {
  constexpr std::array<float, 12> values{1, 2, 3, 4, 2, 1, 4, 3, 8, 6, 4, 2};
  return {reinterpret_cast<const char*>(values.data()), sizeof values};
}

::testing::Matcher<std::vector<float>> ProgramTest::is_the_result() {
  return ::testing::Pointwise(::testing::FloatNear(1e-6), std::vector<float>{1, 0.6, -1, 0.6, 1, -0.6, -1, -0.6, 1});
}

Ending ProgramTest::run(const std::string& arguments, const Surroundings& surroundings) const {
  return Process(folder.path(), arguments, surroundings).wait();
}

Ending ProgramTest::succeed(const std::string& arguments) const {
  Ending ending = run(arguments);
  EXPECT_EQ(ending.status, 0) << arguments << ": " << ending.err;
  return ending;
}

void ProgramTest::expect_refusal(const std::string& arguments, int status, const std::string& cause,
                                 const Surroundings& surroundings) const {
  SCOPED_TRACE(arguments);
  const auto before = snapshot(folder);
  const Ending ending = run(arguments + " -q", surroundings);
  EXPECT_EQ(ending.status, status) << ending.err;
  EXPECT_THAT(ending.err, ::testing::MatchesRegex("corr: error: [^\n]*\n"));
  EXPECT_THAT(ending.err, ::testing::HasSubstr(cause));
  EXPECT_EQ(ending.out, "");
  EXPECT_TRUE(snapshot(folder) == before) << "files were changed";
}

std::vector<float> ProgramTest::floats(const std::string& name, std::size_t header_bytes) const {
  const std::string bytes = folder.read(name).substr(header_bytes);
  std::vector<float> values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), values.size() * sizeof(float));
  return values;
}

}  // namespace corr::testing
