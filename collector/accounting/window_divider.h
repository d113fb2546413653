#pragma once

#include <vector>

#include "collector/accounting/books.h"
#include "collector/accounting/estimators/division.h"
#include "collector/accounting/estimators/timeline.h"
#include "collector/model/shares.h"

namespace wavemeter::accounting {

// Divides each window twice, among workloads and then each one's share among its processes, and books the shares.
// In every cell they add up to the device's difference. It allocates only when someone new arrives.
class WindowDivider {
 public:
  explicit WindowDivider(Books& books) : books_(books) {}

  // The result lasts until the next call.
  const WindowShares& divide(const CounterWindow& window, const WindowActivity& activity);

 private:
  struct Claimant {
    Workload* workload = nullptr;
    Account* account = nullptr;
    Duration allocated{};
  };
  // A use, by its index in the window's activity, and the workload's party that it belongs to.
  struct Member {
    size_t party;
    size_t index;
    auto operator<=>(const Member&) const = default;
  };

  void open(const CounterWindow& window, const WindowActivity& activity);
  size_t party_for(WorkloadId id);
  void add_activity(const WindowActivity& activity);
  // Adds the uses that have a party, with all that they did.
  void fill(Timeline& timeline, const WindowActivity& activity, std::span<const size_t> party_of_use) const;
  void add_allocations();
  void find_uncertain(std::span<const uint64_t> counts, Method method, const Weights& weights, size_t party);
  void book_workload(size_t party, const WindowActivity& activity);
  void line_up_processes(size_t party, const WindowActivity& activity);
  void book_processes(size_t party, const WindowActivity& activity);

  Books& books_;

  // Of the window at hand; kept so that their memory is reused.
  DeviceId device_ = 0;
  DeviceBook* book_ = nullptr;
  Frame frame_;
  WindowShares shares_;
  Timeline workload_timeline_;
  Timeline process_timeline_;
  Division workload_division_;
  Division process_division_;
  std::vector<Claimant> claimants_;      // by party
  std::vector<Totals*> process_totals_;  // by party; null for a process that has none
  std::vector<Process*> process_of_use_;
  std::vector<size_t> party_of_use_;          // kNoParty for one that only holds memory
  std::vector<size_t> process_party_of_use_;  // and also for those of other workloads
  std::vector<Member> uses_;
  Weights workload_weights_;
  Weights process_weights_;
  std::vector<uint64_t> uncertain_;  // by column, of the workload at hand
  std::vector<uint64_t> process_counts_;
  History untracked_;  // stands in for that of a process without totals
};

}  // namespace wavemeter::accounting
