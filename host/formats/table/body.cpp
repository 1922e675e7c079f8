#include "formats/table/body.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>
#include <deque>
#include <exception>
#include <mutex>

#include "core/thread_pool.hpp"
#include "formats/table/block_parser.hpp"
#include "formats/table/limits.hpp"

namespace corr::table {
namespace {

/// A block and its values stay in a core's own cache between reading and parsing.
constexpr Index usual_block_bytes = 512 * kib;
constexpr Index least_block_bytes = 16 * kib;
/// A thread holds its text and, at worst, a value for each byte of it.
constexpr Index buffer_bytes_per_text_byte = 10;
/// Buffers get this fraction of a budget, and the table the rest.
constexpr Index buffer_share = 8;

struct Buffers {
  Index block_bytes = usual_block_bytes;
  int threads = 1;
  /// What one thread needs with the smallest block.
  Index least_bytes = 0;
};

Buffers plan_buffers(const Layout& layout, const TableOptions& options) {
  constexpr Index ample_bytes = 128 * mib;
  const Index line_bytes = 2 * layout.longest_line + layout.width() * Index{sizeof(double)};
  const Index room = options.host_memory > 0 ? std::min(options.host_memory / buffer_share, ample_bytes) : ample_bytes;
  const Index wanted_threads = std::max(options.threads, 1);
  const Index block =
      std::clamp(room / wanted_threads / buffer_bytes_per_text_byte, least_block_bytes, usual_block_bytes);
  const Index threads = room / std::max(block * buffer_bytes_per_text_byte, line_bytes);
  return {block, static_cast<int>(std::clamp<Index>(threads, 1, wanted_threads)),
          std::max(least_block_bytes * buffer_bytes_per_text_byte, line_bytes)};
}

Index name_bytes(Index length) {
  const bool in_place = length <= static_cast<Index>(std::string().capacity());
  return Index{sizeof(std::string)} + (in_place ? 0 : round_up(length + 1, 16) + 16);
}

class BodyReader {
 public:
  BodyReader(ByteStream& stream, const Layout& layout, const TableOptions& options)
      : stream_(stream),
        layout_(layout),
        options_(options),
        buffers_(plan_buffers(layout, options)),
        columns_(layout.count(Role::value)),
        body_{.values = StoredRows(columns_)} {
    for (const std::string& name : layout.names) body_.bytes += name_bytes(std::ssize(name));
  }

  Body read() {
    // Most tables are one block, which is parsed sooner than a thread starts.
    if (Worker first(layout_); parse_next(first) && !ended_) parse_rest();
    check_blocks();
    if (!fits()) refuse_for_memory();
    for (Parsed& parsed : blocks_) gather(parsed);
    return std::move(body_);
  }

 private:
  struct Worker {
    explicit Worker(const Layout& layout) : parser(layout) {}
    BlockParser parser;
    std::string text;
  };

  struct Parsed {
    Block block;
    const double* values = nullptr;
    std::exception_ptr read_error;
  };

  void parse_rest() {
    ThreadPool pool(buffers_.threads);
    const Completion completion;
    pool.spawn(completion, buffers_.threads, [&](Index, int) {
      Worker worker(layout_);
      while (!completion.cancelled() && parse_next(worker)) continue;
    });
    try {
      do {
        if (options_.interrupted && options_.interrupted()) throw Interrupted();
      } while (!completion.wait_for(std::chrono::milliseconds(50)));
    } catch (...) {
      completion.abandon();
      throw;
    }
    completion.get();
  }

  /// Threads take turns at the stream, and each parses what it has read while the next one reads.
  bool parse_next(Worker& worker) {
    std::unique_lock turn(stream_mutex_);
    if (ended_ || stopped_) return false;
    Parsed& parsed = blocks_.emplace_back();
    std::string_view text;
    try {
      text = read_records(worker.text, parsed.block.problem);
    } catch (const InputError&) {
      parsed.read_error = std::current_exception();
    }
    if (parsed.read_error || !parsed.block.problem.empty()) {
      stopped_ = true;
      return false;
    }
    turn.unlock();
    parsed.block = worker.parser.parse(text);
    if (!parsed.block.problem.empty()) stopped_ = true;
    if (double* place = claim(parsed.block)) {
      std::copy_n(worker.parser.values(), parsed.block.rows * columns_, place);
      parsed.values = place;
    }
    return true;
  }

  /// At least one whole record, or else a problem.
  std::string_view read_records(std::string& buffer, std::string& problem) {
    std::size_t held = 0;
    for (std::size_t size = buffers_.block_bytes;; size = std::min<std::size_t>(size + size / 2, most_line_bytes + 2)) {
      if (buffer.size() < size) buffer.resize(size);
      held += stream_.read(buffer.data() + held, size - held);
      if (held < size) {
        ended_ = true;
        buffer[held] = '\n';
        return {buffer.data(), held + 1};
      }
      const std::string_view text(buffer.data(), held);
      if (const std::size_t whole = whole_records(text, layout_.delimiter); whole > 0) {
        stream_.unread(text.substr(whole));
        return text.substr(0, whole);
      }
      if (size > most_line_bytes) {
        problem = long_line_complaint();
        return {};
      }
    }
  }

