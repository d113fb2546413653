#pragma once

#include "collector/accounting/estimators/kernel_terms.h"

namespace wavemeter::accounting {

using KernelMatrix = std::array<KernelVector, kMaxKernelTerms>;

// The eigenvectors of a symmetric matrix, one in each row, and their eigenvalues.
struct Directions {
  KernelMatrix vectors{};
  KernelVector values{};
};

// Of the first `size` rows and columns. It does not allocate.
void find_directions(const KernelMatrix& matrix, size_t size, Directions& out);

}  // namespace wavemeter::accounting
