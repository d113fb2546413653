#include "collector/accounting/estimators/directions.h"

#define EIGEN_DONT_VECTORIZE  // these sizes gain nothing from it, and it doubles the time to compile
#include <Eigen/Eigenvalues>

namespace wavemeter::accounting {

void find_directions(const KernelMatrix& matrix, size_t size, Directions& out) {
  using Matrix =
      Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor, kMaxKernelTerms, kMaxKernelTerms>;
  const auto count = static_cast<Eigen::Index>(size);
  Matrix part(count, count);
  for (Eigen::Index row = 0; row < count; ++row) {
    for (Eigen::Index column = 0; column < count; ++column) part(row, column) = matrix[row][column];
  }
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(part);
  for (Eigen::Index direction = 0; direction < count; ++direction) {
    out.values[direction] = std::max(solver.eigenvalues()[direction], 0.0);
    for (Eigen::Index term = 0; term < count; ++term)
      out.vectors[direction][term] = solver.eigenvectors()(term, direction);
  }
}

}  // namespace wavemeter::accounting
