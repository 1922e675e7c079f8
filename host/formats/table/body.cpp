#include "formats/table/body.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <deque>
#include <exception>
#include <mutex>

#include "core/thread_pool.hpp"
#include "formats/table/block_parser.hpp"
#include "formats/table/budget.hpp"
#include "formats/table/limits.hpp"

namespace corr::table {
namespace {

/// A block and its values stay in a core's own cache between reading and parsing.
constexpr Index usual_block_bytes = 512 * kib;
constexpr Index least_block_bytes = 16 * kib;
/// A thread holds its text and, at worst, a value for each byte of it.
constexpr Index buffer_bytes_per_text_byte = 10;

struct Buffers {
  Index block_bytes = usual_block_bytes;
  int threads = 1;
  /// What one thread needs with the smallest block.
  Index least_bytes = 0;
};

Buffers plan_buffers(const Layout& layout, const TableOptions& options) {
  constexpr Index ample_bytes = 128 * mib;
  const Index one_line = line_bytes(layout.longest_line, layout.width());
  const Index room = options.host_memory > 0 ? std::min(options.host_memory / buffer_share, ample_bytes) : ample_bytes;
  const Index wanted_threads = std::max(options.threads, 1);
  const Index block =
      std::clamp(room / wanted_threads / buffer_bytes_per_text_byte, least_block_bytes, usual_block_bytes);
  const Index threads = room / std::max(block * buffer_bytes_per_text_byte, one_line);
  return {block, static_cast<int>(std::clamp<Index>(threads, 1, wanted_threads)),
          std::max(least_block_bytes * buffer_bytes_per_text_byte, one_line)};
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
    return_freed_memory();
    const bool more = parse_first() && !ended_;
    return_freed_memory();
    if (more) parse_rest();
    return_freed_memory();
    const Ending ending = find_end();
    check_ending(ending);
    body_.rows = ending.rows;
    body_.ending = ending;
    for (Parsed& parsed : blocks_) gather(parsed);
    if (layout_.has_labels) body_.names.resize(body_.rows);
    return std::move(body_);
  }

 private:
  struct Worker {
    explicit Worker(const Layout& layout) : parser(layout) {}
    BlockParser parser;
    std::string text;
  };

  struct Parsed {
    TextBlock block;
    const double* values = nullptr;
    std::exception_ptr read_error;
  };

  /// glibc keeps freed blocks of up to 32 MiB, so the buffers of long lines would still count against the budget.
  void return_freed_memory() const {
    if (layout_.longest_line > usual_block_bytes) malloc_trim(0);
  }

  bool parse_first() {
    Worker worker(layout_);
    return parse_next(worker);
  }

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
    if (parsed.block.is_last) stopped_ = true;
    if (double* place = claim(parsed.block)) {
      std::copy_n(worker.parser.values(), parsed.block.rows * columns_, place);
      parsed.values = place;
    }
    return true;
  }

  /// At least one whole record, or else a problem.
  std::string_view read_records(std::string& buffer, std::string& problem) {
    std::size_t held = 0;
    // Starting at a long line's size spares the copies of growing to it.
    const Index first_size =
        std::clamp(layout_.longest_line + layout_.longest_line / 8, buffers_.block_bytes, most_line_bytes);
    for (std::size_t size = first_size;; size = std::min<std::size_t>(size + size / 2, most_line_bytes + 2)) {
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
  double* claim(TextBlock& block) {
    Index bytes = block.rows * columns_ * Index{sizeof(double)} + std::ssize(block.odd_lines) * Index{sizeof(OddLine)};
    for (std::size_t i = 0; i < block.name_ends.size(); ++i) {
      bytes += name_bytes(block.name_ends[i] - (i > 0 ? block.name_ends[i - 1] : 0));
    }
    const std::lock_guard lock(store_mutex_);
    body_.bytes += bytes;
    if (fits()) return block.rows > 0 ? body_.values.reserve(block.rows) : nullptr;
    forget_names(block);
    // The refusal will be for memory, so where the table ends no longer matters.
    std::vector<OddLine>().swap(block.odd_lines);
    if (is_hopeless(body_.bytes, options_)) stopped_ = true;
    return nullptr;
  }

  static void forget_names(TextBlock& block) {
    std::string().swap(block.names);
    std::vector<std::uint32_t>().swap(block.name_ends);
  }

  [[nodiscard]] Index needed_bytes() const { return budget_for(body_.bytes, buffers_.least_bytes); }

  [[nodiscard]] bool fits() const { return options_.host_memory <= 0 || needed_bytes() <= options_.host_memory; }

  /// Throws the first problem in the file, and drops the blocks that threads have read past the last that matters.
  Ending find_end() {
    Index line = layout_.first_line;
    Index rows = 0;
    std::vector<OddLine> odd_lines;
    std::optional<std::string> break_problem;
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      if (blocks_[i].read_error) std::rethrow_exception(blocks_[i].read_error);
      const TextBlock& block = blocks_[i].block;
      for (const OddLine& odd : block.odd_lines) {
        odd_lines.push_back({odd.kind, odd.is_row, line + odd.line, rows + odd.rows_before});
        if (odd.breaks_table() && !break_problem) break_problem = block.break_problem;
      }
      line += block.lines;
      rows += block.rows;
      if (!block.problem.empty() && !break_problem) refuse(layout_.file, line, block.problem);
      if (block.is_last) blocks_.resize(i + 1);
    }
    if (!fits()) refuse_for_memory(layout_.file, options_, needed_bytes(), ended_ ? "" : "more than ");
    return find_ending(layout_, odd_lines, rows, break_problem.value_or(""));
  }

  void check_ending(const Ending& ending) const {
    const auto fail = [&](const std::string& problem) {
      throw InputError(fmt::format("{}: {}", layout_.file, problem));
    };
    const Convention convention = layout_.convention.value_or(Convention());
    if (convention.rows && *convention.rows != ending.rows) {
      fail(fmt::format("it has {} of values, but line {} declares {}; if it is not cut short, correct that line",
                       counted(ending.rows, "row"), layout_.model_line - 1, *convention.rows));
    }
    if (convention.needs_end_marker && !ending.has_marker) {
      fail(fmt::format("it ends without {}, so it is cut short; download it again", convention.end_marker));
    }
    if (ending.rows == 0) {
      fail(fmt::format("no rows of values follow line {}; {}", layout_.model_line,
                       ending.has_marker ? "look for them in the series' supplementary files" : "check the file"));
    }
  }

  void gather(Parsed& parsed) {
    TextBlock& block = parsed.block;
    body_.values.append(parsed.values, block.rows);
    body_.filled = std::max({body_.filled, block.filled, layout_.least_width});
    body_.empty_rows += block.empty_rows;
    body_.comments += block.comments;
    body_.summary_rows += block.summary_rows;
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
