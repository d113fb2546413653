#include "collector/node/bookkeeper.h"

#include "base/clocks.h"
#include "base/log.h"

namespace wavemeter::node {
namespace {

using namespace std::chrono_literals;

// A save comes just after every other step of energy has ended, so a daemon that dies loses at most 10 s of anything.
constexpr Duration kSavePeriod = 2 * energy::kStep;
constexpr Duration kStepLag = 1s;
constexpr Duration kLastSavePatience = 10s;
// Past it, a pause has no end.
constexpr WallTime kNever = std::chrono::sys_days(std::chrono::year(2200) / 1 / 1);

WallTime wall_now() { return std::chrono::system_clock::now(); }

}  // namespace

Bookkeeper::Bookkeeper(const config::Settings& settings, bool keeps_store)
    : accounting_(settings, Clock::now(), wall_now()), retain_(settings.jobs.retain) {
  if (!keeps_store) return;
  if (settings.path.state.starts_with("/run/")) {
    log::warn("--path.state is below /run, so job records will be lost when this machine restarts");
  }
  store::Memory memory;
  keeper_.emplace(settings.path.state, memory);
  pauses_ = std::move(memory.notes.pauses);
  accounting_.restore_idle_power(memory.notes.idle_watts);
  if (!memory.carryover) return;
  accounting_.restore(*memory.carryover);
  for (const accounting::DeviceTotals& device : memory.carryover->devices) {
    known_devices_.emplace_back(device.gpu, device.partition);
  }
  log::info("totals go on from the last run");
}

void Bookkeeper::reconfigure(const config::Settings& settings) {
  accounting_.reconfigure(settings);
  retain_ = settings.jobs.retain;
}

std::map<std::string, TimePoint> Bookkeeper::pauses() const {
  std::map<std::string, TimePoint> pauses;
  for (const auto& [gpu, until] : pauses_)
    pauses[gpu] = until >= kNever ? TimePoint::max() : Clock::now() + (until - wall_now());
  return pauses;
}

void Bookkeeper::note_pause(const std::string& gpu, TimePoint until) {
  pauses_[gpu] = until == TimePoint::max() ? kNever : wall_now() + (until - Clock::now());
}

void Bookkeeper::note_resume(const std::string& gpu) {
  std::erase_if(pauses_, [&](const auto& pause) { return gpu.empty() || pause.first == gpu; });
}

void Bookkeeper::keep_house(TimePoint now) {
  if (now < next_save_) return accounting_.advance(now, wall_now() - (Clock::now() - now));
  next_save_ = next_tick(now - kStepLag, kSavePeriod) + kStepLag;
  save(now);
}

store::Changes Bookkeeper::changes() {
  const WallTime now = wall_now();
  std::erase_if(pauses_, [&](const auto& pause) { return pause.second <= now; });
  return {.ended = accounting_.take_records(),
          .open = accounting_.open_accounts(),
          .notes = {accounting_.idle_power(), pauses_},
          .keep_after = now - retain_};
}

store::Keeper::Ticket Bookkeeper::save(TimePoint now) {
  accounting_.advance(now, wall_now() - (Clock::now() - now));
  store::Changes latest = changes();
  return keeper_ ? keeper_->save(std::move(latest)) : 0;
}

void Bookkeeper::await(store::Keeper::Ticket ticket, Duration patience) const {
  if (keeper_) keeper_->await(ticket, patience);
}

void Bookkeeper::stop() {
  if (!keeper_) return;
  accounting::Carryover carryover = accounting_.stop(Clock::now());
  store::Changes last = changes();
  last.carryover = std::move(carryover);
  keeper_->await(keeper_->save(std::move(last)), kLastSavePatience);
  if (const store::StoreSnapshot end = keeper_->snapshot(); !end.status.up) {
    log::error("{} job records could not be saved: {}", end.waiting + end.dropped, end.status.detail);
  }
}

std::optional<store::StoreSnapshot> Bookkeeper::store() const {
  return keeper_ ? std::optional(keeper_->snapshot()) : std::nullopt;
}

}  // namespace wavemeter::node
