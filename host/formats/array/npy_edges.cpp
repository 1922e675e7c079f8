#include "formats/array/npy_edges.hpp"

#include <fmt/core.h>

#include <cstring>
#include <limits>
#include <vector>

#include "files/input_file.hpp"
#include "formats/array/npy.hpp"

namespace corr {
namespace {

constexpr Index edges_at_once = NpyEdgeWriter::bytes_needed / Index{sizeof(Edge)};

}  // namespace

NpyEdgeWriter::Fields::Fields(const Job& job)
    : precision(job.precision),
      has_p(traits_of(job.method).p_values != math::PValues::none),
      has_q(job.selection.fdr.has_value()) {}

template <class AnyEdge, class Visit>
void NpyEdgeWriter::Fields::for_each(AnyEdge& edge, Visit visit) const {
  visit("row", Index{}, edge.row);
  visit("col", Index{}, edge.col);
  with_type(precision, [&](auto stored) { visit("r", stored, edge.r); });
  visit("n", Index{}, edge.n);
  if (has_p) visit("p", double{}, edge.p);
  if (has_q) visit("q", double{}, edge.q);
}

Index NpyEdgeWriter::Fields::bytes() const {
  Index total = 0;
  const Edge any{};
  for_each(any, [&](const char*, auto stored, auto) { total += sizeof stored; });
  return total;
}

NpyEdgeWriter::NpyEdgeWriter(OutputFile& file, const Job& job) : file_(file), fields_(job) {}

Index NpyEdgeWriter::edge_bytes(const Job& job) { return Fields(job).bytes(); }

std::string NpyEdgeWriter::header() const {
  std::string list;
  const Edge any{};
  fields_.for_each(any, [&]<class Stored>(const char* name, Stored, auto) {
    list += fmt::format("{}('{}', {})", list.empty() ? "" : ", ", name, npy_descr(element_type_of<Stored>()));
  });
  return make_npy_header("[" + list + "]", fmt::format("({},)", count_));
}

void NpyEdgeWriter::write(std::span<const Edge> edges) {
  if (file_.size() == 0) file_.write(header());
  const Range all{0, std::ssize(edges)};
  Matrix<char> buffer(std::min(all.size(), edges_at_once), fields_.bytes());
  for (Index piece = 0; piece < all.pieces(edges_at_once); ++piece) {
    const Range some = all.piece(piece, edges_at_once);
    char* out = buffer.data();
    for (const Edge& edge : edges.subspan(some.begin, some.size())) {
      fields_.for_each(edge, [&]<class Stored>(const char*, Stored stored, auto value) {
        stored = static_cast<Stored>(value);
        std::memcpy(out, &stored, sizeof stored);
        out += sizeof stored;
      });
    }
    file_.write(std::string_view(buffer.data(), out));
  }
  count_ += all.size();
}

void NpyEdgeWriter::finish() { file_.size() == 0 ? file_.write(header()) : file_.overwrite(0, header()); }

void NpyEdgeWriter::read_back(EdgeSink& sink) const {
  const InputFile written(file_.read_back_path());
  const std::string expected = header();
  const Index start = std::ssize(expected);
  const Index stride = fields_.bytes();
  if (written.size() != start + count_ * stride || written.head(start) != expected) {
    throw InputError(fmt::format("{} has the wrong size or header", file_.name()));
  }
  constexpr double absent = std::numeric_limits<double>::quiet_NaN();
  const Range all{0, count_};
  Matrix<char> buffer(edges_at_once, stride);
  std::vector<Edge> edges;
  for (Index piece = 0; piece < all.pieces(edges_at_once); ++piece) {
    const Range some = all.piece(piece, edges_at_once);
    written.read(start + some.begin * stride, buffer.data(), some.size() * stride);
    edges.assign(some.size(), {0, 0, absent, 0, absent, absent});
    const char* in = buffer.data();
    for (Edge& edge : edges) {
      fields_.for_each(edge, [&](const char*, auto stored, auto& value) {
        std::memcpy(&stored, in, sizeof stored);
        in += sizeof stored;
        value = stored;
      });
    }
    sink.write(edges);
  }
}

}  // namespace corr
