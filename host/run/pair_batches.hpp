#pragma once

#include "run/executor.hpp"
#include "run/tile_flow.hpp"

namespace corr {

/// Gets a merged reducer, and how many pairs it holds.
using BatchConsumer = std::function<void(Reducer& pairs, Index count)>;

/// One pass that makes this search in all rows, whichever it names. The pairs come by row and then column, in batches
/// of Plan::edge_capacity at most. The next batch is computed while one is consumed.
void search_pairs(const Execution& run, TileFlow& flow, PairSearch wanted, ThreadPool& consuming_thread,
                  const BatchConsumer& consume);

/// One pass that counts pairs in bins.
std::vector<Index> count_pairs(const Execution& run, TileFlow& flow, const Histogram& histogram);

/// For a second pass that does not find what the first one counted.
[[noreturn]] void input_changed();

}  // namespace corr
