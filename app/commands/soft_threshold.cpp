#include <fmt/core.h>
#include <unistd.h>

#include "commands/commands.hpp"
#include "terminal/console.hpp"

namespace corr::app {
namespace {

std::string table_of_fits(const SoftThreshold& search) {
  std::string text =
      fmt::format("{:>7}{:>8}{:>9}{:>12}{:>12}{:>12}\n", "power", "r2", "slope", "mean_k", "median_k", "max_k");
  for (const PowerFit& fit : search.fits) {
    text += fmt::format("{:>7g}{:>8.3f}{:>9.3f}{:>12.5g}{:>12.5g}{:>12.5g}\n", fit.power, fit.r2, fit.slope, fit.mean_k,
                        fit.median_k, fit.max_k);
  }
  return text;
}

}  // namespace

void run_soft_threshold(Invocation invocation) {
  std::string& out = invocation.request.files.out;
  const bool on_terminal = isatty(STDOUT_FILENO) != 0 && out != "-";
  if (out.empty() && !on_terminal) out.push_back('-');
  invocation.request.function.soft_threshold = true;
  const std::optional<Report> report = run_request(invocation);
  if (!report || !report->soft_threshold) return;
  const SoftThreshold& search = *report->soft_threshold;
  const std::string verdict =
      search.power ? fmt::format("power {:g} is the first whose r2 passes {}", *search.power, SoftThreshold::good_fit)
                   : fmt::format("no power's r2 passes {}", SoftThreshold::good_fit);
  if (on_terminal) return print(table_of_fits(search) + verdict + "\n");
  if (!invocation.quiet) say(verdict);
}

}  // namespace corr::app
