#pragma once

#include <corr/matrix.hpp>
#include <vector>

// Factorizations of a packed, symmetric matrix, in place. Each reads only the upper triangle.
namespace corr::cpu {

/// Replaces the upper triangle with the inverse's. False if the matrix is not positive definite.
bool invert(MatrixView<double> matrix, int threads);

/// Replaces the rows with the eigenvectors, and returns their eigenvalues, ascending. It takes two more such matrices
/// meanwhile.
std::vector<double> decompose(MatrixView<double> matrix, int threads);

}  // namespace corr::cpu
