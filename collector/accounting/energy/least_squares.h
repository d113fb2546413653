#pragma once

#include <array>
#include <cstddef>

namespace wavemeter::energy {

inline constexpr size_t kMaxTerms = 32;
using Terms = std::array<double, kMaxTerms>;

// Finds the non-negative coefficients c that best give y = c . x. It does not allocate.
class LeastSquares {
 public:
  // What to believe where the rows do not tell terms apart. A term whose spread is 0 is left out.
  struct Prior {
    Terms mean{};
    Terms spread{};
  };

  explicit LeastSquares(size_t terms) : terms_(terms) {}

  void add_row(const Terms& x, double y);
  size_t rows() const { return rows_; }
  double sum_of_squares(size_t term) const { return gram_[term][term]; }
  double sum_of_squares_of_y() const { return y_squared_; }

  // `noise` is the standard deviation of y about the model, and above 0.
  Terms solve(const Prior& prior, double noise) const;

 private:
  size_t terms_;
  size_t rows_ = 0;
  std::array<Terms, kMaxTerms> gram_{};  // the lower triangle
  Terms moments_{};
  double y_squared_ = 0;
};

}  // namespace wavemeter::energy
