#pragma once

#include <corr/export.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace corr {

/// An option that a message names, such as "top_k" or "with_by", and the value that it suggests, if any.
struct Remedy {
  std::string option;
  std::string value;

  bool operator==(const Remedy&) const = default;
};

/// How a front writes an option: `--by columns` for the command, `by="columns"` for Python.
using Spelling = std::function<std::string(const Remedy&)>;

/// `by=columns`, which is what Error::what() has.
CORR_API std::string spell_plainly(const Remedy& remedy);
/// `--by columns`.
CORR_API std::string spell_as_flag(const Remedy& remedy);

/// Stands for an option within the text of an error or a warning, until spell() puts it in a front's own terms.
CORR_API std::string mention(std::string_view option, std::string_view value = {});
CORR_API std::string spell(std::string_view text, const Spelling& spelling);

/// The base of all that corr throws. The message is one line: the place, the cause and the remedy.
class CORR_API Error : public std::runtime_error {
 public:
  /// The text may hold mention()s.
  explicit Error(const std::string& text);

  [[nodiscard]] std::string message(const Spelling& spelling) const { return spell(text(), spelling); }
  /// Every option that the message names, in its order.
  [[nodiscard]] std::vector<Remedy> remedies() const;
  /// The first option named after the message's last semicolon, where its advice begins.
  [[nodiscard]] std::optional<Remedy> remedy() const;

  /// The message with its mention()s not yet spelled, for building a longer one.
  [[nodiscard]] std::string_view text() const { return unspelled_.what(); }
  /// Replaces the message, so that a handler can add to it and rethrow the same kind of error.
  void reword(const std::string& text) { *this = Error(text); }

 private:
  /// A string whose copies cannot throw, as an exception needs.
  std::runtime_error unspelled_;
};

/// Arguments that make no sense, alone or together.
class CORR_API UsageError : public Error {
 public:
  using Error::Error;
};

/// Data that cannot be read or correlated as asked.
class CORR_API InputError : public Error {
 public:
  using Error::Error;
};

/// No usable GPU, or a failed CUDA call.
class CORR_API GpuError : public Error {
 public:
  using Error::Error;
};

/// A failed allocation, or a budget that is too small.
class CORR_API OutOfMemory : public Error {
 public:
  OutOfMemory(const std::string& message, std::int64_t bytes_needed) : Error(message), bytes_needed_(bytes_needed) {}
  [[nodiscard]] std::int64_t bytes_needed() const { return bytes_needed_; }

 private:
  std::int64_t bytes_needed_;
};

/// Options::progress asked to stop.
class CORR_API Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

/// The result differs from the float64 reference. No result file was kept.
class CORR_API ValidationFailed : public Error {
 public:
  using Error::Error;
};

/// The reader of a pipe has gone. Only a process that ignores SIGPIPE sees it.
class CORR_API ClosedPipe : public Error {
 public:
  using Error::Error;
};

}  // namespace corr
