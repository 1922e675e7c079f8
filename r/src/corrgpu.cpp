// The functions that R calls. What concerns R's own types is in the package around them.
#include <R_ext/Visibility.h>

#include <corr/corr.hpp>
#include <optional>

#include "call.hpp"

// Only the macros that turn C++ exceptions into R's errors.
#define CPP11_PARTIAL
#include <cpp11/declarations.hpp>

namespace corr::r {
namespace {

/// It is never destroyed, because a forked child that exits must not wait for its parent's threads.
SharedEngine& shared_engine() {
  static auto* const engine = new SharedEngine;
  return *engine;
}

std::optional<Report> last_report;

/// The middle of the R condition's class.
const char* kind_of(const Error& error) {
  if (dynamic_cast<const UsageError*>(&error) != nullptr) return "usage";
  if (dynamic_cast<const InputError*>(&error) != nullptr) return "input";
  if (dynamic_cast<const GpuError*>(&error) != nullptr) return "gpu";
  if (dynamic_cast<const OutOfMemory*>(&error) != nullptr) return "memory";
  if (dynamic_cast<const ValidationFailed*>(&error) != nullptr) return "validation";
  return "run";
}

/// The library's errors and warnings come back as values, so that R signals them once no C++ is on the stack.
SEXP run(SEXP job) {
  BEGIN_CPP11
  Call call(job);
  Elements outcome;
  try {
    last_report = call.run(shared_engine(), outcome);
  } catch (const Error& error) {
    outcome = {{"error", to_string(error.message(spell_as_argument))}, {"kind", to_string(kind_of(error))}};
  }
  outcome.emplace_back("warnings", to_strings(call.warnings()));
  return to_list(outcome);
  END_CPP11
}

SEXP report() {
  BEGIN_CPP11
  if (last_report) return to_string(to_json(*last_report));
  END_CPP11
}

SEXP release() {
  BEGIN_CPP11
  shared_engine().release();
  END_CPP11
}

SEXP describe() {
  BEGIN_CPP11
  return to_list({{"version", to_string(std::string(version()))},
                  {"request", describe_options(request_options())},
                  {"resources", describe_options(resource_options())}});
  END_CPP11
}

template <class... Arguments>
R_CallMethodDef entry(const char* name, SEXP (*function)(Arguments...)) {
  return {name, reinterpret_cast<DL_FUNC>(function), sizeof...(Arguments)};
}

}  // namespace
}  // namespace corr::r

extern "C" attribute_visible void R_init_corrgpu(DllInfo* library) {
  using namespace corr::r;
  static const R_CallMethodDef entries[] = {
      entry("c_run", run), entry("c_report", report), entry("c_release", release), entry("c_describe", describe), {}};
  R_registerRoutines(library, nullptr, entries, nullptr, nullptr);
  R_useDynamicSymbols(library, FALSE);
  // It notes the process that it is made in.
  shared_engine();
}
