#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <corr/error.hpp>
#include <new>

#include "arguments/parse.hpp"
#include "commands/commands.hpp"
#include "terminal/console.hpp"
#include "terminal/signals.hpp"

namespace {

enum ExitStatus { done, failed, wrong_usage, validation_failed };

/// If the caller closed a standard stream, an output file would get its number, and then the messages meant for it.
void occupy_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

/// Every input stays open until the run ends, and a study can have more subjects than the usual soft limit of 1,024.
void allow_many_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

int fail(ExitStatus status, std::string_view message) {
  corr::app::say(fmt::format("corr: error: {}", message));
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  occupy_standard_streams();
  allow_many_open_files();
  corr::app::handle_signals();
  try {
    corr::app::parse_command(argc, argv)();
    return done;
  } catch (const corr::ClosedPipe&) {
    return done;
  } catch (const corr::UsageError& error) {
    return fail(wrong_usage, error.message(corr::spell_as_flag));
  } catch (const corr::ValidationFailed& error) {
    return fail(validation_failed, error.what());
  } catch (const corr::Error& error) {
    return fail(failed, error.message(corr::spell_as_flag));
  } catch (const std::bad_alloc&) {
    return fail(failed, "out of host memory; free some, or set a budget with --host-memory");
  } catch (const std::exception& error) {
    return fail(failed, error.what());
  }
}
