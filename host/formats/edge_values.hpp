#pragma once

#include <corr/edges.hpp>
#include <corr/options.hpp>

#include "core/bytes.hpp"

namespace corr {

/// Calls visit(value_of), where value_of(edge) gives the field in the type that files store.
template <class Visit>
decltype(auto) with_field(EdgeField field, Precision precision, Visit visit) {
  switch (field) {
    case EdgeField::row:
      return visit([](const Edge& edge) { return edge.row; });
    case EdgeField::col:
      return visit([](const Edge& edge) { return edge.col; });
    case EdgeField::n:
      return visit([](const Edge& edge) { return edge.n; });
    case EdgeField::p:
      return visit([](const Edge& edge) { return edge.p; });
    case EdgeField::q:
      return visit([](const Edge& edge) { return edge.q; });
    case EdgeField::r2:
      return with_type(precision, [&]<class T>(T) {
        return visit([](const Edge& edge) { return static_cast<T>(edge.r * edge.r); });
      });
    default:
      return with_type(precision,
                       [&]<class T>(T) { return visit([](const Edge& edge) { return static_cast<T>(edge.r); }); });
  }
}

}  // namespace corr
