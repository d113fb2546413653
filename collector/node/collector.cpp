#include "collector/node/collector.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/alarm.h"
#include "collector/node/gpu_names.h"
#include "collector/node/sources.h"

namespace wavemeter::node {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestSnapshotLife = 90ms;
constexpr Duration kFlushPatience = 5s;
constexpr Duration kReleasePatience = 10s;
constexpr Duration kStartPatience = 30s;
constexpr Duration kExitPatience = 2s;
constexpr Duration kLastWindowPatience = 600ms;
constexpr Duration kSavePatience = 2s;

}  // namespace

// The thread that steps the sources. Others reach them by holding a Visit.
class Collector::Loop {
 public:
  class Visit {
   public:
    explicit Visit(Loop& loop) : loop_(loop), lock_(loop.mutex_) {}

    // Has the thread act on a change, then waits until `done`. False if that takes too long.
    template <typename Done>
    bool step_until(Duration patience, const Done& done) {
      const uint64_t steps = loop_.steps_;
      loop_.alarm_.ring();
      const bool in_time = loop_.stepped_.wait_for(lock_, patience, [&] { return loop_.steps_ > steps && done(); });
      loop_.publish();
      return in_time;
    }
    void wake() { loop_.alarm_.ring(); }
    void step() {
      step_until(kFlushPatience, [] { return true; });
    }
    // Ends the visit, so that the thread goes on while the disk is waited for.
    void save_and_leave() {
      const auto ticket = loop_.sources.books().save(Clock::now());
      lock_.unlock();
      loop_.sources.books().await(ticket, kSavePatience);
    }

   private:
    Loop& loop_;
    std::unique_lock<std::mutex> lock_;
  };

  Loop(const config::Settings& settings, Role role) : sources(settings, std::move(role)) {
    publish();
    thread_ = std::thread(&Loop::run, this);
  }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() { stop(); }

  void stop() {
    if (!thread_.joinable()) return;
    {
      Visit visit(*this);
      sources.counters().shut_down();
      visit.step_until(kExitPatience, [&] { return sources.counters().has_released(""); });
      flush(visit, kLastWindowPatience);
      stopping_ = true;
      alarm_.ring();
    }
    thread_.join();
    sources.take_readings();
    sources.books().stop();
  }

  void publish() {
    auto fresh = std::make_shared<Snapshot>(sources.snapshot());
    fresh->reload = reload;
    fresh->statuses.insert(fresh->statuses.end(), reported.begin(), reported.end());
    asked_ = false;
    std::shared_ptr<const Snapshot> old;  // freed once the lock is
    const std::scoped_lock lock(published_mutex_);
    old = std::exchange(published_, std::move(fresh));
  }

  std::shared_ptr<const Snapshot> published() {
    asked_ = true;
    const std::scoped_lock lock(published_mutex_);
    return published_;
  }

  Result<std::string> address_of(std::string_view gpu) const {
    return gpu.empty() ? std::string() : find_gpu(sources.devices(), gpu);
  }

  void flush(Visit& visit, Duration patience = kFlushPatience) {
    const TimePoint now = Clock::now();
    sources.end_windows(now);
    visit.step_until(patience, [&] { return sources.has_settled(now); });
  }

  void flush_with_energy(Visit& visit) {
    flush(visit);
    sources.books().accounting().split_energy_now();
    publish();
  }

  // After it, the totals hold the last window that was counted.
  Result<> await_release(Visit& visit, const std::set<std::string>& gpus) {
    const auto is_released = [&](const std::string& gpu) { return sources.has_released(gpu); };
    if (!visit.step_until(kReleasePatience, [&] { return std::ranges::all_of(gpus, is_released); })) {
      return fail("the sampler has not let go after {} s; the driver may be stuck", to_seconds(kReleasePatience));
    }
    flush(visit);
    return {};
  }

  Sources sources;
  ReloadState reload;
  std::vector<SourceStatus> reported;

 private:
  void run() {
    ::pthread_setname_np(::pthread_self(), "collector");
    for (std::unique_lock lock(mutex_); !stopping_; lock.lock()) {
      const TimePoint due = sources.step(Clock::now());
      const bool wanted = asked_ && Clock::now() - published_->taken >= kShortestSnapshotLife;
      if (wanted || sources.has_news() || published_->ready != sources.is_ready()) publish();
      const int sampler = sources.counters().descriptor();
      ++steps_;
      lock.unlock();
      stepped_.notify_all();
      alarm_.sleep_until(due, sampler);
    }
  }

  std::mutex mutex_;
  std::condition_variable stepped_;
  uint64_t steps_ = 0;
  bool stopping_ = false;
  Alarm alarm_;
  std::mutex published_mutex_;  // held only to copy the pointer. Whoever replaces it also holds `mutex_`
  std::shared_ptr<const Snapshot> published_;
  std::atomic<bool> asked_ = false;
  std::thread thread_;
};

