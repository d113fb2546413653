#include "exporter/cli/common/loans.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/log.h"
#include "collector/node/collector.h"

namespace wavemeter::cli {
namespace {

constexpr Duration kPeriod = std::chrono::milliseconds(50);
// The daemon soon closes the windows that it has not heard of, so a backlog is of no use to it.
constexpr size_t kMostWindows = 4096;

}  // namespace

Result<UniqueFd> lock_counters(const std::string& state_directory, const std::string& gpu) {
  ::mkdir(state_directory.c_str(), 0755);
  const std::string path = fmt::format("{}/{}.lock", state_directory, gpu);
  UniqueFd lock(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return Failure(Error{fmt::format("another wavemeter command is using the counters of {}", gpu), EBUSY});
  }
  return lock;
}

Loans::Loans(control::Client daemon, std::string state_directory, GpuNeed need)
    : daemon_(std::move(daemon)), state_directory_(std::move(state_directory)), need_(std::move(need)) {}

void Loans::on_window(const Device& device, const CounterWindow& window, const WindowActivity& activity,
                      const WindowShares& /*shares*/) {
  const std::scoped_lock lock(mutex_);
  for (const ProcessUse& use : activity.uses) {
    if (!use.only_memory && !use.stranger) sightings_.emplace(device.gpu, use.process);
  }
  if (!reports_ || window.events.empty() || windows_.size() >= kMostWindows) return;
  LentWindow& lent = windows_.emplace_back(
      LentWindow{device.gpu, device.partition.value_or(0), window.begin, window.end, window.counted});
  for (const EventCounts* counts : window.events) lent.events.emplace_back(counts->layout->event, counts->values);
}

bool Loans::is_node_paused() {
  const bool paused = report().contains("");
  if (paused) pauses_ = {""};
  return paused;
}

Result<> Loans::begin(node::Collector& collector) {
  collector_ = &collector;
  collector.flush();
  note_sightings();
  need_.note_start();
  return adjust(Round::kFirst).map([this] {
    worker_.emplace("loans", [this] {
      if (const Result<> adjusted = adjust(Round::kLater); !adjusted) log::debug("{}", adjusted.error().message);
      return kPeriod;
    });
  });
}

void Loans::end() {
  freeze();
  if (collector_ != nullptr) count_only({});
  collector_ = nullptr;
}

std::optional<TimePoint> Loans::first_counted(const std::string& gpu) const {
  const std::scoped_lock lock(mutex_);
  const auto found = first_counted_.find(gpu);
  return found != first_counted_.end() ? std::optional(found->second) : std::nullopt;
}

void Loans::note_sightings() {
  std::unique_lock lock(mutex_);
  const auto sightings = std::exchange(sightings_, {});
  lock.unlock();
  for (const auto& [gpu, process] : sightings) need_.note(gpu, process, Clock::now());
}

// Returns the daemon's pauses. Those of one that has gone stay.
std::set<std::string> Loans::report() {
  std::unique_lock lock(mutex_);
  const std::vector<LentWindow> windows = std::exchange(windows_, {});
  reports_ = daemon_.has_value();
  lock.unlock();
  if (!daemon_) return pauses_;
  const auto pauses = daemon_->report(windows);
  if (!pauses) daemon_.reset();
  return pauses.value_or(pauses_);
}

// The collector's own pause gives the reason, and ends its sampler where the whole node is paused.
void Loans::mirror(std::set<std::string> pauses) {
  if (pauses == pauses_) return;
  std::ignore = collector_->resume("");
  for (const std::string& gpu : pauses) std::ignore = collector_->pause(gpu, std::nullopt);
  pauses_ = std::move(pauses);
}

Result<> Loans::adjust(Round round) {
  mirror(report());
  note_sightings();
  std::set<std::string> wanted = need_.wanted(Clock::now());
  std::erase_if(wanted, [&](const std::string& gpu) { return pauses_.contains(gpu) || pauses_.contains(""); });
  const Result<> borrowed = borrow(wanted, round);
  std::erase_if(wanted, [&](const std::string& gpu) { return !locks_.contains(gpu); });
  count_only(wanted);
  return borrowed;
}

// Takes those that are free. A command does not start with none, or without one that it surely needs.
Result<> Loans::borrow(const std::set<std::string>& gpus, Round round) {
  std::map<std::string, UniqueFd> locks;
  std::set<std::string> asked;
  Result<> refusal;
  bool misses_one = false;
  for (const std::string& gpu : gpus) {
    if (locks_.contains(gpu)) continue;
    if (auto lock = lock_counters(state_directory_, gpu)) {
      locks.emplace(gpu, std::move(*lock));
      asked.insert(gpu);
    } else {
      refusal = Failure(lock.error());
      misses_one = misses_one || need_.certain().contains(gpu);
    }
  }
  if (round == Round::kFirst && !refusal && (misses_one || asked.empty())) return refusal;
  if (daemon_ && !asked.empty()) {
    if (auto lent = daemon_->borrow(asked); !lent) return lent;
  }
  locks_.merge(locks);
  return {};
}

void Loans::count_only(const std::set<std::string>& gpus) {
  if (gpus == counted_) return;
  collector_->count_on(counted_ = gpus);
  for (const std::string& gpu : gpus) {
    const std::scoped_lock lock(mutex_);
    first_counted_.emplace(gpu, Clock::now());
  }
  report();
  for (auto lock = locks_.begin(); lock != locks_.end();) {
    if (gpus.contains(lock->first)) {
      ++lock;
      continue;
    }
    if (daemon_) std::ignore = daemon_->give_back(lock->first);
    lock = locks_.erase(lock);
  }
}

}  // namespace wavemeter::cli
