#include "formats/plink/bed_file.hpp"

#include <array>
#include <cstring>
#include <limits>
#include <utility>

#include "core/bytes.hpp"

namespace corr {
namespace {

constexpr Index line_buffer_bytes = 64 * kib;

/// The four values of each byte.
constexpr auto decoded_bytes = [] {
  constexpr std::array<float, 4> count_of_a1{2, std::numeric_limits<float>::quiet_NaN(), 1, 0};
  std::array<std::array<float, 4>, 256> table{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int place = 0; place < 4; ++place) table.at(byte).at(place) = count_of_a1.at((byte >> (2 * place)) & 3);
  }
  return table;
}();

/// Of bits that lie at even places. Not every x86 processor has an instruction for it, and this form vectorizes.
constexpr std::uint64_t count_even_bits(std::uint64_t bits) {
  bits = (bits + (bits >> 2)) & 0x3333333333333333;
  bits = (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f;
  bits += bits >> 8;
  bits += bits >> 16;
  return (bits + (bits >> 32)) & 0xff;
}

/// 0 if no genotype is called.
double minor_allele_frequency(const std::uint8_t* line, Index samples) {
  constexpr std::uint64_t low_bits = 0x5555555555555555;
  constexpr Index per_word = 32;
  std::uint64_t uncalled = 0;
  std::uint64_t second_alleles = 0;
  const auto add = [&](std::uint64_t word) {
    const std::uint64_t low = word & low_bits;
    const std::uint64_t high = (word >> 1) & low_bits;
    uncalled += count_even_bits(low & ~high);
    second_alleles += count_even_bits(high) + count_even_bits(high & low);
  };
  for (Index index = 0; index < samples / per_word; ++index) {
    std::uint64_t word = 0;
    std::memcpy(&word, line + index * sizeof word, sizeof word);
    add(word);
  }
  std::uint64_t last = 0;
  std::memcpy(&last, line + samples / per_word * sizeof last, BedFile::line_bytes(samples % per_word));
  add(last & ((std::uint64_t{1} << (2 * (samples % per_word))) - 1));

  const std::uint64_t alleles = 2 * (samples - uncalled);
  const std::uint64_t minor = std::min(second_alleles, alleles - second_alleles);
  return alleles == 0 ? 0 : static_cast<double>(minor) / static_cast<double>(alleles);
}

template <class T>
void keep_marked(std::vector<T>& items, const std::vector<char>& marks) {
  std::size_t used = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (marks[i] != 0) std::swap(items[used++], items[i]);
  }
  items.resize(used);
}

}  // namespace

BedFile::BedFile(InputFile file, std::vector<Index> lines, SourceInfo info)
    : file_(std::move(file)), lines_(std::move(lines)), info_(std::move(info)) {
  info_.rows = std::ssize(lines_);
  info_.columns = std::ssize(info_.observation_names);
  info_.stored_as = "PLINK genotypes";
  info_.on_disk = true;
  info_.chunk_columns = 4;
  info_.read_buffer_bytes = std::max(std::min(line_buffer_bytes, file_.size()), line_bytes(info_.columns));
}

void BedFile::read_lines(Range rows, Range columns, void* out, Index stride_bytes) const {
  const Index whole = line_bytes(info_.columns);
  const Index bytes = line_bytes(columns.size());
  const bool packed = bytes == whole && stride_bytes == whole;
  for (Index row = rows.begin, count = 1; row < rows.end; row += std::exchange(count, 1)) {
    while (packed && row + count < rows.end && lines_[row + count] == lines_[row] + count) ++count;
    file_.read(header_bytes + lines_[row] * whole + columns.begin / 4,
               static_cast<std::byte*>(out) + (row - rows.begin) * stride_bytes, count * bytes);
  }
}

template <class Visit>
void BedFile::for_each_line(Range rows, Range columns, Visit visit) const {
  const Index bytes = line_bytes(columns.size());
  const Index height = std::clamp<Index>(line_buffer_bytes / bytes, 1, rows.size());
  Matrix<std::uint8_t> buffer(height, bytes);
  for (Index piece = 0; piece < rows.pieces(height); ++piece) {
    const Range some = rows.piece(piece, height);
    read_lines(some, columns, buffer.data(), bytes);
    for (Index row = some.begin; row < some.end; ++row) visit(row, &buffer(row - some.begin, 0));
  }
}

void BedFile::read(Range rows, Range columns, void* out, Index stride) const {
  if (rows.empty() || columns.empty()) return;
  const Index lead = columns.begin % 4;
  const Index end = lead + columns.size();
  for_each_line(rows, {columns.begin - lead, columns.end}, [&](Index row, const std::uint8_t* line) {
    float* to = static_cast<float*>(out) + (row - rows.begin) * stride;
    Index place = lead;
    for (; place < end && place % 4 != 0; ++place) *to++ = decoded_bytes[line[place / 4]][place % 4];
    for (; place + 4 <= end; place += 4, to += 4) std::memcpy(to, &decoded_bytes[line[place / 4]], 4 * sizeof(float));
    for (; place < end; ++place) *to++ = decoded_bytes[line[place / 4]][place % 4];
  });
}

Index BedFile::drop_rarer_than(double frequency, ThreadPool& pool) {
  const Range rows{0, info_.rows};
  const Index rows_per_task = ceil_div(mib, line_bytes(info_.columns));
  std::vector<char> common(rows.size());
  pool.for_each(rows.pieces(rows_per_task), [&](Index task, int) {
    for_each_line(rows.piece(task, rows_per_task), {0, info_.columns}, [&](Index row, const std::uint8_t* line) {
      common[row] = static_cast<char>(minor_allele_frequency(line, info_.columns) >= frequency);
    });
  });
  keep_marked(lines_, common);
  keep_marked(info_.variable_names, common);
  keep_marked(info_.loci, common);
  info_.rows = std::ssize(lines_);
  return rows.size() - info_.rows;
}

bool BedFile::has_genotypes_in_padding() const {
  constexpr Index variants_to_look_at = 64;
  const Index in_last_byte = info_.columns % 4;
  if (in_last_byte == 0) return false;
  std::vector<int> paddings;
  for_each_line({0, std::min(info_.rows, variants_to_look_at)}, {info_.columns - in_last_byte, info_.columns},
                [&](Index, const std::uint8_t* byte) { paddings.push_back(*byte >> (2 * in_last_byte)); });
  return std::adjacent_find(paddings.begin(), paddings.end(), std::not_equal_to<>()) != paddings.end();
}

}  // namespace corr
