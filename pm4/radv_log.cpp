#include "pm4/radv_log.h"

#include <optional>
#include <utility>

#include "base/text.h"
#include "pm4/dump_text.h"
#include "pm4/packet_names.h"
#include "pm4/packets.h"

namespace wavemeter::pm4 {
namespace {

constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view kNameLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
constexpr size_t kMaxDepth = 8;

// "c0017600 SET_SH_REG(predicated):", or "00000040         COMPUTE_NUM_THREAD_X <- 64".
struct DwordLine {
  uint32_t dword = 0;
  std::string_view remark;

  std::string_view name() const {
    if (remark.find_first_of(kCapitals) != 0) return {};
    return remark.substr(0, remark.find_first_not_of(kNameLetters));
  }
  bool is_header() const {
    if (dword >> 30 != 3 || name().empty()) return false;
    const std::string_view after_name = remark.substr(name().size());
    return after_name == ":" || after_name.starts_with('(') || remark == name_of(opcode_of(dword));
  }
  std::string_view label() const { return remark.substr(name().size()).starts_with(" <- ") ? name() : ""; }
};

std::optional<DwordLine> parse_dword_line(std::string_view line) {
  constexpr size_t kDigits = 8;
  line = trim(line);
  if (line.size() < kDigits || (line.size() > kDigits && line[kDigits] != ' ')) return std::nullopt;
  if (line.find_first_not_of("0123456789abcdef") < kDigits) return std::nullopt;
  return DwordLine{parse_integer<uint32_t>(line.substr(0, kDigits), 16).value(), trim(line.substr(kDigits))};
}

// "------ Main IB begin - GFX ------" or "------ nested end ------". Older logs name no engine.
struct Marker {
  std::string_view buffer;
  std::string_view engine;
  bool begins = false;

  bool is_nested() const { return buffer == "nested"; }
  bool holds_pm4() const { return engine.empty() || engine == "GFX" || engine == "COMPUTE"; }
};

std::optional<Marker> parse_marker(std::string_view line) {
  line = trim(line);
  const size_t first = line.find_first_not_of("- ");
  if (!line.starts_with("-----") || !line.ends_with("-----") || first == std::string_view::npos) return std::nullopt;
  line = line.substr(first, line.find_last_not_of("- ") + 1 - first);
  Marker marker;
  if (const size_t dash = line.rfind(" - "); dash != std::string_view::npos) {
    marker.engine = line.substr(dash + 3);
    line = line.substr(0, dash);
  }
  marker.begins = line.ends_with(" begin");
  if (!marker.begins && !line.ends_with(" end")) return std::nullopt;
  marker.buffer = line.substr(0, line.rfind(' '));
  if (!marker.is_nested() && marker.buffer.find("IB") == std::string_view::npos) return std::nullopt;
  return marker;
}

class LogReader {
 public:
  explicit LogReader(const SectionHandler& handle) : handle_(handle) {}

  void on_marker(const Marker& marker, size_t line) {
    finish_packet();
    if (marker.is_nested()) {
      if (marker.begins && offsets_.size() < kMaxDepth) offsets_.push_back(0);
      if (!marker.begins && offsets_.size() > 1) offsets_.pop_back();
    } else {
      offsets_ = {0};
      place_ = marker.holds_pm4() ? Place::kInPm4 : Place::kInOtherEngine;
      if (!marker.begins) place_ = Place::kOutside;
    }
    if (marker.begins) handle_({.title = title_of(marker), .depth = offsets_.size() - 1, .line = line});
  }

  void on_dword(const DwordLine& dword, size_t line) {
    if (place_ == Place::kInOtherEngine) return;
    if (dword.is_header()) finish_packet();
    if (packet_.dwords.empty()) {
      // Between buffers, the program's own output may start with eight digits.
      if (place_ == Place::kOutside && !dword.is_header()) return;
      packet_ = {.depth = offsets_.size() - 1, .offset = offsets_.back(), .line = line};
    }
    packet_.dwords.push_back(dword.dword);
    packet_.labels.emplace_back(dword.label());
    if (packet_.dwords.size() == packet_length(packet_.dwords.front())) finish_packet();
  }

  void finish_packet() {
    if (packet_.dwords.empty()) return;
    offsets_.back() += packet_length(packet_.dwords.front());
    handle_(std::exchange(packet_, {}));
  }

 private:
  enum class Place : uint8_t { kOutside, kInPm4, kInOtherEngine };

  static std::string title_of(const Marker& marker) {
    if (marker.is_nested()) return "nested IB";
    if (marker.engine.empty()) return printable(marker.buffer);
    return printable(fmt::format("{} on {}{}", marker.buffer, marker.engine, marker.holds_pm4() ? "" : ", not PM4"));
  }

  const SectionHandler& handle_;
  Place place_ = Place::kOutside;
  std::vector<size_t> offsets_ = {0};  // of the next packet, in each buffer that is open
  Section packet_;
};

}  // namespace

bool is_radv_log(std::string_view text) {
  for (DumpLines lines(text); lines.next();) {
    const auto dword = parse_dword_line(lines.text());
    if ((dword && dword->is_header()) || parse_marker(lines.text())) return true;
  }
  return false;
}

void read_radv_log(std::string_view text, const SectionHandler& handle) {
  LogReader reader(handle);
  for (DumpLines lines(text); lines.next();) {
    if (const auto dword = parse_dword_line(lines.text())) {
      reader.on_dword(*dword, lines.number());
    } else if (const auto marker = parse_marker(lines.text())) {
      reader.on_marker(*marker, lines.number());
    }
  }
  reader.finish_packet();
}

}  // namespace wavemeter::pm4
