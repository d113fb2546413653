#include "exporter/cli/report/json_output.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace wavemeter::recording {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kPiece = size_t{64} << 10;
// Each slice repeats its name; the track has all of it.
constexpr size_t kLongestSliceName = 200;

Json whole(double value) { return value < 0x1p63 ? Json(std::llround(value)) : Json(value); }
double to_millionth(double value) { return std::round(value * 1e6) / 1e6; }
double microseconds(double seconds) { return std::round(seconds * 1e6); }

std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

// A process on a GPU is a process of the trace, and each of its kernels a thread. A GPU's counters are another process.
class Timeline {
 public:
  explicit Timeline(const Profile& profile) : profile_(profile) {}

  void add(const Window& window) {
    const ReadIndex index = profile_.gpus.at(window.gpu);
    const double length = window.end - window.begin;
    for (const Row& row : window.kernels) {
      if (row.ran[index] == 0 && row.launches == 0) continue;
      const double begin = microseconds(window.begin + std::min(row.first[index], length));
      const double end = microseconds(window.begin + std::min(row.last[index], length));
      const auto [pid, tid] = track_of(window.gpu, row.kernel);
      put({{"ph", "X"},
           {"cat", "kernel"},
           {"name", profile_.catalogue.name_of(row.kernel).substr(0, kLongestSliceName)},
           {"pid", pid},
           {"tid", tid},
           {"ts", whole(begin)},
           {"dur", whole(std::max(end - begin, 0.0))},
           {"args",
            {{"launches", whole(row.launches)}, {"waves", whole(row.waves)}, {"seconds", row.seconds[index]}}}});
    }
    for (const Profile::Event& event : profile_.events) {
      const auto count = window.events.find(event.name);
      if (count == window.events.end() || !(length * window.counted > 0)) continue;
      const auto [end, is_new] = counter_ends_.try_emplace({window.gpu, event.name}, window.begin);
      if (end->second < window.begin) put_rate(window.gpu, event.name, end->second, 0);
      put_rate(window.gpu, event.name, window.begin, count->second / (length * window.counted));
      end->second = window.end;
    }
  }

  void finish() {
    for (const auto& [counter, end] : counter_ends_) put_rate(counter.first, counter.second, end, 0);
    text += "\n]}\n";
  }

  std::string text = R"({"displayTimeUnit":"ms","traceEvents":[)";

 private:
  void put(const Json& event) { text.append(std::exchange(separator_, ",\n")).append(dump(event)); }

  void put_rate(uint64_t gpu, const std::string& event, double time, double rate) {
    put({{"ph", "C"},
         {"name", event},
         {"pid", pid_of(gpu, nullptr)},
         {"ts", whole(microseconds(time))},
         {"args", {{"per second", whole(rate)}}}});
  }

  uint64_t pid_of(uint64_t gpu, const Process* process) {
    const auto [entry, is_new] = pids_.try_emplace({gpu, process}, last_id_ + 1);
    if (!is_new) return entry->second;
    const std::string& place = profile_.catalogue.gpu(gpu).name;
    const std::string name =
        process != nullptr ? fmt::format("{} ({}) on {}", process->comm, process->pid, place) : "GPU " + place;
    put({{"ph", "M"}, {"name", "process_name"}, {"pid", ++last_id_}, {"args", {{"name", name}}}});
    return last_id_;
  }

  std::pair<uint64_t, uint64_t> track_of(uint64_t gpu, uint64_t kernel) {
    const uint64_t pid = pid_of(gpu, &profile_.catalogue.owner_of(kernel));
    const auto [entry, is_new] = tids_.try_emplace({gpu, kernel}, last_id_ + 1);
    if (is_new) {
      put({{"ph", "M"},
           {"name", "thread_name"},
           {"pid", pid},
           {"tid", ++last_id_},
           {"args", {{"name", profile_.catalogue.name_of(kernel)}}}});
    }
    return {pid, entry->second};
  }

  const Profile& profile_;
  const char* separator_ = "\n";
  uint64_t last_id_ = 0;  // a thread that had a process's number would be taken for its first
  std::map<std::pair<uint64_t, const Process*>, uint64_t> pids_;
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> tids_;
  std::map<std::pair<uint64_t, std::string>, double> counter_ends_;
};

}  // namespace

std::string as_json(const Profile& profile, const std::string& path) {
  std::string text;
  for (const auto& [kernel, pids, use] : profile.lines) {
    Json events = Json::object();
    Json doubts = Json::object();
    Json counted = Json::object();
    for (const Profile::Event& event : profile.events) {
      if (!use.events.contains(event.column)) continue;
      events[event.name] = whole(use.events.at(event.column).value);
      doubts[event.name] = whole(use.events.at(event.column).doubt);
      counted[event.name] = to_millionth(event.counted);
    }
    const auto joules = [&](double Estimate::* part) {
      return use.joules ? Json(to_millionth((*use.joules).*part)) : Json();
    };
    const Json object = {
        {"kernel", kernel},
        {"launches", whole(use.launches)},
        {"waves", whole(use.waves)},
        {"seconds", to_millionth(use.seconds.value)},
        {"joules", joules(&Estimate::value)},
        {"events", events},
        {"uncertain",
         {{"seconds", to_millionth(use.seconds.doubt)}, {"joules", joules(&Estimate::doubt)}, {"events", doubts}}},
        {"counted", counted},
        {"missing", profile.missing},
        {"pids", pids},
        {"file", path}};
    text += dump(object) + "\n";
  }
  return text;
}

Result<> write_timeline(const Reader& reader, const Profile& profile,
                        const std::function<Result<>(std::string_view)>& write) {
  Timeline timeline(profile);
  Result<> written;
  const Result<> read = reader.read([&](Entry&& entry) -> Result<> {
    if (const Window* window = std::get_if<Window>(&entry)) {
      if (auto known = profile.catalogue.check(*window); !known) return known;
      if (profile.gpus.contains(window->gpu)) timeline.add(*window);
    }
    if (timeline.text.size() >= kPiece) written = write(std::exchange(timeline.text, {}));
    return written;
  });
  if (!written || !read) return written ? read : written;
  timeline.finish();
  return write(timeline.text);
}

}  // namespace wavemeter::recording
