#pragma once

#include <array>
#include <vector>

#include "gpu/reducer_layout.hpp"
#include "gpu/stage_layout.hpp"
#include "integer_rows.hpp"
#include "model/plan.hpp"
#include "scratch.hpp"

// What a plan keeps where in GPU memory. Pure host code, so that plans can be made and tested without CUDA.
namespace corr::gpu {

/// Whether tiles are computed right in the caller's GPU memory.
bool writes_in_place(const Job& job);
/// Whether the kernels can read the source where it lies.
bool reads_in_place(const Source& source);

struct Slot {
  kernels::PanelView view;
  /// Where a panel that needs decoding arrives. It is the operand's memory, which is written only after the decoding.
  void* encoded = nullptr;
  /// For Product::int8, which has neither raw rows nor an operand.
  kernels::IntegerRows integers;
  /// Room for the rows of a staged source after its stages, in float64.
  double* staged = nullptr;
};

/// What the decoding of all slots shares.
struct DecodingScratch {
  /// Every slot's raw rows, if shares_decoded_rows().
  void* rows = nullptr;
  /// For the left and the right input.
  std::array<double*, 2> scales{};
  /// Likewise every slot's staged rows.
  double* staged = nullptr;
};

struct TileBuffer {
  /// The planes are unset if tiles are computed in place.
  kernels::TileView planes;
  kernels::TileStatus* status = nullptr;
  /// Room for their transposes, with GpuChoices::downloads_mirror_images.
  kernels::TileView mirror{};
};

/// For a dense product that goes through partial sums, a part of a tile at a time.
struct SumScratch {
  /// Whether the fused kernel does without, and finishes tiles by itself.
  bool unused = false;
  Index rows = 0;
  Index columns = 0;
  /// GpuChoices::splits.
  Index splits = 1;
  void* sums = nullptr;
  double* totals = nullptr;
};

/// For masked moments, a square of pairs and a stretch of observations at a time.
struct MomentScratch {
  Index side = 0;
  Index depth = 0;
  double* left = nullptr;
  double* right = nullptr;
  double* sums = nullptr;
};

/// The same on the tensor cores. A tile uses one or the other, so the two share their memory.
struct TensorGapScratch {
  kernels::GapOperands left;
  kernels::GapOperands right;
  kernels::Plane products;
  kernels::DoubtfulPairs doubtful;
  kernels::GapProbe* probe = nullptr;
};

struct KendallScratch {
  kernels::Plane scores;
  /// How many shifts of signs fit; 0 if concordance is counted instead.
  Index shifts = 0;
  std::int8_t* left = nullptr;
  std::int8_t* right = nullptr;
};

/// Used by one stream each: `sort` and `stages` by the one that prepares panels, the rest by the one that computes
/// tiles.
struct Scratch {
  kernels::SortScratch sort;
  StageScratch stages;
  SumScratch dense;
  MomentScratch moments;
  TensorGapScratch tensor_gaps;
  kernels::PairScratch pairs;
  KendallScratch kendall;
  kernels::IntegerSums integers;
  ReducerScratch reducers;
};

struct Layout {
  DecodingScratch decoding;
  std::vector<Slot> slots;
  std::vector<TileBuffer> tiles;
  Scratch scratch;
};

Index backend_bytes(const Job& job, const Plan& plan);

/// `memory` holds backend_bytes.
Layout make_layout(const Job& job, const Plan& plan, void* memory);

}  // namespace corr::gpu
