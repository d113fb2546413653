#include "exporter/control/lent_windows.h"

#include <fmt/format.h>

#include "base/text.h"

namespace wavemeter::control {

std::string format_windows(std::span<const LentWindow> windows) {
  std::string text;
  for (const LentWindow& window : windows) {
    text += fmt::format("{} {} {} {} {}", window.gpu, window.partition, window.begin.time_since_epoch().count(),
                        window.end.time_since_epoch().count(), window.counted.count());
    for (const auto& [event, cells] : window.events) text += fmt::format(" {},{}", event, fmt::join(cells, ","));
    text += '\n';
  }
  return text;
}

Result<std::vector<LentWindow>> parse_windows(std::string_view text) {
  constexpr size_t kFirstEvent = 5;
  bool garbled = false;
  const auto number = [&](std::string_view word) {
    const int64_t value = parse_integer<int64_t>(word).value_or(-1);
    garbled = garbled || value < 0;
    return value;
  };
  std::vector<LentWindow> windows;
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    garbled = garbled || words.size() < kFirstEvent;
    if (garbled) break;
    LentWindow& window = windows.emplace_back(LentWindow{.gpu = std::string(words[0]),
                                                         .partition = static_cast<uint32_t>(number(words[1])),
                                                         .begin = TimePoint(Duration(number(words[2]))),
                                                         .end = TimePoint(Duration(number(words[3]))),
                                                         .counted = Duration(number(words[4]))});
    for (const std::string_view word : std::span(words).subspan(kFirstEvent)) {
      const std::string_view event = word.substr(0, word.find(','));
      std::vector<uint64_t>& cells = window.events.emplace_back(event, std::vector<uint64_t>()).second;
      for (const std::string_view cell : split(word.substr(event.size()), ',')) cells.push_back(number(cell));
    }
  }
  if (garbled) return fail("the borrower's counts cannot be read, perhaps because it is another version");
  return windows;
}

}  // namespace wavemeter::control
