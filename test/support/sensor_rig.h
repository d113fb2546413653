#pragma once

#include <cstdint>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "collector/sources/sensors/snapshot.h"

// Makes gpu_metrics files, and looks things up in what the sensors report.
namespace wavemeter::sensors {

using Values = std::map<std::string, std::vector<uint64_t>>;

inline void append(std::string& bytes, uint64_t value, size_t width) {
  for (size_t i = 0; i < width; ++i) bytes.push_back(static_cast<char>(value >> 8 * i));
}

inline std::string with_header(int format, int content, std::string bytes) {
  bytes[0] = static_cast<char>(bytes.size());
  bytes[1] = static_cast<char>(bytes.size() >> 8);
  bytes[2] = static_cast<char>(format);
  bytes[3] = static_cast<char>(content);
  return bytes;
}

// The driver's structs, as members in their order: NAME:BYTES or NAME:BYTESxCOUNT, with "_" for those that are not
// read. The product has offsets instead, so the two agree only if both are right.
inline std::string members_of(int format, int content) {
  const std::string discrete = " edge:2 hotspot:2 mem:2 vrgfx:2 vrsoc:2 vrmem:2 gfx:2 umc:2 video:2 watts:2 ";
  const std::string clocks = " _:2x7 sclk:2 socclk:2 mclk:2 vclk:2 dclk:2 _:2x2 chip_flags:4 fan:2 ";
  const std::string v11 = discrete + "energy:8 _:8" + clocks + "lanes:2 speed:2 _:2 _:4x2 hbm:2x4 ";
  const std::string instinct = " hotspot:2 mem:2 vrsoc:2 watts:2 gfx:2 umc:2 ";
  const std::string link = " _:4 lanes:2 speed:2 _:2x2 _:4x2 _:8x2 recoveries:8 replays:8 _:8 ";
  const std::string naks = " naks_sent:4 naks_received:4 ";
  const std::string xgmi = " xgmi_read:8x8 xgmi_write:8x8 ";
  const std::string instances = " _:8 sclk:2x8 socclk:2x4 vclk:2x4 dclk:2x4 mclk:2 _:2 ";
  const std::string v16 = "energy:8 _:8 cycles:4 prochot:4 ppt:4 socket_thm:4 vr_thm:4 hbm_thm:4" + link + naks + xgmi;
  const std::string v17 = instinct + "_:8 " + v16 + "xgmi_up:2x8 _:2" + instances;
  const auto partitions = [](int jpeg_engines, int accumulators) {
    std::string members = " _:8x0 ";
    for (int i = 0; i < 8; ++i) {
      members += "xcc" + std::to_string(i) + ":4x8 _:2x" + std::to_string(jpeg_engines) + " video:2x4 _:8x" +
                 std::to_string(8 * accumulators) + " ";
    }
    return members + "_:4";
  };
  const std::string apu_heat = " apu_gfx:2 apu_soc:2 _:2x10 apu_busy:2 apu_video:2 ";
  const std::string apu_rest =
      " apu_power:2 _:2x11 mean_sclk:2 mean_socclk:2 mean_mclk:2 mean_fclk:2 mean_vclk:2 mean_dclk:2 sclk:2 socclk:2 "
      "mclk:2 fclk:2 vclk:2 dclk:2 _:2x10 _:4 _:2 ";
  const std::string v22 = apu_heat + "_:8" + apu_rest + "_:2x3 flags:8 ";
  const std::map<int, std::string> all = {
      {10, "_:8" + discrete + "energy:4" + clocks + "lanes:1 speed:1"},
      {11, v11},
      {12, v11 + "_:8"},
      {13, v11 + "_:8 vddsoc:2 vddgfx:2 vddmem:2 _:2 flags:8"},
      {14, instinct + "video:2x4 energy:8 _:8 _:4" + link + xgmi + instances},
      {15, instinct + "video:2x4 _:2x32 energy:8 _:8 _:4" + link + naks + xgmi + instances},
      {16, instinct + v16 + instances + partitions(32, 1)},
      {17, v17 + partitions(32, 2)},
      {18, v17 + partitions(40, 5)},
      {20, "_:8" + apu_heat + apu_rest + "_:2"},
      {21, apu_heat + "_:8" + apu_rest + "_:2x3"},
      {22, v22},
      {23, v22 + "_:2x12"},
      {24, v22 + "_:2x18"},
      {30,
       "apu_gfx:2 apu_soc:2 _:2x17 gfx:2 apu_video:2 _:2x28 _:8 apu_power:4 _:2 _:4 gfx_mw:4 _:4 cpu_mw:4 _:2x19 "
       "sclk:2 socclk:2 _:2x2 fclk:2 "
       "vclk:2 mclk:2 _:2x19 prochot:4 ppt:4x3 socket_thm:4x3 _:4"}};
  return all.at(format * 10 + content);
}

// Lays the members out as a C compiler does. Those without a value are all ones.
inline std::string table(int format, int content, const Values& values) {
  std::string bytes(4, '\0');
  std::istringstream members(members_of(format, content));
  for (std::string member; members >> member;) {
    const size_t colon = member.find(':');
    const size_t width = member[colon + 1] - '0';
    const size_t count = member.size() > colon + 2 ? std::stoul(member.substr(colon + 3)) : 1;
    const auto given = values.find(member.substr(0, colon));
    while (bytes.size() % width != 0) bytes.push_back('\xff');
    for (size_t i = 0; i < count; ++i) {
      append(bytes, given != values.end() && i < given->second.size() ? given->second[i] : UINT64_MAX, width);
    }
  }
  while (bytes.size() % 8 != 0) bytes.push_back('\xff');
  return with_header(format, content, bytes);
}

struct Attribute {
  uint64_t id;
  uint64_t type;
  std::vector<uint64_t> values;
};

inline std::string packed(const std::vector<Attribute>& attributes) {
  std::string bytes(4, '\0');
  append(bytes, attributes.size(), 4);
  for (const Attribute& attribute : attributes) {
    append(bytes, 3U << 24 | attribute.type << 20 | attribute.id << 10 | attribute.values.size(), 8);
    for (const uint64_t value : attribute.values) append(bytes, value, size_t{1} << (attribute.type / 2 % 4));
  }
  return with_header(1, 9, bytes);
}

inline std::optional<double> value_of(const SocketSensors& sensors, Quantity quantity, std::string_view name,
                                      std::string_view detail) {
  for (const Sample& sample : sensors.samples) {
    if (sample.quantity == quantity && sample.name == name && sample.detail == detail) return sample.value;
  }
  return std::nullopt;
}

inline std::string reason_of(const std::vector<SourceStatus>& statuses, std::string_view collector,
                             std::string_view gpu = "a") {
  for (const SourceStatus& status : statuses) {
    if (status.collector == collector && status.gpu == gpu) return status.reason;
  }
  return "none";
}

}  // namespace wavemeter::sensors
