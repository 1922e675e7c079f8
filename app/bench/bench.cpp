#include "bench/bench.hpp"

#include <unistd.h>

#include <cstdio>

#include "bench/printers.hpp"
#include "files/output_file.hpp"

namespace corr::bench {
namespace {

/// One line on a terminal, which is gone before the result or an error is printed.
class StatusLine {
 public:
  explicit StatusLine(bool quiet) : shown_(!quiet && isatty(STDERR_FILENO) != 0) {}
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { show(""); }

  void show(const std::string& text) const {
    if (shown_) std::fprintf(stderr, "\r\033[K%s", text.c_str());
  }

 private:
  bool shown_;
};

template <class Figures>
void run(Figures (*measure)(const BenchOptions&, const Progress&), const BenchOptions& options) {
  // Opened first, so that a bad path costs no measuring.
  std::optional<OutputFile> report;
  if (!options.report.empty()) report.emplace(options.report);
  const Figures figures = [&] {
    const StatusLine status(options.quiet);
    return measure(options, [&](const std::string& step) { status.show("measuring " + step); });
  }();
  if (report) {
    report->write(to_json(figures));
    report->commit();
  }
  if (options.report != "-") OutputFile("-").write(to_text(figures));
}

}  // namespace

void run_forum(const BenchOptions& options) { run(measure_forum, options); }
void run_memory(const BenchOptions& options) { run(measure_memory, options); }

}  // namespace corr::bench
