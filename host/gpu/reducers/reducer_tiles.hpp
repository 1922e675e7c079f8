#pragma once

#include "fused_product.hpp"
#include "gpu/tile_stream.hpp"
#include "model/neighbourhood.hpp"
#include "reducers.hpp"
#include "screening.hpp"

namespace corr::gpu {

/// Queues what the reducers read of a tile: its values, or screening's marks. The GPU must be current.
class ReducerTiles {
 public:
  /// Rescoring a pair costs about as much as computing and reading this many in a full tile.
  static constexpr Index cells_per_rescored_pair = 64;

  ReducerTiles(const Job& job, const Plan& plan, const ReducerScratch& scratch, TileStream& stream, Context& context);

  /// Opens the tile and computes it, with NaN for pairs that lie too far apart.
  kernels::ReducedTile compute(const Tile& tile, const math::Filter& filter);

  [[nodiscard]] bool can_screen(const Tile& tile) const;
  /// Opens the tile and marks the pairs that could reach a cut. If those are too many, as among thousands of near-equal
  /// partners, it is also computed; the GPU decides that by itself, so the host never waits for the count.
  kernels::ReducedTile screen(const Tile& tile, const math::Filter& filter, const kernels::Cuts& of_rows,
                              const std::optional<kernels::Cuts>& of_columns);
  /// Opens a tile that can be screened, and counts its pairs that could reach the filter's |r|, and all that are not
  /// NaN.
  void screen_into_bins(const Tile& tile, const math::Filter& filter, const kernels::MagnitudeCounts& magnitudes,
                        unsigned long long* defined_pairs);

  /// Opens the tile, and adds its sums to the totals. Where it can, the product's epilogue sums, and nothing is stored.
  void add_row_sums(const Tile& tile, const math::Filter& filter, std::span<const math::SumTerm> terms);

 private:
  /// Whether the tile's values are the fused product's, with nothing left to do on them.
  [[nodiscard]] bool is_plain_product(const Tile& tile) const;
  [[nodiscard]] CUtensorMap map_of(const Panel& panel) const;
  [[nodiscard]] kernels::FusedProduct product_of(const Tile& tile) const;
  kernels::ReducedTile open(const Tile& tile, const math::Filter& filter);

  const Job& job_;
  const Plan& plan_;
  const ReducerScratch& scratch_;
  TileStream& stream_;
  Context& context_;
  Neighbourhood near_;
  int turn_ = 0;
};

}  // namespace corr::gpu
