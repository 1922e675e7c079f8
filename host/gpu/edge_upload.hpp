#pragma once

#include <span>

#include "gpu/context.hpp"
#include "model/edge_fields.hpp"

namespace corr::gpu {

/// The copy threads pack each field straight into the ring, which the context must have. Returns once all has arrived.
void upload_edges(std::span<const FieldArray> fields, std::span<const Edge> edges, Context& context);

}  // namespace corr::gpu
