#include <corr/engine.hpp>

#include "commands/commands.hpp"
#include "terminal/console.hpp"
#include "terminal/progress_bar.hpp"
#include "terminal/signals.hpp"
#include "terminal/summaries.hpp"

namespace corr::app {

std::optional<Report> run_request(const Invocation& invocation) {
  const Files& files = invocation.request.files;
  const bool prints = files.out == "-" || files.counts == "-" || files.p_values == "-";
  ProgressBar bar(!invocation.quiet && !prints);
  const auto tell = [&](const std::string& line) {
    bar.clear();
    if (!invocation.quiet) say(line);
  };

  Request request = invocation.request;
  request.release = true;
  request.options.progress = [&](double share) {
    bar.show(share);
    return true;
  };
  request.listener = {.spelling = spell_as_flag,
                      .starting = [&](const ResultInfo& result) { tell(result.description); },
                      .warning =
                          [&](const std::string& line) {
                            bar.clear();
                            warn(line);
                          },
                      .committing = hold_off_signals};

  Engine engine(invocation.resources);
  if (invocation.dry_run) {
    const RunPlan plan = engine.plan(request);
    tell(plan.description);
    print(describe_plan(plan));
    return std::nullopt;
  }
  Report report = engine.run(request);
  for (const std::string& line : phase_table(report)) tell(line);
  if (report.validation) tell(report.validation->summary);
  if (!report.files.empty()) tell(describe_written(describe_result(report, request.upper), report));
  return report;
}

void run_correlate(const Invocation& invocation) { run_request(invocation); }

}  // namespace corr::app