Collector::Collector(const config::Settings& settings, Role role)
    : loop_(std::make_unique<Loop>(settings, std::move(role))) {}

Collector::~Collector() = default;

void Collector::stop() { loop_->stop(); }

std::shared_ptr<const Snapshot> Collector::snapshot() { return loop_->published(); }

std::shared_ptr<const Snapshot> Collector::flush() {
  Loop::Visit visit(*loop_);
  loop_->flush(visit);
  return loop_->published();
}

void Collector::flush_with_energy() {
  Loop::Visit visit(*loop_);
  loop_->flush_with_energy(visit);
}

void Collector::save() {
  Loop::Visit visit(*loop_);
  loop_->flush_with_energy(visit);
  visit.save_and_leave();
}

void Collector::reconfigure(const config::Settings& settings) {
  Loop::Visit visit(*loop_);
  loop_->sources.reconfigure(settings);
  visit.step();
}

void Collector::record_reload(bool succeeded) {
  const Loop::Visit visit(*loop_);
  ReloadState& reload = loop_->reload;
  reload.last_succeeded = succeeded;
  ++(succeeded ? reload.successes : reload.failures);
  if (succeeded) reload.last_success = std::chrono::system_clock::now();
  loop_->publish();
}

void Collector::report(const SourceStatus& status) {
  const Loop::Visit visit(*loop_);
  std::erase_if(loop_->reported, [&](const SourceStatus& each) { return each.collector == status.collector; });
  loop_->reported.push_back(status);
  loop_->publish();
}

Result<> Collector::pause(std::string_view gpu, std::optional<Duration> length) {
  Loop::Visit visit(*loop_);
  return loop_->address_of(gpu).and_then([&](const std::string& address) {
    const TimePoint until = length ? Clock::now() + *length : TimePoint::max();
    counters::Holds& holds = loop_->sources.counters().holds();
    holds.pause(address, until);
    loop_->sources.books().note_pause(address, until);
    Result<> released = visit.step_until(kReleasePatience, [&] { return !holds.is_lent(address); })
                            ? loop_->await_release(visit, {address})
                            : fail("a wavemeter command has borrowed the counters and does not answer; end it");
    visit.save_and_leave();
    return released;
  });
}

std::set<std::string> Collector::pauses() {
  const Loop::Visit visit(*loop_);
  return loop_->sources.counters().holds().pauses();
}

Result<std::map<std::string, LoanId>> Collector::lend(const std::set<std::string>& gpus) {
  Loop::Visit visit(*loop_);
  counters::Holds& holds = loop_->sources.counters().holds();
  for (const std::string& gpu : gpus) {
    if (holds.on(gpu) == protocol::Reason::kPaused) return fail("{} is paused; run wavemeter resume", gpu);
  }
  std::map<std::string, LoanId> loans;
  for (const std::string& gpu : gpus) loans[gpu] = holds.lend(gpu);
  const Result<> released = loop_->await_release(visit, gpus);
  if (released) return loans;
  for (const auto& [gpu, loan] : loans) holds.take_back(loan);
  return Failure(released.error());
}

void Collector::accept(std::span<const LentWindow> windows) {
  Loop::Visit visit(*loop_);
  for (const LentWindow& window : windows) loop_->sources.counters().accept(window, Clock::now());
  visit.wake();
}

void Collector::count_on(const std::set<std::string>& gpus) {
  Loop::Visit visit(*loop_);
  counters::CounterService& counters = loop_->sources.counters();
  counters.count_on(gpus);
  const auto is_settled = [&](const Device& device) {
    return gpus.contains(device.gpu) || counters.has_released(device.gpu);
  };
  visit.step_until(kStartPatience, [&] {
    return counters.has_tried_all() && std::ranges::all_of(loop_->sources.devices(), is_settled);
  });
  loop_->flush(visit);
}

Result<> Collector::resume(std::string_view gpu) {
  Loop::Visit visit(*loop_);
  return loop_->address_of(gpu).and_then([&](const std::string& address) -> Result<> {
    counters::CounterService& counters = loop_->sources.counters();
    if (!address.empty() && counters.holds().on("") == protocol::Reason::kPaused) {
      return fail("the whole node is paused; resume it without --gpu");
    }
    counters.holds().resume(address);
    loop_->sources.books().note_resume(address);
    counters.forgive(address);
    loop_->sources.look_for_devices();  // a pause is the time for repartitioning
    visit.step();
    visit.save_and_leave();
    return {};
  });
}

void Collector::take_back(LoanId loan) {
  Loop::Visit visit(*loop_);
  loop_->sources.counters().holds().take_back(loan);
  visit.step();
}

}  // namespace wavemeter::node
