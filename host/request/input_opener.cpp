#include "request/input_opener.hpp"

#include <fmt/core.h>

#include "files/paths.hpp"
#include "formats/formats.hpp"
#include "request/reading_options.hpp"
#include "source/one_variable.hpp"

namespace corr {
namespace {

/// A reader names the budget that it needs itself, but the files before it keep their share.
OutOfMemory counting_held_bytes(std::string text, Index needed, Index held) {
  const std::string advice = mention("host_memory", format_budget(needed));
  const std::size_t place = text.find(advice);
  if (place == std::string::npos) return {text, needed};
  return {text.replace(place, advice.size(), mention("host_memory", format_budget(needed + held))), needed + held};
}

}  // namespace

std::shared_ptr<const Source> InputOpener::open(const Data& data, const Reading& reading, const Role& role) {
  std::shared_ptr<const Source> source = open_any(data, reading, role);
  if (source->info().members == 0 || role.takes_stack) return source;
  throw InputError(fmt::format("{}: the array is 3-D, where one matrix is needed; take one of its {}",
                               source->info().name, source->info().members));
}

std::shared_ptr<const Source> InputOpener::open_any(const Data& data, const Reading& reading, const Role& role) {
  if (const auto* path = std::get_if<std::string>(&data)) return opened_.emplace_back(open_file(*path, reading, role));
  if (const auto* source = std::get_if<std::shared_ptr<const Source>>(&data)) {
    if (*source == nullptr) throw UsageError(fmt::format("{} is a null source", role.name));
    return opened_.emplace_back(*source);
  }
  Input array = std::get<Input>(data);
  if (reading.by == VariablesIn::columns) {
    std::swap(array.rows, array.columns);
    std::swap(array.row_stride_bytes, array.column_stride_bytes);
  }
  return opened_.emplace_back(named_array(array, std::string(role.name)));
}

std::shared_ptr<const Source> InputOpener::open_file(const std::string& path, const Reading& reading,
                                                     const Role& role) {
  const auto in_role = [&](std::string_view text) {
    return role.is_second ? for_second_input(text) : std::string(text);
  };
  // What serves two inputs may be meant for the other one.
  Reading own = reading;
  if (!takes_by(path, reading)) own.by.reset();
  std::shared_ptr<const Source> source;
  try {
    // A reader counts what it keeps, names too, and leaves out room that it reserved but never touched.
    const MemoryMeter::Scope unmetered(nullptr);
    source = input_format(path, reading.format)
                 .open({.path = path,
                        .reading = own,
                        .threads = threads_,
                        .host_memory = std::max<Index>(host_budget_ - held_bytes_, 1),
                        .interrupted = [this] { return options_.progress && !options_.progress(0); },
                        .timeline = timeline_,
                        .vector_allowed = role.is_second || role.takes_vector,
                        .unmatched = role.unmatched,
                        .order_matters = order_matters_});
  } catch (const OutOfMemory& error) {
    throw counting_held_bytes(in_role(error.text()), error.bytes_needed(), held_bytes_);
  } catch (Error& error) {
    error.reword(in_role(error.text()));
    throw;
  }
  const SourceInfo& info = source->info();
  held_bytes_ += info.held_bytes;
  charges_.emplace_back(info.held_bytes);
  for (const std::string& warning : info.warnings) warnings_.push_back(in_role(warning));
  if (role.takes_vector && info.members == 0 && info.columns == 1 && info.rows > 1)
    return std::make_shared<OneVariable>(std::move(source));
  return source;
}

void InputOpener::check_unchanged() const {
  for (const auto& source : opened_) source->check_unchanged();
}

bool opens_slowly(const Data& data, const Reading& reading) {
  constexpr Index slow_bytes = 256 * mib;
  constexpr Index gzip_ratio = 3;
  const auto* path = std::get_if<std::string>(&data);
  return path != nullptr && input_format(*path, reading.format).parses_at_once &&
         file_bytes(*path) >= slow_bytes / (has_extension(*path, ".gz") ? gzip_ratio : 1);
}

}  // namespace corr
