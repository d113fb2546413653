#include "collector/sources/presence/launch_log.h"

#include <algorithm>

namespace wavemeter::activity {
namespace {

constexpr size_t kMaxPassages = 8 * kMaxKernelsApart;
// A window is taken soon after it ends, so only the latest matter.
constexpr size_t kMaxSightings = 128;

}  // namespace

void LaunchLog::add(Interval when, TimePoint seen, std::span<const KernelWaves> passed) {
  if (passages_.size() + passed.size() > kMaxPassages) merge_passages();
  for (const KernelWaves& waves : passed) passages_.push_back({when, seen, waves});
}

void LaunchLog::merge_passages() {
  std::vector<Passage> merged;
  for (const auto& [when, seen, waves] : passages_) {
    const auto find = [&](uint64_t kernel) {
      return std::ranges::find(merged, kernel, [](const Passage& each) { return each.waves.kernel; });
    };
    const bool no_room = merged.size() >= kMaxKernelsApart && find(waves.kernel) == merged.end();
    const uint64_t kernel = no_room ? kOtherKernels : waves.kernel;
    const auto known = find(kernel);
    Passage& sum = known != merged.end() ? *known : merged.emplace_back(Passage{when, seen, {kernel}});
    sum.when = {std::min(sum.when.begin, when.begin), std::max(sum.when.end, when.end)};
    sum.seen = std::max(sum.seen, seen);
    sum.waves.waves += waves.waves;
  }
  passages_ = std::move(merged);
}

void LaunchLog::add(TimePoint time, const Frontier& frontier) {
  if (sightings_.size() == kMaxSightings) sightings_.erase(sightings_.begin(), sightings_.end() - kMaxSightings / 2);
  if (sightings_.empty() || sightings_.back().time < time) sightings_.push_back({time, {}});
  sightings_.back().frontier += frontier;
}

Leeway LaunchLog::take(TimePoint end, uint32_t use, std::vector<Launch>& out) {
  Leeway leeway;
  for (auto& [when, seen, waves] : passages_) {
    double before = waves.waves;
    if (when.end > end) {
      before *= when.begin < end ? to_seconds(end - when.begin) / to_seconds(when.length()) : 0;
      leeway.after_end += waves.waves - before;
      when.begin = std::max(when.begin, end);
    }
    if (seen > end) leeway.before_end += before;
    if (before > 0) out.push_back({use, {waves.kernel, before}});
    waves.waves -= before;
  }
  std::erase_if(passages_, [end](const Passage& passage) { return passage.when.end <= end; });
  if (sightings_.empty()) return leeway;

  const auto after = std::ranges::lower_bound(sightings_, end, {}, &Sighting::time);
  const auto before = after == sightings_.begin() ? after : after - 1;
  leeway.frontier = (after == sightings_.end() ? before : after)->frontier;
  // The counters are sampled some time after `end`, when a later read may have been the first to see what ran.
  for (auto later = after; later != sightings_.end(); ++later) {
    if (later->frontier.next.waves > leeway.frontier.next.waves) leeway.frontier.next = later->frontier.next;
    leeway.frontier.reach = std::max(leeway.frontier.reach, later->frontier.reach);
  }
  leeway.last_before = before->frontier.last.waves;
  sightings_.erase(sightings_.begin(), before);
  return leeway;
}

}  // namespace wavemeter::activity
