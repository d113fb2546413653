#include "collector/accounting/accounting.h"

#include <algorithm>
#include <utility>

#include "collector/accounting/energy/splitter.h"
#include "collector/accounting/window_divider.h"

namespace wavemeter::accounting {

struct Accounting::State {
  State(const config::Settings& settings, TimePoint time) : splitter(settings), now(time) {}

  Books books;
  WindowDivider divider{books};
  energy::Splitter splitter;
  TimePoint now;  // the latest that it has been told of

  WorkloadId hold(const Identity& identity) {
    const WorkloadId id = books.workloads.find_or_add(identity, now);
    ++books.workloads.at(id).holders;
    return id;
  }

  void let_go(WorkloadId id) {
    if (is_capped(id)) --books.workloads.at(id).holders;
  }

  void follow(ProcessChange&& change) {
    if (const auto before = books.processes.leave(change.key, now)) let_go(*before);
    if (change.left) return;
    const WorkloadId workload = change.identity ? hold(*change.identity) : kUnattributed;
    books.processes.arrive(std::move(change), workload);
  }

  void hand_over(WorkloadId from, WorkloadId into, bool was_shown) {
    books.workloads.at(into).holders += std::exchange(books.workloads.at(from).holders, 0);
    books.processes.reassign(from, into, was_shown);
    for (auto& [device, book] : books.devices) {
      for (Holders::Holder& holder : book.holders.list) {
        if (holder.workload == from) holder.workload = into;
      }
    }
  }

  // Labels that a scrape may have shown never change, or Prometheus would bill their totals again under the new ones.
  // So such a workload finishes as it is, and what follows belongs to another.
  void rename(const Naming& naming) {
    const auto& [id, identity] = naming;
    Workload* const workload = books.workloads.find(id);
    if (workload == nullptr || workload->shown_as || workload->identity.labels == identity.labels) return;
    if (!workload->waits_until) {
      if (!identity.complete || workload->holders == 0) return;
      if (const WorkloadId heir = books.workloads.find_or_add(identity, now); is_capped(heir))
        hand_over(id, heir, true);
      return;
    }
    const WorkloadId bearer = books.workloads.relabel(id, identity);
    if (bearer != id) {
      books.show_as(id, bearer, now);
      hand_over(id, bearer, false);
    }
    if (identity.complete || bearer != id) workload->waits_until.reset();
    for (auto& [device, account] : workload->accounts) account.changed = now;
  }

  // Empty for a pod that has finished: kubelets before 1.34 go on listing those.
  std::optional<Identity> holder_of(const Allocation& allocation, const std::set<std::string>& running_pods) const {
    const Workload* const known = books.workloads.with_names(allocation.holder.labels);
    const Identity& holder = !allocation.holder.complete && known != nullptr ? known->identity : allocation.holder;
    const std::string& uid = holder.labels.pod_uid;
    if (running_pods.empty() || uid.empty() || running_pods.contains(uid)) return holder;
    const bool at_work = known != nullptr && known->identity.labels == holder.labels &&
                         std::ranges::any_of(known->accounts, [&](const auto& entry) {
                           const Totals& totals = entry.second.totals;
                           return totals.usage.present && totals.last_window == books.devices.at(entry.first).window;
                         });
    return at_work ? std::optional(holder) : std::nullopt;
  }

  void allocate(const Allocations& allocations) {
    for (auto& [device, book] : books.devices) {
      if (book.present) book.holders.accrue(now);
      for (Holders::Holder& holder : book.holders.list) {
        if (holder.scheduler == allocations.scheduler) holder.current = false;
      }
    }
    for (const Allocation& allocation : allocations.list) {
      const std::optional<Identity> holder = holder_of(allocation, allocations.running_pods);
      if (!holder) continue;
      for (const DeviceId device : allocation.devices) {
        books.device(device).holders.list.push_back({hold(*holder), allocations.scheduler});
      }
    }
  }

  void drop_former_holders() {
    for (auto& [device, book] : books.devices) {
      std::erase_if(book.holders.list, [&, present = book.present](const Holders::Holder& holder) {
        const bool spent = !holder.current && (holder.due == Duration::zero() || !present);
        if (spent) let_go(holder.workload);
        return spent;
      });
    }
  }

  void book_energy() {
    for (const energy::Share& share : splitter.shares()) {
      const DeviceId device = share.account.device;
      // Its account has stopped waiting for these joules, and it has been forgotten since.
      const WorkloadId id =
          books.workloads.find(share.account.workload) != nullptr ? share.account.workload : kOverflow;
      books.recorder.add_energy(books.workloads.at(id).accounts[device], books.device(device), share);
      books.shown_late(id, device, share.step_end).add_energy(share.energy, share.active_watts, share.step_end);
    }
    splitter.shares().clear();
  }

