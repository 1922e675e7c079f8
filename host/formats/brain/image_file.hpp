#pragma once

#include <memory>
#include <string>
#include <vector>

#include "files/input_file.hpp"
#include "formats/brain/nifti_header.hpp"
#include "formats/table/byte_stream.hpp"

namespace corr {

/// A NIfTI or CIFTI file, gzipped or not, that has been read up to its values. All faults throw InputError.
class ImageFile {
 public:
  static constexpr Index most_extension_bytes = Index{64} << 20;

  /// Refuses a file that is too short for its values, as far as its size tells.
  explicit ImageFile(const std::string& path);

  [[nodiscard]] const std::string& name() const { return file_.name(); }
  [[nodiscard]] const NiftiHeader& header() const { return header_; }
  [[nodiscard]] bool is_gzipped() const { return gzipped_; }
  /// Empty unless it is CIFTI.
  [[nodiscard]] const std::string& cifti_xml() const { return xml_; }
  [[nodiscard]] Index values() const { return values_; }
  /// Its name, how it is stored, and the bytes after the values of a plain file.
  [[nodiscard]] SourceInfo describe() const;

  /// The next values, as they are stored.
  void read(void* out, Index count);
  /// After the last value: reads on to the checksum of a gzipped file.
  void finish();
  /// Of a plain file: any values, from several threads at once.
  void read_at(Index first, void* out, Index count) const;
  /// Of a plain file, whose values can stay in it.
  [[nodiscard]] InputFile release() && { return std::move(file_); }

 private:
  void check_size();
  void read_extensions();
  void read_bytes(void* out, Index bytes);
  void skip_bytes(Index bytes);

  InputFile file_;
  bool gzipped_;
  std::unique_ptr<table::ByteStream> stream_;
  NiftiHeader header_;
  Index values_ = 0;
  std::string xml_;
};

}  // namespace corr
