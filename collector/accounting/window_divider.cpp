#include "collector/accounting/window_divider.h"

#include <algorithm>
#include <utility>

namespace wavemeter::accounting {
namespace {

constexpr size_t kUnattributedParty = 0;
constexpr size_t kUsualSpans = 256;

}  // namespace

WindowDivider::WindowDivider(Books& books) : books_(books) { spans_.reserve(kUsualSpans); }

const WindowShares& WindowDivider::divide(const CounterWindow& window, const WindowActivity& activity) {
  open(window);
  add_activity(activity);
  add_allocations();
  workload_timeline_.settle(kUnattributedParty);
  workload_division_.divide(workload_timeline_, book_->columns.columns(), book_->columns.row());
  for (size_t party = 0; party < claimants_.size(); ++party) {
    book_workload(party, activity);
    line_up_processes(party, activity);
    if (!process_totals_.empty()) book_processes(party);
  }
  return shares_;
}

void WindowDivider::open(const CounterWindow& window) {
  device_ = window.device;
  book_ = &books_.device(device_);
  ++book_->window;
  book_->untracked_processes = 0;
  book_->totals.add(window);
  book_->columns.load(window, books_.dimensions());
  if (window.loaded == false) book_->last_idle = window.begin;
  frame_ = {window.begin, window.end, window.loaded, book_->last_idle};
  workload_timeline_.reset(frame_);
  claimants_.clear();
  shares_.workloads.clear();
  shares_.counts.clear();
  party_for(kUnattributed);
}

size_t WindowDivider::party_for(WorkloadId id) {
  if (books_.workloads.find(id) == nullptr) id = kUnattributed;
  Workload& workload = books_.workloads.at(id);
  Account& account = workload.accounts[device_];
  if (std::exchange(account.last_window, book_->window) != book_->window) {
    account.last_seen = frame_.end;
    account.history.rates.resize(book_->columns.slots());
    account.party = workload_timeline_.add_party(account.history);
    claimants_.push_back({&workload, &account});
    shares_.workloads.push_back({.workload = id});
  }
  return account.party;
}

void WindowDivider::add_activity(const WindowActivity& activity) {
  process_of_use_.clear();
  party_of_use_.clear();
  uses_.clear();
  spans_.clear();
  for (const ProcessUse& use : activity.uses) {
    Process* const process = books_.processes.find(use.process);
    if (process != nullptr) process->last_seen = frame_.end;
    const size_t party = party_for(process != nullptr ? process->workload : kUnattributed);
    if (!use.only_memory) {
      workload_timeline_.add_use(party, use);
      shares_.workloads[party].present = true;
    }
    uses_.push_back({party, party_of_use_.size()});
    party_of_use_.push_back(party);
    process_of_use_.push_back(process);
  }
  for (size_t index = 0; index < activity.spans.size(); ++index) {
    const ActiveSpan& span = activity.spans[index];
    workload_timeline_.add_span(party_of_use_[span.use], span.begin, span.end);
    spans_.push_back({party_of_use_[span.use], index});
    WorkloadShare& share = shares_.workloads[party_of_use_[span.use]];
    share.first_seen = std::min(share.first_seen, span.begin);
    share.last_seen = std::max(share.last_seen, span.end);
  }
  std::ranges::sort(uses_);
  std::ranges::sort(spans_);
}

void WindowDivider::add_allocations() {
  Holders& holders = book_->holders;
  holders.skip_to(frame_.begin);
  holders.accrue(frame_.end);
  for (Holders::Holder& holder : holders.list) {
    if (holder.due == Duration::zero()) continue;
    const size_t party = party_for(holder.workload);
    claimants_[party].allocated += std::exchange(holder.due, {});
    shares_.workloads[party].allocated = true;
  }
}

void WindowDivider::book_workload(size_t party, const WindowActivity& activity) {
  const auto [workload, account, allocated] = claimants_[party];
  WorkloadShare& share = shares_.workloads[party];
  share.active = workload_timeline_.parties()[party].active;
  const std::span<const uint64_t> cells = workload_division_.share_of(party);
  const std::span<const Column> columns = book_->columns.columns();
  for (const Column& column : columns) shares_.counts.push_back(cells.empty() ? 0 : column.total_of(cells));
  WindowPart part{frame_.begin, frame_.end, share.active, workload_timeline_.method(), allocated};

  Totals& totals = books_.shown(share.workload, device_, book_->series_per_account(), frame_.end);
  totals.enter(*book_);
  for (const Member& member : std::ranges::equal_range(uses_, party, {}, &Member::party)) {
    totals.add_use(activity.uses[member.index]);
    add_to(part.vram_bytes, activity.uses[member.index].vram_bytes);
    add_to(part.gtt_bytes, activity.uses[member.index].gtt_bytes);
  }
  if (share.present || party == kUnattributedParty) {
    totals.cells.add(book_->columns, cells);
    part.counts = std::span(shares_.counts).last(columns.size());
  }
  totals.add_active(part.active, part.method);
  if (share.allocated) add_to(totals.usage.allocated, allocated);
  books_.recorder.add_window(*workload, *account, *book_, part);
}

void WindowDivider::line_up_processes(size_t party, const WindowActivity& activity) {
  Frame own_frame = frame_;
  if (!workload_timeline_.parties()[party].contends()) own_frame.loaded = false;
  process_timeline_.reset(own_frame);
  process_totals_.clear();
  for (const Member& member : std::ranges::equal_range(uses_, party, {}, &Member::party)) {
    const ProcessUse& use = activity.uses[member.index];
    Process* const process = process_of_use_[member.index];
    Process::OnDevice* const own = process != nullptr ? books_.processes.enter(*process, device_, *book_) : nullptr;
    if (own != nullptr) {
      own->totals.add_use(use);
    } else {
      ++book_->untracked_processes;
      untracked_.rates.resize(book_->columns.slots());
    }
    if (use.only_memory) continue;
    process_totals_.push_back(own != nullptr ? &own->totals : nullptr);
    party_of_use_[member.index] = process_timeline_.add_party(own != nullptr ? own->history : untracked_);
    process_timeline_.add_use(party_of_use_[member.index], use);
  }
  for (const Member& member : std::ranges::equal_range(spans_, party, {}, &Member::party)) {
    const ActiveSpan& span = activity.spans[member.index];
    process_timeline_.add_span(party_of_use_[span.use], span.begin, span.end);
  }
}

void WindowDivider::book_processes(size_t party) {
  process_timeline_.settle(std::nullopt);
  const std::span<const uint64_t> share = workload_division_.share_of(party);
  process_division_.reserve(process_totals_.size(), book_->columns.row().size());
  if (!share.empty()) process_division_.divide(process_timeline_, book_->columns.columns(), share);
  const Method method = std::max(workload_timeline_.method(), process_timeline_.method());
  // The processes' times are scaled to their workload's, which was shared with other workloads.
  Duration unscaled{};
  for (const Party& process : process_timeline_.parties()) unscaled += process.active;
  const Duration scaled = workload_timeline_.parties()[party].active;
  for (size_t index = 0; index < process_totals_.size(); ++index) {
    Totals* const totals = process_totals_[index];
    if (totals == nullptr) continue;
    totals->cells.add(book_->columns, share.empty() ? share : process_division_.share_of(index));
    const Duration active = process_timeline_.parties()[index].active;
    if (active == Duration::zero()) continue;
    totals->add_active(std::chrono::round<Duration>(scaled * (to_seconds(active) / to_seconds(unscaled))), method);
  }
}

}  // namespace wavemeter::accounting
