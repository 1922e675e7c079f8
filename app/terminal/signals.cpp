#include "terminal/signals.hpp"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <corr/formats.hpp>
#include <csignal>
#include <string_view>
#include <tuple>

namespace corr::app {
namespace {

enum class State { running, stopping, finishing };

std::atomic<State> state = State::running;
std::atomic<bool> on_terminal = false;

void stop(int signal) {
  State expected = State::running;
  if (!state.compare_exchange_strong(expected, State::stopping)) return;
  remove_unfinished_files();
  constexpr std::string_view clear_line = "\r\033[K";
  std::string_view message = "\r\033[Kcorr: interrupted; no file was written or replaced\n";
  if (!on_terminal) message.remove_prefix(clear_line.size());
  // Standard error may be a full pipe, which must not keep the process alive.
  pollfd room{STDERR_FILENO, POLLOUT, 0};
  if (poll(&room, 1, 0) > 0) std::ignore = write(STDERR_FILENO, message.data(), message.size());
  // Dying of the signal, unlike an exit status, also stops the shell's loop or script.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void handle_signals() {
  on_terminal = isatty(STDERR_FILENO) != 0;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    // nohup and a script's background jobs ask for that.
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_handler = stop;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void hold_off_signals() {
  State expected = State::running;
  if (state.compare_exchange_strong(expected, State::finishing)) return;
  while (state == State::stopping) pause();
}

}  // namespace corr::app
