#include "arrow_stream.hpp"

#include <array>
#include <cmath>
#include <corr/error.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <sstream>
#include <string_view>

namespace corr::python {
namespace {

// The layouts that Arrow's C data interface fixes, for every program to declare by itself.
struct ArrowSchema {
  const char *format, *name, *metadata;
  std::int64_t flags, n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

/// The schema or the next batch. At the stream's end, `release` is null.
template <class T>
std::shared_ptr<const T> fetch(ArrowArrayStream& stream, int (*get)(ArrowArrayStream*, T*)) {
  const std::shared_ptr<T> fetched(new T{}, [](T* held) {
    if (held->release != nullptr) held->release(held);
    delete held;
  });
  if (get(&stream, fetched.get()) == 0) return fetched;
  const char* const reason = stream.get_last_error(&stream);
  throw InputError(std::string("the Arrow stream failed: ") + (reason != nullptr ? reason : "it gave no reason"));
}

/// Metadata is a count of pairs, and then each key and value after its length.
std::string_view extension_name(const char* metadata) {
  const auto next_number = [&] {
    std::int32_t number = 0;
    std::memcpy(&number, metadata, sizeof number);
    metadata += sizeof number;
    return number;
  };
  const auto next_text = [&] {
    const auto length = static_cast<std::size_t>(next_number());
    metadata += length;
    return std::string_view(metadata - length, length);
  };
  for (int pairs = metadata != nullptr ? next_number() : 0; pairs > 0; --pairs) {
    const std::string_view key = next_text();
    const std::string_view value = next_text();
    if (key == "ARROW:extension:name") return value;
  }
  return {};
}

/// How a field's numbers are stored, as a chunk without data.
std::optional<Chunk> storage_of(const ArrowSchema& field) {
  using enum ElementType;
  constexpr std::string_view codes = "cCsSiIlLefg";
  constexpr std::array types{i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64};
  constexpr std::array widths{1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
  // A dictionary's format is that of its codes, and an extension's that of what stands for its values.
  if (field.dictionary != nullptr || !extension_name(field.metadata).empty()) return std::nullopt;
  const std::string_view format = field.format;
  Chunk chunk;
  chunk.values.rows = 1;
  if (const std::size_t index = codes.find(format); format.size() == 1 && index != std::string_view::npos) {
    chunk.values.type = types.at(index);
    chunk.values.column_stride_bytes = widths.at(index);
  } else if (format == "b" || format == "n") {
    chunk.storage = format == "b" ? Chunk::Storage::bits : Chunk::Storage::nothing;
  } else if (format.starts_with("d:")) {
    std::istringstream numbers{std::string(format.substr(2))};
    int digits = 0, scale = 0, bits = 128;
    char comma = 0;
    numbers >> digits >> comma >> scale;
    if (numbers >> comma) numbers >> bits;
    chunk.storage = Chunk::Storage::decimals;
    chunk.divisor = std::pow(10.0, scale);
    chunk.values.column_stride_bytes = bits / 8;
  } else {
    return std::nullopt;
  }
  return chunk;
}

std::string contents_of(const ArrowSchema& field) {
  const std::string_view format = field.format;
  if (const std::string_view extension = extension_name(field.metadata); !extension.empty()) {
    return std::string(extension);
  }
  if (field.dictionary != nullptr) return "categories";
  if (format.starts_with("td") || format.starts_with("ts")) return "dates";
  if (format.starts_with('t')) return "times";
  if (format == "u" || format == "U" || format == "vu") return "text";
  return format.starts_with('+') ? "nested values" : "Arrow's format " + std::string(format);
}

Chunk chunk_of(Chunk chunk, const ArrowArray& array, Index offset, Index length) {
  chunk.values.columns = length;
  if (chunk.storage == Chunk::Storage::nothing) return chunk;
  chunk.first_bit = offset;
  chunk.values.data = static_cast<const std::byte*>(array.buffers[1]) + offset * chunk.values.column_stride_bytes;
  if (array.null_count != 0) chunk.validity = static_cast<const std::uint8_t*>(array.buffers[0]);
  return chunk;
}

}  // namespace

std::vector<ArrowField> read_arrow_stream(void* stream) {
  ArrowArrayStream& batches = *static_cast<ArrowArrayStream*>(stream);
  if (batches.release == nullptr) throw InputError("the Arrow stream has been read already; make it again");
  const auto schema = fetch(batches, batches.get_schema);
  const bool is_table = std::string_view(schema->format) == "+s";

  std::vector<ArrowField> fields;
  std::vector<Chunk> storages;
  for (Index i = 0; i < (is_table ? schema->n_children : 1); ++i) {
    const ArrowSchema& field = is_table ? *schema->children[i] : *schema;
    const std::optional<Chunk> storage = storage_of(field);
    fields.push_back({field.name != nullptr ? field.name : "", storage ? "numbers" : contents_of(field),
                      storage ? std::optional(Column()) : std::nullopt});
    storages.push_back(storage.value_or(Chunk{}));
  }

  while (true) {
    const auto batch = fetch(batches, batches.get_next);
    if (batch->release == nullptr) return fields;
    if (is_table && batch->null_count != 0 && batch->buffers[0] != nullptr) {
      throw InputError("whole records of the Arrow stream are null; unnest it into columns");
    }
    for (std::size_t i = 0; i < fields.size() && batch->length > 0; ++i) {
      std::optional<Column>& column = fields[i].column;
      if (!column) continue;
      const ArrowArray& array = is_table ? *batch->children[i] : *batch;
      column->append(chunk_of(storages[i], array, array.offset + (is_table ? batch->offset : 0), batch->length), batch);
    }
  }
}

}  // namespace corr::python
