#include "collector/accounting/energy/least_squares.h"

#define EIGEN_DONT_VECTORIZE  // these sizes gain nothing from it, and it doubles the time to compile
#include <Eigen/Cholesky>
#include <algorithm>
#include <bitset>

namespace wavemeter::energy {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor, kMaxTerms, kMaxTerms>;
using Vector = Eigen::Matrix<double, Eigen::Dynamic, 1, Eigen::ColMajor, kMaxTerms, 1>;
using TermSet = std::bitset<kMaxTerms>;

// The solution of the normal equations with every term outside `free` at 0.
Vector solve_within(const Matrix& gram, const Vector& moments, const TermSet& free) {
  std::array<Eigen::Index, kMaxTerms> terms{};
  Eigen::Index count = 0;
  for (Eigen::Index term = 0; term < moments.size(); ++term) {
    if (free[term]) terms[count++] = term;
  }
  Matrix small(count, count);
  Vector values(count);
  for (Eigen::Index i = 0; i < count; ++i) {
    values[i] = moments[terms[i]];
    for (Eigen::Index j = 0; j < count; ++j) small(i, j) = gram(terms[i], terms[j]);
  }
  Eigen::LDLT<Matrix>(small).solveInPlace(values);
  Vector solution = Vector::Zero(moments.size());
  for (Eigen::Index i = 0; i < count; ++i) solution[terms[i]] = values[i];
  return solution;
}

// Moves `solution` toward the optimum within `free`, and gives up each term that reaches 0 on the way.
void descend(const Matrix& gram, const Vector& moments, TermSet& free, Vector& solution) {
  while (free.any()) {
    const Vector goal = solve_within(gram, moments, free);
    double part = 1;
    Eigen::Index blocking = -1;
    for (Eigen::Index term = 0; term < goal.size(); ++term) {
      if (goal[term] >= 0) continue;
      const double reach = solution[term] / (solution[term] - goal[term]);
      if (reach >= part) continue;
      part = reach;
      blocking = term;
    }
    solution = (solution + part * (goal - solution)).cwiseMax(0);
    if (blocking < 0) return;
    solution[blocking] = 0;
    free[blocking] = false;
  }
}

// Lawson and Hanson's active-set method.
Vector solve_non_negative(const Matrix& gram, const Vector& moments) {
  Vector solution = Vector::Zero(moments.size());
  const double tolerance = 1e-12 * moments.cwiseAbs().maxCoeff();
  TermSet free;
  for (Eigen::Index round = 0; round < 3 * moments.size(); ++round) {
    double steepest = tolerance;
    Eigen::Index entering = -1;
    for (Eigen::Index term = 0; term < moments.size(); ++term) {
      const double slope = free[term] ? 0 : moments[term] - gram.col(term).dot(solution);
      if (slope <= steepest) continue;
      steepest = slope;
      entering = term;
    }
    if (entering < 0) break;
    free[entering] = true;
    descend(gram, moments, free, solution);
  }
  return solution;
}

}  // namespace

void LeastSquares::add_row(const Terms& x, double y) {
  for (size_t i = 0; i < terms_; ++i) {
    if (x[i] == 0) continue;
    for (size_t j = 0; j <= i; ++j) gram_[i][j] += x[i] * x[j];
    moments_[i] += x[i] * y;
  }
  y_squared_ += y * y;
  ++rows_;
}

Terms LeastSquares::solve(const Prior& prior, double noise) const {
  // Each coefficient is measured in its spread, since rates differ by many powers of ten.
  const auto size = static_cast<Eigen::Index>(terms_);
  Matrix gram(size, size);
  Vector moments(size);
  for (Eigen::Index i = 0; i < size; ++i) {
    const double spread = prior.spread[i];
    for (Eigen::Index j = 0; j <= i; ++j) gram(i, j) = gram(j, i) = gram_[i][j] * spread * prior.spread[j];
    gram(i, i) += noise * noise;
    moments[i] = spread > 0 ? moments_[i] * spread + noise * noise * prior.mean[i] / spread : 0;
  }
  const Vector scaled = solve_non_negative(gram, moments);
  Terms coefficients{};
  for (Eigen::Index i = 0; i < size; ++i) coefficients[i] = scaled[i] * prior.spread[i];
  return coefficients;
}

}  // namespace wavemeter::energy
