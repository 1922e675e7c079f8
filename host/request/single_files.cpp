#include "request/single_files.hpp"

#include <fmt/core.h>

#include "core/heartbeat.hpp"
#include "files/room.hpp"
#include "formats/formats.hpp"
#include "request/check.hpp"
#include "request/input_opener.hpp"

namespace corr {

std::shared_ptr<const Source> read_source(const Runtime& runtime, const Request& request) {
  check_inputs(request);
  if (!request.batch.more_inputs.empty()) throw UsageError("inputs are read one at a time; give only one");
  const Heartbeat heartbeat(request.options.progress);
  Timeline unreported;
  InputOpener opener(request.options, runtime.threads(), runtime.host_budget(), unreported);
  std::shared_ptr<const Source> source = opener.open(request.input, request.reading, {});
  const Listener& listener = request.listener;
  for (const std::string& warning : opener.warnings()) {
    if (listener.warning) listener.warning(spell(warning, listener.spelling));
  }
  return source;
}

Report write_source(const Runtime& runtime, const Source& source, const Request& request) {
  const std::string& path = request.files.out;
  const FormatHandler& format = output_format(path);
  if (format.save == nullptr) {
    throw UsageError(fmt::format("{}: corr writes only results as {}; write {}", path, format.about.description,
                                 extensions_written([](const FormatHandler& other) { return other.save != nullptr; })));
  }
  const SourceInfo& info = source.info();
  if (info.rows < 1 || info.columns < 1) throw InputError(fmt::format("{} has no values to write", info.name));
  if (info.members > 0) throw UsageError(fmt::format("{} is 3-D; write its members one at a time", info.name));
  ThreadPool pool(runtime.threads());
  const WriterResources resources{pool, runtime.host_budget()};
  const Saving saving{path, source, resources, [&](double share) {
                        if (request.options.progress && !request.options.progress(share)) throw Interrupted();
                      }};
  const std::array planned{PlannedFile{path, format.saved_size(saving)}};
  OutputFile file(path);
  if (const auto shortage = find_shortage(planned); shortage && shortage->certain) {
    throw Error(shortage->message + "; make room, or write less");
  }
  if (planned[0].size.is_exact()) file.reserve(static_cast<Index>(planned[0].size.least));
  format.save(saving, file);
  if (request.listener.committing) request.listener.committing();
  file.commit();
  Report report;
  report.rows = info.rows;
  report.columns = info.columns;
  report.files = {file.name()};
  report.bytes_written = file.size();
  return report;
}

}  // namespace corr
