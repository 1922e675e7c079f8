#pragma once

#include <corr/matrix.hpp>
#include <vector>

// What cpu/lapack.hpp does, on a GPU. The matrix is in host memory, and is unchanged after an error. cuSOLVER is loaded
// by the first call, as cuBLAS is.
namespace corr::gpu {

bool invert(MatrixView<double> matrix, int gpu);
std::vector<double> decompose(MatrixView<double> matrix, int gpu);

/// Whether an earlier call has paid for loading the library.
bool solver_is_loaded();

}  // namespace corr::gpu
