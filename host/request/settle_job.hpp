#pragma once

#include <corr/request.hpp>

#include "model/job.hpp"

namespace corr {

/// The job that the request asks of these sources, checked. `right` is null for one input.
/// It does not yet know of the matrices in memory.
Job settle_job(const Request& request, const Source& left, const Source* right);

/// Whether anything takes the result's values.
bool has_result(const Request& request);
bool keeps_edges(const InMemory& memory);

/// Whether files hold matrices or edges, as opposed to a picture or names.
bool writes_values(const Files& files);

}  // namespace corr
