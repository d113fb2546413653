#include "exporter/cli/top/top_screen.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "base/text.h"
#include "exporter/cli/common/meter.h"
#include "exporter/cli/common/text_layout.h"
#include "exporter/cli/top/top_figures.h"

namespace wavemeter::cli {
namespace {

using pm4::Dimension;
using status::GpuView;
using status::UsageView;
using Rates = std::map<pm4::Location, double>;

constexpr double kFusedOff = -1;
constexpr size_t kGttColumn = 6;

std::string percent(std::optional<double> ratio) {
  return ratio ? fmt::format("{:.0f}%", 100 * std::clamp(*ratio, 0.0, 1.0)) : "-";
}

std::string rounded(std::optional<double> value) { return value ? fmt::format("{:.0f}", *value) : "-"; }

std::string held(std::optional<uint64_t> bytes) { return bytes ? gibibytes(static_cast<double>(*bytes)) : "-"; }

std::string used_of(std::optional<double> used, std::optional<double> total) {
  return used && total ? gibibytes(*used) + "/" + gibibytes(*total) : "-";
}

bool has_gtt(const GpuView& gpu) {
  return gpu.apu || std::ranges::any_of(gpu.workloads, [](const status::WorkloadView& workload) {
           return workload.usage.gtt_bytes.has_value();
         });
}

// One GPU at both ends of the interval.
struct Change {
  size_t number = 0;  // as --gpu counts
  const GpuView* before = nullptr;
  const GpuView* now = nullptr;
  double seconds = 0;
  Rates rates;
  double events = 0;

  std::string label() const { return status::device_name(std::to_string(number), now->partition); }
};

// CUs are merged into their WGP, where there are WGPs.
void add_rates(Change& change, std::string_view name) {
  const status::EventView* now = change.now->find(name);
  const status::EventView* before = change.before != nullptr ? change.before->find(name) : nullptr;
  if (now == nullptr || before == nullptr || !now->counts || !before->counts) return;
  if (now->seconds <= before->seconds || now->counts->cells != before->counts->cells) return;
  for (size_t i = 0; i < now->counts->cells.size(); ++i) {
    pm4::Location cell = now->counts->cells[i];
    if (cell.has(Dimension::kWgp)) cell[Dimension::kCu] = pm4::Location::kAbsent;
    const auto grown = static_cast<double>(now->counts->values.at(i) - before->counts->values.at(i));
    change.rates[cell] += grown / (now->seconds - before->seconds);
    change.events += grown;
  }
}

std::optional<double> busy_share(const Change& change) {
  const status::BusyView& now = change.now->busy;
  const status::BusyView& before = change.before != nullptr ? change.before->busy : now;
  const double measured = now.measured_seconds - before.measured_seconds;
  return measured > 0 ? (now.seconds - before.seconds) / measured : now.last_ratio;
}

void add_fused_off(Rates& rates) {
  int16_t last = pm4::Location::kAbsent;
  for (const auto& [cell, rate] : rates) last = std::max(last, cell[Dimension::kWgp]);
  for (const auto& [present, rate] : Rates(rates)) {
    pm4::Location cell = present;
    for (cell[Dimension::kWgp] = 0; cell[Dimension::kWgp] <= last; ++cell[Dimension::kWgp]) {
      rates.emplace(cell, kFusedOff);
    }
  }
}

class Screen {
 public:
  Screen(const status::NodeView& before, const status::NodeView& now, const TopStyle& style)
      : now_(now),
        style_(style),
        columns_(std::clamp<size_t>(style.columns, 80, 120)),
        with_gtt_(std::ranges::any_of(now.gpus, has_gtt)),
        name_width_(columns_ - 47 - (with_gtt_ ? kGttColumn : 0)) {
    for (const GpuView& gpu : now.gpus) {
      const bool same_socket = !changes_.empty() && changes_.back().now->gpu == gpu.gpu;
      const size_t number = changes_.empty() ? 0 : changes_.back().number + (same_socket ? 0 : 1);
      changes_.push_back({number, before.find(gpu.name()), &gpu, now.monotonic_seconds - before.monotonic_seconds});
      // Totals move when a window is read, so the time between reads is what they cover.
      Change& change = changes_.back();
      if (change.before != nullptr && change.before->last_read_seconds && gpu.counting && change.before->counting &&
          gpu.last_read_seconds > change.before->last_read_seconds) {
        change.seconds = *gpu.last_read_seconds - *change.before->last_read_seconds;
      }
      add_rates(change, style.event);
    }
  }