  /// Room for a block's values. Past the budget there is none, and parsing goes on only to learn the size.
  double* claim(Block& block) {
    Index bytes = block.rows * columns_ * Index{sizeof(double)};
    for (std::size_t i = 0; i < block.name_ends.size(); ++i) {
      bytes += name_bytes(block.name_ends[i] - (i > 0 ? block.name_ends[i - 1] : 0));
    }
    const std::lock_guard lock(store_mutex_);
    body_.bytes += bytes;
    if (fits()) return block.rows > 0 ? body_.values.reserve(block.rows) : nullptr;
    forget_names(block);
    // The input may be endless.
    if (body_.bytes / 4 > std::max(options_.host_memory, gib)) stopped_ = true;
    return nullptr;
  }

  static void forget_names(Block& block) {
    std::string().swap(block.names);
    std::vector<std::uint32_t>().swap(block.name_ends);
  }

  [[nodiscard]] Index needed_bytes() const {
    return body_.bytes + std::max(buffers_.least_bytes, ceil_div(body_.bytes, buffer_share - 1));
  }

  [[nodiscard]] bool fits() const { return options_.host_memory <= 0 || needed_bytes() <= options_.host_memory; }

  [[noreturn]] void refuse_for_memory() const {
    throw OutOfMemory(
        fmt::format("{}: the table does not fit in {} of host memory; reading it takes {}--host-memory {}, or fewer "
                    "columns with --keep",
                    layout_.file, format_bytes(static_cast<double>(options_.host_memory)), ended_ ? "" : "more than ",
                    format_budget(needed_bytes())),
        needed_bytes());
  }

  void check_blocks() {
    Index line = layout_.first_line;
    std::optional<Index> rows_before_end;
    for (const Parsed& parsed : blocks_) {
      if (parsed.read_error) std::rethrow_exception(parsed.read_error);
      line += parsed.block.lines;
      if (!parsed.block.problem.empty()) refuse(layout_.file, line, parsed.block.problem);
      if (parsed.block.rows_before_end && !rows_before_end)
        rows_before_end = body_.rows + *parsed.block.rows_before_end;
      body_.rows += parsed.block.rows;
    }
    if (ended_) check_ending(rows_before_end);
  }

  void check_ending(std::optional<Index> rows_before_end) const {
    const auto fail = [&](const std::string& problem) {
      throw InputError(fmt::format("{}: {}", layout_.file, problem));
    };
    const Convention convention = layout_.convention.value_or(Convention());
    if (convention.rows && *convention.rows != body_.rows) {
      fail(fmt::format("it has {} of values, but line {} declares {}; if it is not cut short, correct that line",
                       count_of(body_.rows, "row"), layout_.model_line - 1, *convention.rows));
    }
    if (convention.needs_end_marker && !rows_before_end) {
      fail(fmt::format("it ends without {}, so it is cut short; download it again", convention.end_marker));
    }
    if (rows_before_end.value_or(body_.rows) != body_.rows) {
      fail(fmt::format("rows follow {}; keep one table to a file", convention.end_marker));
    }
    if (body_.rows == 0) {
      fail(fmt::format("no rows of values follow line {}; {}", layout_.model_line,
                       rows_before_end ? "look for them in the series' supplementary files" : "check the file"));
    }
  }

  void gather(Parsed& parsed) {
    Block& block = parsed.block;
    body_.values.append(parsed.values, block.rows);
    body_.filled = std::max({body_.filled, block.filled, layout_.least_width});
    body_.empty_rows += block.empty_rows;
    body_.comments += block.comments;
    if (layout_.has_labels) body_.names.reserve(body_.rows);
    std::size_t start = 0;
    for (const std::size_t end : block.name_ends) {
      body_.names.emplace_back(block.names, start, end - start);
      start = end;
    }
    forget_names(block);
  }

  ByteStream& stream_;
  const Layout& layout_;
  const TableOptions& options_;
  const Buffers buffers_;
  const Index columns_;

  std::mutex stream_mutex_;
  /// In the file's order. A deque, because threads fill its elements while it grows.
  std::deque<Parsed> blocks_;
  bool ended_ = false;
  std::atomic<bool> stopped_ = false;

  std::mutex store_mutex_;
  Body body_;
};

}  // namespace

Body read_body(ByteStream& stream, const Layout& layout, const TableOptions& options) {
  return BodyReader(stream, layout, options).read();
}

}  // namespace corr::table
