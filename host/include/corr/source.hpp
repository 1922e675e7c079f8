#pragma once

#include <corr/encoding.hpp>
#include <corr/export.hpp>
#include <corr/input.hpp>
#include <corr/options.hpp>
#include <corr/range.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace corr {

/// Where a variable lies on the genome.
struct Locus {
  std::string chromosome;
  /// In bases, from 0 to 2^40.
  Index position = 0;
};

/// Where a file's variables lie in a brain, for the writers of images. Only corr's own readers make one.
struct Geometry;

struct SourceInfo {
  /// How messages call it: the file's name, or "x".
  std::string name;
  /// Variables and observations.
  Index rows = 0;
  Index columns = 0;
  /// What read() writes: f32 only where that loses nothing.
  Precision type = Precision::f32;
  /// Whether the user's data is a float64 array, which makes f64 the default precision.
  bool float64_array = false;
  /// Whether neighbouring variables, not observations, lie together, so that tall pieces read fastest.
  bool column_major = false;
  /// Empty when there are none.
  std::vector<std::string> variable_names{};
  std::vector<std::string> observation_names{};

  /// How the data is stored, for people: "int16", "GCT 1.2 as float64".
  std::string stored_as{};
  /// Phrases that can follow "skipped", such as "2 lines above the table".
  std::vector<std::string> skipped{};
  /// Doubts that came up while reading, as sentences. They may hold mention()s.
  std::vector<std::string> warnings{};
  /// The host memory that corr allocated for it, which counts against the budget.
  Index held_bytes = 0;
  /// The shape of what it can only read whole, such as a compressed chunk. corr cuts its reads at multiples of these
  /// where they fit its buffers.
  Index chunk_rows = 1;
  Index chunk_columns = 1;
  /// Whether read() goes to a file, where many short reads cost far more than a few long ones.
  bool on_disk = false;
  /// One for each variable, or empty.
  std::vector<Locus> loci{};
  /// The most host memory that one call of read() allocates for a moment. The plan leaves each thread room for it.
  Index read_buffer_bytes = 0;
  /// Each variable's index in the input as it was opened, once filters have dropped some. Empty if all are there.
  std::vector<Index> variable_indices{};
  /// Of the input as it was opened, so `variable_indices` lead into it. Null if it is no image.
  std::shared_ptr<const Geometry> geometry{};
  /// Whether the variables are cells and the observations genes. Normalizing then scales variables, not observations.
  bool variables_are_cells = false;
  /// Above 0 for a 3-D input, which holds this many matrices. All else describes one of them.
  Index members = 0;
};

/// Variables in rows, which can be read again, in any order, from several threads at once.
class CORR_API Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual const SourceInfo& info() const = 0;

  /// Writes the piece row by row as info().type, with `stride` elements from one row to the next.
  virtual void read(Range rows, Range columns, void* out, Index stride) const = 0;

  /// The data itself, if it lies in host or GPU memory as aligned info().type. GPU memory cannot be read().
  [[nodiscard]] virtual std::optional<Input> view() const { return std::nullopt; }

  /// Starts fetching from slow storage, without waiting.
  virtual void prefetch() const {}

  /// Called when a job has read all it needs. Throws InputError if the data has changed since it was opened.
  virtual void check_unchanged() const {}

  /// The form that read_lines() or read_entries() hands over. It stays the same while a job runs.
  [[nodiscard]] virtual Encoding encoding() const { return {}; }

  /// For a DenseEncoding or a GenotypeEncoding: writes the piece's lines as they are stored, `stride_bytes` apart.
  /// A piece of genotypes starts at a multiple of four observations.
  virtual void read_lines(Range rows, Range columns, void* out, Index stride_bytes) const;

  /// For a SparseEncoding: gives `consume` the piece's entries, each cell at most once, in any order and some at a
  /// time.
  virtual void read_entries(Range rows, Range columns, const EntryConsumer& consume) const;

  /// One of SourceInfo::members, valid while this source is.
  [[nodiscard]] virtual std::unique_ptr<Source> member(Index index) const;
};

}  // namespace corr