  std::vector<std::string> draw() {
    add_text(fmt::format("wavemeter top: {}, {}", now_.node, style_.origin));
    add_shortcomings();
    add_text(fmt::format("Shares and heat are of {}. Heat: 0-9 up to the busiest, x fused off.", style_.event));
    add_heading(fmt::format("{:4} {:12} {} {:>4} {:>5} {:>4} {:>11}", "GPU", "ADDRESS", fit("MODEL", columns_ - 46),
                            "BUSY", "WATTS", "TEMP", "VRAM GiB"));
    for (const Change& change : changes_) add_gpu(change);
    if (changes_.empty()) add_text("No AMD GPU was found.");
    const Cells headings = {"SHARE", "ACTIVE", "WATTS", "VRAM", "GTT", "UNSURE", "METHOD"};
    add_heading(usage_line("GPU", fit("WORKLOAD", name_width_), headings));
    for (const Change& change : changes_) add_workloads(change);
    add_heading(usage_line("GPU", process_name("PID", "COMMAND", "WORKLOAD"), headings));
    for (const Change& change : changes_) add_processes(change);
    add_heading(figures_heading(columns_));
    for (const Change& change : changes_) {
      std::ranges::move(figure_lines(*change.now, change.label(), columns_), std::back_inserter(lines_));
    }
    return std::move(lines_);
  }

 private:
  struct Use {
    std::optional<double> share;
    std::optional<double> active;
    std::optional<double> unsure;  // the part of the device's count that it may have of its neighbours'
    bool waits = false;
  };
  using Row = std::pair<double, std::string>;
  using Cells = std::array<std::string, 7>;

  void add_text(std::string_view text, std::string_view lead = "") {
    const std::string wrapped = wrap(lead, text, columns_);
    for (const std::string_view line : split(wrapped, '\n')) lines_.emplace_back(line);
  }

  void add_shortcomings() {
    for (const SourceStatus& status : now_.collectors) {
      if (status.reason != "no_privileges") continue;
      if (status.collector == "ebpf")
        add_text("No privileges for eBPF: ROCm processes that share a GPU may get rough estimates.");
      if (status.collector == "drm_jobs")
        add_text("No privileges to see other users' graphics and video work, or its memory.");
    }
  }

  void add_heading(const std::string& text) {
    lines_.emplace_back();
    lines_.push_back(style_.colour ? styled(fit(text, columns_), "7", true) : text);
  }

  void add_gpu(const Change& change) {
    const GpuView& gpu = *change.now;
    const status::SensorView& sensors = gpu.sensors;
    std::optional<double> hottest;
    for (const auto& [sensor, celsius] : sensors.celsius) hottest = std::max(hottest, std::optional(celsius));
    lines_.push_back(fmt::format("{:4} {} {} {:>4} {:>5} {:>4} {:>11}", change.label(), fit(gpu.gpu, 12),
                                 fit(gpu.model, columns_ - 46), percent(busy_share(change)), rounded(sensors.watts),
                                 hottest ? rounded(hottest) + "C" : "-",
                                 used_of(sensors.vram_used_bytes, sensors.vram_total_bytes)));
    if (gpu.apu) {
      add_text(fmt::format("APU: all watts include the CPU. GTT GiB: {}",
                           used_of(sensors.gtt_used_bytes, sensors.gtt_total_bytes)),
               "     ");
    }
    if (change.rates.empty()) {
      add_text(why_no_heat(gpu), "     ");
    } else {
      add_heat(change.rates, gpu.topology && gpu.topology->xccs > 1);
    }
  }

  std::string why_no_heat(const GpuView& gpu) const {
    if (const SourceStatus* cause = why_not_counting(now_, gpu)) {
      return fmt::format("No counters ({}): {}", cause->reason, cause->detail);
    }
    const status::EventView* event = gpu.find(style_.event);
    if (event == nullptr) return fmt::format("{} is not counted on this GPU.", style_.event);
    return event->stuck ? fmt::format("{} is stuck; see wavemeter doctor.", style_.event) : "Waiting for counts.";
  }

  std::string heat_mark(double rate, double peak) const {
    if (rate == kFusedOff) return "x";
    constexpr std::array kColours = {17, 18, 19, 25, 31, 37, 71, 142, 214, 208};
    const auto level = peak > 0 ? static_cast<size_t>(std::lround(9 * rate / peak)) : 0;
    return styled(std::to_string(level), fmt::format("38;5;{};48;5;{}", level < 5 ? 231 : 16, kColours.at(level)),
                  style_.colour);
  }

  // One group for each XCC, or on a GPU with one XCC for each SE. A space parts the arrays within a group.
  void add_heat(Rates rates, bool several_xccs) {
    add_fused_off(rates);
    double peak = 0;
    for (const auto& [cell, rate] : rates) peak = std::max(peak, rate);
    const Dimension outer = several_xccs ? Dimension::kXcc : Dimension::kSe;

    std::map<int, std::pair<std::string, size_t>> groups;  // text and width
    pm4::Location last;
    for (const auto& [cell, rate] : rates) {
      auto& [text, width] = groups[cell[outer]];
      std::string lead;
      if (text.empty() && cell.has(outer)) lead = fmt::format("{}{} ", several_xccs ? "X" : "SE", cell[outer]);
      const bool new_engine = cell.has(Dimension::kCu) && cell[Dimension::kSe] != last[Dimension::kSe];
      if (!text.empty() && (new_engine || cell[Dimension::kSa] != last[Dimension::kSa])) lead = " ";
      text += lead + heat_mark(rate, peak);
      width += lead.size() + 1;
      last = cell;
    }
    size_t used = columns_;
    for (const auto& [index, group] : groups) {
      if (used + 2 + group.second > columns_) lines_.emplace_back(used = 3, ' ');
      lines_.back() += "  " + group.first;
      used += 2 + group.second;
    }
  }

