#include "runtime/row_copies.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <corr/error.hpp>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "formats/array/array_file.hpp"
#include "gpu/encoded_layout.hpp"

namespace corr {
namespace {

/// From here on a panel's part of a column is a kibibyte, whose read costs less than the arithmetic on it.
constexpr Index wide_panel = 256;
/// A smaller file is read again from the processor's cache.
constexpr Index least_copied_bytes = 4 * mib;
/// 1,024 rows of 32 KiB, which is enough for a write to be worth its system call.
constexpr Index most_buffer_bytes = 32 * mib;

Index total_bytes(const SourceInfo& info) { return info.rows * info.columns * bytes_of(info.type); }

bool needs_copy(const Source& source, const Plan& plan) {
  const SourceInfo& info = source.info();
  // A dense copy of a sparse file may be a hundred times its size.
  return !sparse_entries(source) && info.on_disk && info.column_major && plan.panel_rows < wide_panel &&
         info.rows > 2 * plan.panel_rows && total_bytes(info) >= least_copied_bytes;
}

/// Throws std::system_error.
class RowCopy : public Source {
 public:
  explicit RowCopy(const Source& original) : original_(original), info_(original.info()) {
    info_.column_major = false;
    info_.chunk_rows = info_.chunk_columns = 1;
    std::string path = std::filesystem::temp_directory_path() / "corr-XXXXXX";
    writable_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!writable_.is_open()) throw std::system_error(errno, std::generic_category());
    // Without a name, the file goes with the process, however that ends.
    const std::unique_ptr<const char, int (*)(const char*)> name(path.c_str(), unlink);
    if (const int error = posix_fallocate(writable_.get(), 0, total_bytes(info_))) {
      throw std::system_error(error, std::generic_category());
    }
    rows_.emplace(InputFile(path), ArrayLayout{element_type_of(info_.type), info_.rows, info_.columns});
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const override {
    rows_->read(rows, columns, out, stride);
  }
  void check_unchanged() const override { original_.check_unchanged(); }

  /// All threads read a part of the buffer each, and this one then writes its rows.
  void fill(ThreadPool& pool, Index buffer_bytes) const {
    const Index element = bytes_of(info_.type);
    const Pieces pieces(original_.info(), {0, info_.rows}, buffer_bytes);
    Matrix<std::byte> buffer(pieces[0].rows.size(), pieces[0].columns.size() * element);
    for (Index index = 0; index < pieces.count(); ++index) {
      const Pieces::Piece whole = pieces[index];
      const Pieces parts(whole.rows, whole.columns, mib / element, Pieces::preference_of(original_.info()));
      pool.for_each(parts.count(), [&](Index task, int) {
        const Pieces::Piece part = parts[task];
        original_.read(
            part.rows, part.columns,
            &buffer(part.rows.begin - whole.rows.begin, (part.columns.begin - whole.columns.begin) * element),
            buffer.columns() / element);
      });
      for (Index row = whole.rows.begin; row < whole.rows.end; ++row) {
        write(&buffer(row - whole.rows.begin, 0), whole.columns.size() * element,
              (row * info_.columns + whole.columns.begin) * element);
      }
    }
  }

 private:
  void write(const std::byte* data, Index bytes, Index offset) const {
    const ssize_t written = pwrite(writable_.get(), data, bytes, offset);
    if (written != bytes) throw std::system_error(written < 0 ? errno : ENOSPC, std::generic_category());
  }

  const Source& original_;
  SourceInfo info_;
  Descriptor writable_;
  std::optional<ArrayFile> rows_;
};

}  // namespace

bool RowCopies::are_needed(const Job& job, const Plan& plan) {
  // A GPU plan for integers has no room for the floats that a copy holds.
  if (plan.device == Device::gpu && gpu::shares_decoded_rows(job)) return false;
  return needs_copy(*job.left, plan) || needs_copy(*job.right, plan);
}

RowCopies::RowCopies(const Job& job, const Plan& plan, ThreadPool& pool, Index host_bytes, Timeline& timeline)
    : job_(job) {
  const auto by_rows = [&](const Source* source, std::unique_ptr<Source>& owner) {
    const SourceInfo& info = source->info();
    if (!needs_copy(*source, plan)) return source;
    try {
      const auto timer = timeline.measure(Phase::read, total_bytes(info));
      auto copy = std::make_unique<RowCopy>(*source);
      copy->fill(pool, std::clamp(host_bytes, least_ring_buffer, most_buffer_bytes));
      owner = std::move(copy);
      return static_cast<const Source*>(owner.get());
    } catch (const std::system_error& error) {
      warnings_.push_back(fmt::format(
          "{} was read many times, because a copy by rows of {} could not be written to the temporary folder: {}; "
          "set TMPDIR to another folder, or raise {}",
          info.name, format_bytes(static_cast<double>(total_bytes(info))), error.code().message(),
          mention(plan.device == Device::gpu ? "gpu_memory" : "host_memory")));
      return source;
    }
  };
  job_.left = by_rows(job.left, copies_[0]);
  job_.right = job.symmetric ? job_.left : by_rows(job.right, copies_[1]);
}

}  // namespace corr
