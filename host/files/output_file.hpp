#pragma once

#include <corr/error.hpp>
#include <corr/matrix.hpp>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "files/descriptor.hpp"
#include "files/hidden_name.hpp"

namespace corr {

/// A file that has no name until commit(), so that a failed or killed run leaves an earlier result whole.
/// "-" (standard output), pipes and devices are streams, which get their bytes at once. For one thread at a time.
class OutputFile {
 public:
  /// `hidden` is what file systems without O_TMPFILE get anyway: a dot file beside the target.
  enum class Draft { unnamed, hidden };

  /// Throws if the path cannot be written. A symbolic link is followed and kept.
  explicit OutputFile(const std::string& path, Draft draft = Draft::unnamed);

  /// How messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_stream() const { return target_.empty(); }
  /// How many bytes were written.
  [[nodiscard]] Index size() const { return size_; }

  /// Appends. There is no buffer and nothing to flush, so pass large pieces.
  void write(std::string_view bytes) { write({&bytes, 1}); }
  void write(std::span<const std::string_view> pieces);
  /// Replaces bytes that were written before. Of the streams, only /dev/null allows it.
  void overwrite(Index offset, std::string_view bytes);

  /// Claims disk space ahead where the file system can, which also makes the writes faster.
  void reserve(Index bytes);
  /// Opens what was written so far, also before commit(). Not for streams.
  [[nodiscard]] std::string read_back_path() const;

  void commit();
  /// Does all that can fail for want of room first, and only then replaces the earlier files. If one cannot be
  /// replaced, those before it are put back.
  static void commit_together(std::span<OutputFile* const> files);

 private:
  void open_draft(Draft draft);
  void check_replaceable() const;
  void stage();
  void take_name(bool undoable);
  /// Undoes take_name(). Returns words for the user if it cannot.
  std::string give_name_back();
  [[noreturn]] void fail(int error) const;

  std::string name_;
  std::filesystem::path target_;
  Descriptor file_;
  std::optional<HiddenName> hidden_;
  /// Where the earlier file waits until all outputs have their names.
  std::optional<HiddenName> earlier_;
  bool named_ = false;
  Index size_ = 0;
};

}  // namespace corr
