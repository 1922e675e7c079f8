#include "formats/array/npy_edges.hpp"

#include <fmt/core.h>

#include <corr/names.hpp>
#include <cstring>
#include <utility>

#include "files/input_file.hpp"
#include "formats/array/npy.hpp"
#include "formats/edge_values.hpp"
#include "model/selection.hpp"

namespace corr {
namespace {

template <class T>
void set_field(Edge& edge, EdgeField field, T value) {
  if (field == EdgeField::row) edge.row = value;
  if (field == EdgeField::col) edge.col = value;
  if (field == EdgeField::r || field == EdgeField::weight) edge.r = value;
  if (field == EdgeField::n) edge.n = value;
  if (field == EdgeField::p) edge.p = value;
  if (field == EdgeField::q) edge.q = value;
}

}  // namespace

NpyEdgeWriter::NpyEdgeWriter(OutputFile& file, const Job& job)
    : file_(file), fields_(edge_fields(job)), precision_(job.precision), edge_bytes_(edge_bytes(job)) {}

Index NpyEdgeWriter::edge_bytes(const Job& job) {
  Index total = 0;
  for (const EdgeField field : edge_fields(job)) {
    with_field(field, job.precision, [&](auto value_of) { total += sizeof value_of(Edge{}); });
  }
  return total;
}

std::string NpyEdgeWriter::header() const {
  std::string list;
  for (const EdgeField field : fields_) {
    const ElementType type =
        with_field(field, precision_, [](auto value_of) { return element_type_of<decltype(value_of(Edge{}))>(); });
    list += fmt::format("{}('{}', {})", list.empty() ? "" : ", ", name_of(field), npy_descr(type));
  }
  return make_npy_header("[" + list + "]", fmt::format("({},)", count_));
}

void NpyEdgeWriter::write(std::span<const Edge> edges) {
  if (file_.size() == 0) file_.write(header());
  const Range all{0, std::ssize(edges)};
  Matrix<char> buffer(std::min(all.size(), edges_at_once()), edge_bytes_);
  for (Index piece = 0; piece < all.pieces(edges_at_once()); ++piece) {
    const Range some = all.piece(piece, edges_at_once());
    char* first = buffer.data();
    for (const EdgeField field : fields_) {
      with_field(field, precision_, [&, stride = edge_bytes_](auto value_of) {
        char* out = std::exchange(first, first + sizeof value_of(Edge{}));
        for (const Edge& edge : edges.subspan(some.begin, some.size())) {
          const auto value = value_of(edge);
          std::memcpy(std::exchange(out, out + stride), &value, sizeof value);
        }
      });
    }
    file_.write(std::string_view(buffer.data(), some.size() * edge_bytes_));
  }
  count_ += all.size();
}

void NpyEdgeWriter::finish() {
  if (file_.size() == 0) return file_.write(header());
  // The only stream that gets here is one that discards its bytes.
  if (!file_.is_stream()) file_.overwrite(0, header());
}

void NpyEdgeWriter::read_back(EdgeSink& sink) const {
  const InputFile written(file_.read_back_path());
  const std::string expected = header();
  const Index start = std::ssize(expected);
  if (written.size() != start + count_ * edge_bytes_ || written.head(start) != expected) {
    throw InputError(fmt::format("{} has the wrong size or header", file_.name()));
  }
  constexpr double absent = math::not_a_number;
  const Range all{0, count_};
  Matrix<char> buffer(edges_at_once(), edge_bytes_);
  std::vector<Edge> edges;
  for (Index piece = 0; piece < all.pieces(edges_at_once()); ++piece) {
    const Range some = all.piece(piece, edges_at_once());
    written.read(start + some.begin * edge_bytes_, buffer.data(), some.size() * edge_bytes_);
    edges.assign(some.size(), {0, 0, absent, 0, absent, absent});
    const char* in = buffer.data();
    for (Edge& edge : edges) {
      for (const EdgeField field : fields_) {
        with_field(field, precision_, [&](auto value_of) {
          decltype(value_of(edge)) stored{};
          std::memcpy(&stored, std::exchange(in, in + sizeof stored), sizeof stored);
          set_field(edge, field, stored);
        });
      }
    }
    sink.write(edges);
  }
}

}  // namespace corr
