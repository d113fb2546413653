#include "collector/ledger/ledger.h"

#include <algorithm>
#include <utility>

#include "collector/ledger/books.h"
#include "collector/ledger/division.h"
#include "collector/ledger/timeline.h"

namespace wavemeter::ledger {
namespace {

constexpr size_t kUnattributedParty = 0;
constexpr size_t kUsualSpans = 256;

// A use or a span, by its index in the window's activity, and the workload's party that it belongs to.
struct Member {
  size_t party;
  size_t index;
  auto operator<=>(const Member&) const = default;
};

std::span<const Member> members_of(std::span<const Member> sorted, size_t party) {
  return std::ranges::equal_range(sorted, party, {}, &Member::party);
}

}  // namespace

// A window is divided twice: among workloads, and then each workload's share among its processes.
struct Ledger::State {
  Books books;

  // Of the window at hand; kept so that their memory is reused.
  DeviceBook* book = nullptr;
  Frame frame;
  Timeline workload_timeline;
  Timeline process_timeline;
  Division workload_division;
  Division process_division;
  std::vector<Account*> workload_accounts;  // by party
  std::vector<Account*> process_accounts;
  std::vector<size_t> party_of_use;
  std::vector<Member> uses;
  std::vector<Member> spans;
  Account untracked;  // takes the shares of processes that have no account

  void open(const CounterWindow& window, WindowShares& out) {
    book = &books.device(window.device);
    ++book->window;
    book->untracked_processes = 0;
    book->columns.load(window, books.dimensions());
    if (window.loaded == false) book->last_idle = window.begin;
    frame = {window.begin, window.end, window.loaded, book->last_idle};
    workload_timeline.reset(frame);
    workload_accounts.clear();
    out.workloads.clear();
    party_for(kUnattributed, out);
  }

  size_t party_for(WorkloadId workload, WindowShares& out) {
    auto& [id, account] = books.workload(*book, workload);
    if (book->enter(account)) {
      account.party = workload_timeline.add_party(account.history);
      workload_accounts.push_back(&account);
      out.workloads.push_back({.workload = id});
    }
    return account.party;
  }

  void add_activity(const WindowActivity& activity, WindowShares& out) {
    party_of_use.clear();
    uses.clear();
    spans.clear();
    for (const ProcessUse& use : activity.uses) {
      const size_t party = party_for(use.workload, out);
      workload_timeline.add_use(party, use);
      workload_accounts[party]->add_use(use);
      out.workloads[party].present = true;
      uses.push_back({party, party_of_use.size()});
      party_of_use.push_back(party);
    }
    for (size_t index = 0; index < activity.spans.size(); ++index) {
      const ActiveSpan& span = activity.spans[index];
      workload_timeline.add_span(party_of_use[span.use], span.begin, span.end);
      spans.push_back({party_of_use[span.use], index});
      WorkloadShare& share = out.workloads[party_of_use[span.use]];
      share.first_seen = std::min(share.first_seen, span.begin);
      share.last_seen = std::max(share.last_seen, span.end);
    }
    std::ranges::sort(uses);
    std::ranges::sort(spans);
  }

  void add_allocation(WorkloadId workload, WindowShares& out) {
    const size_t party = party_for(workload, out);
    // Two ids are one workload just after a merge, whereas overflow stands for many.
    if (std::exchange(out.workloads[party].allocated, true) && out.workloads[party].workload != kOverflow) return;
    std::optional<Duration>& allocated = workload_accounts[party]->allocated;
    allocated = allocated.value_or(Duration::zero()) + frame.length();
  }

  void book_workload(size_t index, WindowShares& out) {
    const Party& party = workload_timeline.parties()[index];
    const std::span<const uint64_t> share = workload_division.share_of(index);
    Account& account = *workload_accounts[index];
    if (party.present || index == kUnattributedParty) book->columns.add(account.usage.events, share);
    account.add_active(party.active, workload_timeline.method());
    out.workloads[index].active = party.active;
    for (const Column& column : book->columns.columns())
      out.counts.push_back(share.empty() ? 0 : column.total_of(share));
  }

  void line_up_processes(size_t workload, WorkloadId id, const WindowActivity& activity) {
    Frame own_frame = frame;
    if (!workload_timeline.parties()[workload].contends()) own_frame.loaded = false;
    process_timeline.reset(own_frame);
    process_accounts.clear();
    for (const Member& member : members_of(uses, workload)) {
      const ProcessUse& use = activity.uses[member.index];
      Account* account = books.process(*book, use.process, id, frame.end);
      if (account == nullptr) {
        ++book->untracked_processes;
        account = &untracked;
        untracked.last_window = 0;
      }
      book->enter(*account);
      account->add_use(use);
      process_accounts.push_back(account);
      party_of_use[member.index] = process_timeline.add_party(account->history);
      process_timeline.add_use(party_of_use[member.index], use);
    }
    for (const Member& member : members_of(spans, workload)) {
      const ActiveSpan& span = activity.spans[member.index];
      process_timeline.add_span(party_of_use[span.use], span.begin, span.end);
    }
    process_timeline.settle(std::nullopt);
  }

  void book_processes(size_t workload) {
    const std::span<const uint64_t> share = workload_division.share_of(workload);
    process_division.reserve(process_accounts.size(), book->columns.row().size());
    if (!share.empty()) process_division.divide(process_timeline, book->columns.columns(), share);
    const Method method = std::max(workload_timeline.method(), process_timeline.method());
    // The processes' times are scaled to their workload's, which was shared with other workloads.
    Duration unscaled{};
    for (const Party& party : process_timeline.parties()) unscaled += party.active;
    const Duration scaled = workload_timeline.parties()[workload].active;
    for (size_t index = 0; index < process_accounts.size(); ++index) {
      Account& account = *process_accounts[index];
      if (&account == &untracked) continue;
      book->columns.add(account.usage.events, share.empty() ? share : process_division.share_of(index));
      const Duration active = process_timeline.parties()[index].active;
      if (active == Duration::zero()) continue;
      account.add_active(std::chrono::round<Duration>(scaled * (to_seconds(active) / to_seconds(unscaled))), method);
    }
  }
};

Ledger::Ledger(const config::Settings& settings) : state_(std::make_unique<State>()) {
  state_->spans.reserve(kUsualSpans);
  reconfigure(settings);
}

Ledger::~Ledger() = default;

void Ledger::set_devices(const std::vector<Device>& devices) { state_->books.set_devices(devices); }
void Ledger::reconfigure(const config::Settings& settings) { state_->books.reconfigure(settings); }

void Ledger::account(const CounterWindow& window, const WindowActivity& activity, std::span<const WorkloadId> allocated,
                     WindowShares& out) {
  State& state = *state_;
  state.open(window, out);
  state.add_activity(activity, out);
  for (const WorkloadId workload : allocated) state.add_allocation(workload, out);
  state.workload_timeline.settle(kUnattributedParty);
  state.workload_division.divide(state.workload_timeline, state.book->columns.columns(), state.book->columns.row());

  out.counts.clear();
  for (size_t party = 0; party < out.workloads.size(); ++party) {
    state.book_workload(party, out);
    if (!out.workloads[party].present) continue;
    state.line_up_processes(party, out.workloads[party].workload, activity);
    state.book_processes(party);
  }
  state.books.expire_processes(window.end);
}

void Ledger::merge(WorkloadMerge merge) { state_->books.merge(merge); }
void Ledger::forget(WorkloadId workload) { state_->books.forget(workload); }
LedgerSnapshot Ledger::snapshot() const { return state_->books.snapshot(); }

}  // namespace wavemeter::ledger
