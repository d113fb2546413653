#include "exporter/cli/report/profile.h"

#include <fmt/format.h>

#include <algorithm>

namespace wavemeter::recording {
namespace {

using Profilers = std::map<uint64_t, Profiler>;

double sum_over(const Profilers& profilers, const auto& term) {
  double sum = 0;
  for (const auto& [id, profiler] : profilers) sum += std::invoke(term, profiler);
  return sum;
}

void add_lines(const Profilers& profilers, Profile& profile) {
  std::map<std::string_view, Profile::Line> lines;
  for (const auto& [id, profiler] : profilers) {
    for (const auto& [kernel, use] : profiler.kernels()) {
      Profile::Line& line = lines[profile.catalogue.name_of(kernel)];
      line.use += use;
      profile.total += use;
      if (const Process& owner = profile.catalogue.owner_of(kernel); owner.id != kPooled) line.pids.insert(owner.pid);
    }
  }
  for (auto& [name, line] : lines) profile.lines.emplace_back(std::move(line)).kernel = name;
  std::ranges::stable_sort(profile.lines, std::greater{},
                           [](const Profile::Line& line) { return std::pair(line.use.seconds.value, line.use.waves); });
}

void add_events(const Profilers& profilers, Profile& profile) {
  const Catalogue& catalogue = profile.catalogue;
  std::set<std::string> seen;
  for (const auto& [id, index] : profile.gpus) {
    for (const std::string& name : catalogue.gpu(id).events) {
      if (seen.size() == kMostEvents || !seen.insert(name).second) continue;
      if (!catalogue.columns().contains(name)) {
        profile.missing[name] = catalogue.missing.contains(name) ? catalogue.missing.at(name) : "not_counted";
        continue;
      }
      const size_t column = catalogue.column_of(name);
      const double counted = sum_over(profilers, [column](const Profiler& each) {
        return each.counted_seconds.contains(column) ? each.counted_seconds.at(column) : 0;
      });
      profile.events.push_back({name, column, counted / std::max(sum_over(profilers, &Profiler::seconds), 1e-9)});
    }
  }
}

void add_notes(const Profilers& profilers, Profile& profile) {
  std::vector<std::string>& notes = profile.notes = profile.catalogue.notes;
  if (!profile.catalogue.end)
    notes.emplace_back("The recorder was killed or still runs, so the last seconds are missing.");
  if (profile.lines.empty()) notes.emplace_back("No kernel was seen.");
  if (const double unread = sum_over(profilers, &Profiler::unread); unread > 0) {
    notes.push_back(
        fmt::format("Up to {:.0f} launches are missing: their packets could not be read, or their process "
                    "ended before they were seen to run.",
                    unread));
  }
  const double hidden = sum_over(profilers, &Profiler::hidden_seconds) / sum_over(profilers, &Profiler::seconds);
  if (hidden >= 0.005) {
    notes.push_back(fmt::format("For {:.0f}% of the time, work whose packets cannot be read may have shared the GPU.",
                                100 * hidden));
  }
  std::map<std::string, std::vector<std::string_view>> gaps;
  for (const auto& [event, reason] : profile.missing) gaps[fmt::format("Missing ({})", reason)].emplace_back(event);
  for (const Profile::Event& event : profile.events) {
    if (event.counted >= 0.98) continue;
    gaps[fmt::format("Counted for only {:.0f}% of the time, and not scaled", 100 * event.counted)].emplace_back(
        event.name);
  }
  for (const auto& [gap, events] : gaps) notes.push_back(fmt::format("{}: {}.", gap, fmt::join(events, ", ")));
  const double unmetered =
      sum_over(profilers, [](const Profiler& each) { return std::max(each.end - each.energy_until, 0.0); });
  if (!profile.lines.empty() && !profile.total.joules) {
    notes.emplace_back("Joules are missing: no energy was read while these kernels ran.");
  } else if (unmetered > 0.05 * sum_over(profilers, &Profiler::seconds)) {
    notes.push_back(fmt::format("Joules lack the last {:.1f} s of work, after which no energy was read.", unmetered));
  }
}

}  // namespace

Result<Profile> make_profile(const Reader& reader) {
  Profile profile;
  Profilers profilers;
  const auto profiler_of = [&](uint64_t gpu) -> Profiler& {
    return profilers.try_emplace(gpu, profile.catalogue).first->second;
  };
  const Result<> read = reader.read([&](Entry&& entry) {
    return profile.catalogue.add(entry).map([&] {
      if (auto* window = std::get_if<Window>(&entry)) profiler_of(window->gpu).add(std::move(*window));
      if (auto* energy = std::get_if<Energy>(&entry)) profiler_of(energy->gpu).add(std::move(*energy));
    });
  });
  if (!read) return Failure(read.error());
  for (auto& [id, profiler] : profilers) {
    profiler.finish();
    profile.gpus[id] = profiler.read_index().value_or(kAtCompletion);
    profile.seconds = std::max(profile.seconds, profiler.end);
  }
  if (profile.catalogue.end) profile.seconds = profile.catalogue.end->time;
  profile.catalogue.finish();
  add_lines(profilers, profile);
  add_events(profilers, profile);
  add_notes(profilers, profile);
  return profile;
}

}  // namespace wavemeter::recording