  Use use_of(const Change& change, const UsageView* before, const UsageView& now) const {
    if (before == nullptr || change.seconds <= 0) return {};
    const auto part = [&](uint64_t status::Counts::* amount) {
      const auto total = [&](const UsageView& usage) {
        const auto found = std::ranges::find(usage.counts, style_.event, &status::Counts::event);
        return found != usage.counts.end() ? static_cast<double>((*found).*amount) : 0;
      };
      return change.events > 0 ? std::optional((total(now) - total(*before)) / change.events) : std::nullopt;
    };
    const Use use{.share = part(&status::Counts::total),
                  .active = (now.active_seconds - before->active_seconds) / change.seconds,
                  .unsure = part(&status::Counts::uncertain),
                  .waits = now.waiting_seconds - before->waiting_seconds > change.seconds / 2};
    return use;
  }

  Use use_of(const Change& change, const status::WorkloadView& workload) const {
    if (change.before == nullptr) return {};
    const auto& known = change.before->workloads;
    const auto found = std::ranges::find(known, workload.id, &status::WorkloadView::id);
    return use_of(change, found != known.end() ? &found->usage : nullptr, workload.usage);
  }

  Use use_of(const Change& change, const status::ProcessView& process) const {
    if (change.before == nullptr) return {};
    const auto& known = change.before->processes;
    const auto found = std::ranges::find(known, process.pid, &status::ProcessView::pid);
    const UsageView newcomer;
    const bool same = found != known.end() && found->start_ticks == process.start_ticks;
    return use_of(change, same ? &found->usage : &newcomer, process.usage);
  }

  std::string usage_line(std::string_view gpu, std::string_view who, const Cells& cells) const {
    return fmt::format("{:4} {} {:>5} {:>6} {:>5} {:>5}{} {:>6} {}", gpu, who, cells[0], cells[1], cells[2], cells[3],
                       with_gtt_ ? fmt::format("{:>{}}", cells[4], kGttColumn) : "", cells[5], cells[6]);
  }

  std::string process_name(std::string_view pid, std::string_view comm, std::string_view workload) const {
    const size_t comm_width = std::min<size_t>(15, name_width_ - 17);
    return fmt::format("{:>7} {} {}", pid, fit(comm, comm_width), fit(workload, name_width_ - 9 - comm_width));
  }

  void add_row(std::vector<Row>& rows, const Change& change, std::string_view who, const UsageView& usage,
               const Use& use, std::optional<double> watts) const {
    if (!usage.present && use.active.value_or(0) <= 0 && use.share.value_or(0) <= 0) return;
    const std::string method = usage.method.empty() ? "-" : usage.method;
    rows.emplace_back(use.share.value_or(use.active.value_or(0)),
                      usage_line(change.label(), who,
                                 {percent(use.share), percent(use.active), rounded(watts), held(usage.vram_bytes),
                                  held(usage.gtt_bytes), percent(use.unsure), use.waits ? "waiting" : method}));
  }

  void add_rows(std::vector<Row> rows) {
    std::ranges::stable_sort(rows, std::greater(), &Row::first);
    for (Row& row : rows) lines_.push_back(std::move(row.second));
  }

  void add_workloads(const Change& change) {
    std::vector<Row> rows;
    for (const status::WorkloadView& workload : change.now->workloads) {
      add_row(rows, change, fit(workload.name, name_width_), workload.usage, use_of(change, workload), workload.watts);
    }
    add_rows(std::move(rows));
  }

  // Energy is kept for workloads. A process gets the part of it that it has of its workload's active time.
  void add_processes(const Change& change) {
    std::vector<Row> rows;
    for (const status::ProcessView& process : change.now->processes) {
      const auto workload = std::ranges::find(change.now->workloads, process.workload, &status::WorkloadView::id);
      const bool named = workload != change.now->workloads.end();
      const Use use = use_of(change, process);
      std::optional<double> watts;
      if (const auto whole = named ? use_of(change, *workload).active : std::nullopt; whole && workload->watts) {
        watts = *whole > 0 ? *workload->watts * std::min(1.0, use.active.value_or(0) / *whole) : 0;
      }
      add_row(rows, change, process_name(std::to_string(process.pid), process.comm, named ? workload->name : "-"),
              process.usage, use, watts);
    }
    add_rows(std::move(rows));
  }

  const status::NodeView& now_;
  const TopStyle& style_;
  size_t columns_;
  bool with_gtt_;
  size_t name_width_;
  std::vector<Change> changes_;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> draw_top(const status::NodeView& before, const status::NodeView& now, const TopStyle& style) {
  return Screen(before, now, style).draw();
}

}  // namespace wavemeter::cli
