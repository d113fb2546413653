#include "exporter/cli/top/top.h"

#include <sys/ioctl.h>
#include <termios.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "config/event_selection.h"
#include "exporter/cli/common/meter.h"
#include "exporter/cli/common/text_layout.h"
#include "exporter/cli/top/top_screen.h"
#include "pm4/presets.h"

namespace wavemeter::cli {
namespace {

using namespace std::chrono_literals;
using status::NodeView;

// A collector that has just started settles its first energy after this long at most.
constexpr Duration kEnergyPatience = 8s;

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

// The alternate screen, with keys read as they are pressed. It puts the terminal back when it is destroyed.
class Terminal {
 public:
  Terminal() {
    if (termios mode{}; ::tcgetattr(STDIN_FILENO, &mode) == 0) {
      original_ = mode;
      mode.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
      // A suspended top would keep the counters running and unread.
      mode.c_cc[VSUSP] = _POSIX_VDISABLE;
      mode.c_cc[VMIN] = 1;
      ::tcsetattr(STDIN_FILENO, TCSANOW, &mode);
    }
    print("\x1b[?1049h\x1b[?25l\x1b[?7l");
  }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() {
    print("\x1b[?7h\x1b[?25h\x1b[?1049l");
    if (original_) ::tcsetattr(STDIN_FILENO, TCSANOW, &*original_);
  }

  static winsize size() {
    winsize size{};
    const bool known = ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 1;
    return known ? size : winsize{.ws_row = 24, .ws_col = 80};
  }

  // Shows the lines until the deadline. False when the user has had enough.
  bool show(const std::vector<std::string>& lines, TimePoint deadline, Signals& signals) {
    do {
      paint(lines);
      const auto event = signals.wait(deadline, original_ ? STDIN_FILENO : -1);
      if (event.asks_to_stop() || (event.readable && !handle_keys())) return false;
    } while (Clock::now() < deadline);
    return true;
  }

 private:
  void paint(const std::vector<std::string>& lines) {
    const int rows = size().ws_row - 1;
    const auto count = static_cast<int>(lines.size());
    first_ = std::clamp(first_, 0, std::max(0, count - rows));
    const int end = std::min(count, first_ + rows);
    std::string frame = "\x1b[H";
    for (int i = first_; i < end; ++i) frame += "\x1b[K" + lines[i] + "\n";
    frame += "\x1b[J";
    if (count > rows) frame += fmt::format("Lines {}-{} of {}; j and k scroll, q quits.", first_ + 1, end, count);
    print(frame);
  }

  bool handle_keys() {
    std::array<char, 16> buffer{};
    const ssize_t length = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (length <= 0) return false;
    // The arrow keys end in A and B.
    for (const char key : std::string_view(buffer.data(), length)) {
      if (key == 'q' || key == 'Q') return false;
      if (key == 'j' || key == 'B') ++first_;
      if (key == 'k' || key == 'A') --first_;
    }
    return true;
  }

  std::optional<termios> original_;
  int first_ = 0;
};

bool is_interactive() {
  const char* terminal = std::getenv("TERM");
  return ::isatty(STDOUT_FILENO) == 1 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

// Returns where the views will come from. Counters that someone else has are left to them.
Result<std::string> connect(Meter& meter, config::Settings settings, const std::string& event, Signals& signals) {
  const auto has_daemon = meter.find_daemon(settings.path, control::Access::kWatch);
  if (has_daemon && *has_daemon) return "from the daemon";
  settings.counters.events = {event, "default"};
  settings.counters.dimensions = kEveryDimension;
  return meter.start_with_what_is_free(has_daemon, settings, signals).map([](const std::optional<Error>& obstacle) {
    return obstacle ? "without counters: " + obstacle->message : "no daemon";
  });
}

bool awaits_energy(const NodeView& view) {
  return std::ranges::any_of(view.gpus, [](const status::GpuView& gpu) {
    return gpu.sensors.watts && std::ranges::any_of(gpu.workloads, [](const status::WorkloadView& workload) {
             return workload.usage.present && !workload.watts;
           });
  });
}

// For a single print, which has no later chance to show watts.
Result<NodeView> wait_for_energy(Meter& meter, std::string_view query, Signals& signals) {
  const TimePoint deadline = Clock::now() + kEnergyPatience;
  auto view = meter.fresh_view(query);
  while (view && awaits_energy(*view) && Clock::now() < deadline && signals.sleep(250ms)) view = meter.view(query);
  return view;
}

Result<int> print_plain(Meter& meter, const TopOptions& options, const TopStyle& style, Signals& signals) {
  const std::string query = "figures&events=" + style.event;
  auto before = meter.fresh_view(query);
  for (uint32_t round = 0; before && round < std::max(1U, options.iterations); ++round) {
    if (!signals.sleep(from_seconds(options.delay_seconds))) break;
    auto now =
        meter.collector() != nullptr && round == 0 ? wait_for_energy(meter, query, signals) : meter.fresh_view(query);
    if (!now) return Failure(now.error());
    std::string text = round == 0 ? "" : "\n";
    for (const std::string& line : draw_top(*before, *now, style)) text += line + "\n";
    print(text);
    before = std::move(now);
  }
  return before.map([](const NodeView&) { return 0; });
}

Result<int> show_live(Meter& meter, const TopOptions& options, TopStyle style, Signals& signals) {
  const std::string query = "figures&events=" + style.event;
  Terminal terminal;
  NodeView before;
  for (uint32_t round = 0; options.iterations == 0 || round <= options.iterations; ++round) {
    const TimePoint next = Clock::now() + from_seconds(options.delay_seconds);
    auto now = meter.fresh_view(query);
    if (!now) return Failure(now.error());
    style.columns = Terminal::size().ws_col;
    if (!terminal.show(draw_top(before, *now, style), next, signals)) break;
    before = std::move(*now);
  }
  return 0;
}

}  // namespace

Result<int> run_top(const TopOptions& options, const config::Settings& settings) {
  Signals signals;
  const auto event = config::resolve_event_name(options.event, settings.counters.custom);
  if (!event) return Failure(event.error());
  if (pm4::find_preset(*event) != nullptr) return fail("-e needs one event, and {} is a preset", *event);
  const auto gpu = resolve_gpu(settings.path, options.gpu);
  if (!gpu) return Failure(gpu.error());

  Meter meter(*gpu);
  const auto origin = connect(meter, settings, *event, signals);
  if (!origin) return Failure(origin.error());
  const TopStyle style{.event = *event, .origin = *origin, .colour = wants_colour(STDOUT_FILENO)};
  return is_interactive() ? show_live(meter, options, style, signals) : print_plain(meter, options, style, signals);
}

}  // namespace wavemeter::cli
