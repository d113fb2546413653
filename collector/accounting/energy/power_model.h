#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/accounting/energy/least_squares.h"
#include "collector/accounting/energy/ring.h"
#include "collector/accounting/energy/snapshot.h"
#include "collector/accounting/energy/work.h"

namespace wavemeter::energy {

// Learns what one socket's work costs above idle, from counter rates and the clock. Where that cannot be had or fits
// badly, each account has a cost of its own: for its busy time or, if that fits far better, for its waves.
class PowerModel {
 public:
  // `table` covers the `seconds` over which the sensor took `watts`.
  void observe(const WorkTable& table, double seconds, double watts, double clock_hertz);

  // Refits, without the events whose bits are set in `uncounted`, and picks the way for predict().
  void fit(double idle_watts, uint32_t uncounted);
  // Active joules.
  double predict(const WorkTable::Entry& entry) const;

  void forget_events();
  ModelReport report(const std::vector<std::string>& events) const;

 private:
  static constexpr size_t kMaxAccounts = 16;
  static constexpr size_t kRows = 300;
  // Accounts' own watts, and the error of each way, come from this many of the latest rows.
  static constexpr size_t kRecentRows = 64;

  // All per second.
  struct Row {
    float watts = 0;
    float busy = 0;
    float clock_hertz = 0;
    uint32_t uncounted = 0;
    std::array<float, kMaxEvents> rates{};
    std::array<float, kMaxAccounts> account_busy{};
    std::optional<float> waves;
    std::array<float, kMaxAccounts> account_waves{};
  };
  struct AccountSlot {
    std::optional<AccountKey> account;
    size_t last_row = 0;
  };
  struct Fit {
    Terms coefficients{};
    uint32_t known = 0;  // a bit for each term that the rows told something about
    double error_watts = 0;
    double error_ratio = 0;
    size_t rows = 0;
  };

  std::optional<size_t> slot_of(AccountKey account) const;
  std::optional<size_t> claim_slot(AccountKey account);
  void fit_counters(double idle_watts, uint32_t uncounted);
  void fit_accounts(double idle_watts);
  void fit_waves(double idle_watts);
  template <typename TermsOf>
  void measure_error(Fit& fit, double idle_watts, TermsOf terms_of) const;

  Ring<Row, kRows> rows_;
  std::array<AccountSlot, kMaxAccounts> slots_;
  Fit by_counters_;
  Fit by_account_;
  Fit by_waves_;
  double clock_hertz_ = 0;
  bool use_counters_ = false;
  bool use_waves_ = false;
  std::string_view reason_ = "learning";
};

}  // namespace wavemeter::energy
