#pragma once

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <string>
#include <vector>

#include "files/descriptor.hpp"
#include "support/scratch_folder.hpp"

namespace corr::testing {

struct Ending {
  /// As a shell has it: 128 and more is death by a signal.
  int status;
  std::string out;
  std::string err;
};

/// The words of a command line in which none has a space.
std::vector<std::string> words_of(const std::string& arguments);

struct Surroundings {
  /// Descriptors to use instead of an empty input and of captured output.
  int in = -1;
  int out = -1;
  int err = -1;
  rlim_t file_size_limit = RLIM_INFINITY;
};

/// The built program, running in a folder.
class Process {
 public:
  Process(const std::string& folder, const std::string& arguments, const Surroundings& surroundings = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  Ending wait();

 private:
  Descriptor out_;
  Descriptor err_;
  pid_t id_ = 0;
};

/// Starts with x.bin and x.csv, which hold the same three variables.
class ProgramTest : public ::testing::Test {
 protected:
  ProgramTest();

  [[nodiscard]] Ending run(const std::string& arguments, const Surroundings& surroundings = {}) const;
  Ending succeed(const std::string& arguments) const;
  /// The run ends with `status` and one error line that holds `cause`, and changes no file.
  void expect_refusal(const std::string& arguments, int status, const std::string& cause,
                      const Surroundings& surroundings = {}) const;

  /// The floats of a file, after its header.
  [[nodiscard]] std::vector<float> floats(const std::string& name, std::size_t header_bytes = 8) const;
  /// The correlations of the three variables.
  static ::testing::Matcher<std::vector<float>> is_the_result();
  static std::string raw_values();

  ScratchFolder folder;
};

}  // namespace corr::testing
