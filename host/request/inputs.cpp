#include "request/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/text.hpp>

#include "request/observation_steps.hpp"
#include "request/reading_options.hpp"
#include "source/matching.hpp"

namespace corr {

Inputs::Inputs(const Request& request, int threads, Index host_budget, Timeline& timeline, const GpuRoom& gpu_room)
    : opener_(request.options, threads, host_budget, timeline, needs_oldest_first(request)) {
  const std::vector<Side> sides = open(request);
  const std::size_t warnings_of_inputs = opener_.warnings().size();
  prepared_ = PreparedInputs(request, sides, {opener_, threads, host_budget, gpu_room, timeline}, log_);
  for (const std::string& warning : std::span(opener_.warnings()).subspan(warnings_of_inputs)) {
    log_.warnings.push_back(warning);
  }
}

std::vector<Inputs::Side> Inputs::open(const Request& request) {
  // An entry of drop or keep that serves two files need match a column of only one. A file that is no table matches
  // none.
  const Reading& own = request.with_reading;
  const bool shared = std::holds_alternative<std::string>(request.with) && own.drop.empty() && own.keep.empty();
  std::vector<std::string> not_in_first = shared ? request.reading.drop : std::vector<std::string>{};
  if (shared) not_in_first.insert(not_in_first.end(), request.reading.keep.begin(), request.reading.keep.end());
  std::vector<std::string> not_in_second = not_in_first;

  opened_.push_back(opener_.open(request.input, request.reading,
                                 {.unmatched = shared ? &not_in_first : nullptr, .takes_stack = true}));
  if (is_given(request.with)) {
    opened_.push_back(opener_.open(request.with, second_reading(request),
                                   {.name = "y",
                                    .is_second = true,
                                    .takes_vector = !own.by,
                                    .unmatched = shared ? &not_in_second : nullptr,
                                    .takes_stack = true}));
  }
  const auto in_neither =
      std::find_first_of(not_in_first.begin(), not_in_first.end(), not_in_second.begin(), not_in_second.end());
  if (in_neither != not_in_first.end()) {
    throw InputError(fmt::format("neither {} nor {} has a column '{}'; check {} and {}", opened(0)->info().name,
                                 opened(1)->info().name, *in_neither, mention("drop"), mention("keep")));
  }
  log_.warnings = opener_.warnings();
  std::vector<Side> sides = opened_;
  for (Side& side : sides) {
    describe(side->info());
    if (side->info().members > 0) side = side->member(0);
    for (std::string& warning : repeated_name_warnings(side->info())) log_.warnings.push_back(std::move(warning));
  }
  return sides;
}

void Inputs::describe(const SourceInfo& info) {
  log_.description +=
      fmt::format("{} {}: {}{} x {} (variables x observations)", log_.description.empty() ? "read" : "; and", info.name,
                  info.members > 0 ? counted(info.members, "member") + " of " : "", info.rows, info.columns);
  if (!info.stored_as.empty()) log_.description += ", " + info.stored_as;
  for (const std::string& phrase : info.skipped) {
    log_.description += (&phrase == info.skipped.data() ? ", skipped " : ", ") + phrase;
  }
}

}  // namespace corr