  void note_steps() {
    for (auto& [device, book] : books.devices) book.energy_split_until = splitter.split_until(device);
  }
};

Accounting::Accounting(const config::Settings& settings, TimePoint now, WallTime wall)
    : state_(std::make_unique<State>(settings, now)) {
  state_->books.reconfigure(settings);
  state_->books.recorder.set_clock(now, wall);
}

Accounting::~Accounting() = default;

void Accounting::restore(const Carryover& carryover) {
  Books& books = state_->books;
  const Duration downtime = std::max(books.recorder.wall_time(state_->now) - carryover.stopped, Duration::zero());
  for (const DeviceTotals& device : carryover.devices) {
    DeviceBook& book = books.device(device.id);
    book.gpu = device.gpu;
    book.partition = device.partition;
    book.totals.restore(device.events);
  }
  for (const Carryover::Workload& workload : carryover.workloads) books.restore(workload, downtime, state_->now);
  state_->splitter.restore(carryover.sockets, downtime);
}

void Accounting::restore_idle_power(const std::map<std::string, double>& watts) {
  state_->splitter.restore_idle_power(watts);
}

void Accounting::reconfigure(const config::Settings& settings) {
  state_->books.reconfigure(settings);
  state_->splitter.reconfigure(settings);
}

void Accounting::set_devices(const std::vector<Device>& devices, TimePoint now) {
  Books& books = state_->books;
  state_->splitter.set_devices(devices);
  state_->book_energy();
  for (auto& [id, book] : books.devices) {
    if (!book.present || std::ranges::find(devices, id, &Device::id) != devices.end()) continue;
    book.present = false;
    ++book.window;  // nobody is on it
    book.untracked_processes = 0;
  }
  for (const Device& device : devices) {
    DeviceBook& book = books.device(device.id);
    if (!std::exchange(book.present, true)) book.holders.skip_to(now);
    book.gpu = device.gpu;
    book.partition = device.partition;
    book.board = board_of(device, devices);
  }
}

void Accounting::learn(WorkloadNews&& news, TimePoint now) {
  state_->now = now;
  for (ProcessChange& change : news.processes) state_->follow(std::move(change));
  for (const Naming& naming : news.late_names) state_->rename(naming);
  for (const Allocations& allocations : news.allocations) state_->allocate(allocations);
}

std::vector<Naming> Accounting::unnamed() const {
  std::vector<Naming> unnamed;
  for (const auto& [id, workload] : state_->books.workloads) {
    if (workload.identity.complete || (!workload.waits_until && workload.holders == 0)) continue;
    unnamed.push_back({id, workload.identity});
    if (!workload.waits_until) unnamed.back().identity.patience = {};
  }
  return unnamed;
}

const WindowShares& Accounting::add_window(const CounterWindow& window, const WindowActivity& activity) {
  const WindowShares& shares = state_->divider.divide(window, activity);
  state_->splitter.add_window(window, shares);
  state_->book_energy();
  return shares;
}

void Accounting::add_reading(const PowerReading& reading) {
  state_->splitter.add_reading(reading);
  state_->book_energy();
}

void Accounting::split_energy_now() {
  state_->splitter.end_steps();
  state_->book_energy();
}

void Accounting::advance(TimePoint now, WallTime wall) {
  state_->now = now;
  state_->books.recorder.set_clock(now, wall);
  state_->note_steps();
  state_->drop_former_holders();
  for (const WorkloadId gone : state_->books.end_what_is_due(now)) state_->splitter.forget(gone);
}

std::vector<JobRecord> Accounting::take_records() { return state_->books.recorder.take_ended(); }

std::vector<JobRecord> Accounting::open_accounts() const {
  const Books& books = state_->books;
  std::vector<JobRecord> records;
  for (const auto& [id, workload] : books.workloads) {
    for (const auto& [device, account] : workload.accounts) {
      if (auto record = record_of(workload, account, books.devices.at(device))) records.push_back(std::move(*record));
    }
  }
  return records;
}

std::map<std::string, double> Accounting::idle_power() const { return state_->splitter.idle_power(); }

AccountingSnapshot Accounting::snapshot() {
  state_->note_steps();
  AccountingSnapshot snapshot{.sockets = state_->splitter.report()};
  state_->books.describe(snapshot);
  return snapshot;
}

Carryover Accounting::stop(TimePoint now) {
  Books& books = state_->books;
  split_energy_now();
  state_->note_steps();
  books.end_every_account();
  Carryover carryover{.stopped = books.recorder.wall_time(now),
                      .workloads = books.carry_over(now),
                      .sockets = state_->splitter.totals()};
  for (const auto& [id, book] : books.devices) {
    carryover.devices.push_back({id, book.gpu, book.partition, book.totals.in_full()});
  }
  return carryover;
}

}  // namespace wavemeter::accounting
