#pragma once

#include <corr/preparation.hpp>
#include <vector>

#include "request/covariates.hpp"
#include "source/input_steps.hpp"

// Turns tables of covariates into weights and regressors. Each throws InputError for one that cannot serve.
namespace corr {

/// One of 0 or more for each observation that is left.
std::vector<double> weights_from(Covariates table, const ObservationsAsRead& observations);

/// The chosen columns, with indicators for words, and with each one's mean in its gaps.
Regressors regressors_from(Covariates table, const NameList& columns);

}  // namespace corr
