#pragma once

#include <memory>
#include <string>

#include "core/bytes.hpp"
#include "files/output_file.hpp"
#include "formats/array/array_layout.hpp"
#include "formats/quantity.hpp"
#include "model/job.hpp"
#include "model/sinks.hpp"

namespace corr {

/// What a binary result consists of.
struct ArrayFormat {
  Quantity quantity;
  std::string header;
  /// With Delivery::upper_bands, one row of all pairs for each matrix.
  ArrayLayout layout;
  bool upper;

  [[nodiscard]] double bytes() const { return static_cast<double>(layout.offset) + layout.bytes(); }
};

ArrayFormat npy_format(const Job& job, Quantity quantity);
/// A .bin file's size tells float32 from float64 and nothing else, so counts are floats in it.
ArrayFormat bin_format(const Job& job, Quantity quantity, bool with_header);

/// Writes bands straight from their memory, with as few system calls as the kernel allows.
class ArrayWriter : public BandSink {
 public:
  /// What it allocates at most.
  static constexpr Index bytes_needed = 256 * kib;

  /// The file must outlive it. Nothing is written before the first band.
  ArrayWriter(OutputFile& file, ArrayFormat format);

  void write(const Block& band) override;
  /// The file as a source. Throws InputError if its size or header is not the format's.
  [[nodiscard]] std::unique_ptr<Source> read_back() const;

 private:
  [[nodiscard]] Range columns_of(const Block& band, Index row) const;
  template <class T>
  void write_as_is(const Block& band, MatrixView<const T> values);
  template <class T>
  void write_counts_as(const Block& band);

  OutputFile& file_;
  ArrayFormat format_;
};

}  // namespace corr
