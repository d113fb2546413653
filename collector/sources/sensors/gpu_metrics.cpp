#include "collector/sources/sensors/gpu_metrics.h"

#include <fmt/core.h>

#include <bitset>

#include "collector/sources/sensors/gpu_metrics_layouts.h"

namespace wavemeter::sensors {
namespace {

using Fault = tl::unexpected<GpuMetricsFault>;
using Outcome = tl::expected<void, GpuMetricsFault>;

constexpr size_t kHeaderBytes = 4;

uint64_t little_endian(std::string_view bytes, size_t offset, size_t width) {
  uint64_t value = 0;
  for (size_t i = width; i-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[offset + i]);
  return value;
}

Fault too_short(size_t size, size_t needed) {
  return Fault({"short_file", fmt::format("gpu_metrics has {} bytes where {} are needed", size, needed)});
}

// No field that is used here can be negative, so a signed one that is counts as absent.
Outcome read_slot(std::string_view bytes, const Slot& slot, bool is_signed, GpuMetrics& metrics) {
  const size_t end = slot.offset + size_t{slot.width} * slot.count;
  if (end > bytes.size()) return too_short(bytes.size(), end);
  const uint64_t all_ones = ~uint64_t{0} >> (64 - 8 * slot.width);
  for (uint16_t i = 0; i < slot.count; ++i) {
    const uint64_t raw = little_endian(bytes, slot.offset + size_t{slot.width} * i, slot.width);
    if (raw == all_ones || (is_signed && raw > all_ones / 2)) continue;
    metrics.values.push_back({slot.field, static_cast<uint16_t>(slot.first_index + i), raw});
  }
  return {};
}

Outcome read_fixed(std::string_view bytes, std::span<const Slot> layout, GpuMetrics& metrics) {
  for (const Slot& slot : layout) {
    if (Outcome read = read_slot(bytes, slot, /*is_signed=*/false, metrics); !read) return read;
  }
  return {};
}

// Revision 1.9: a 32-bit count, then for each attribute a 64-bit tag and its values, with no padding.
Outcome read_packed(std::string_view bytes, GpuMetrics& metrics) {
  constexpr size_t kTagBytes = 8;
  constexpr size_t kIds = 1024;
  size_t offset = kHeaderBytes + 4;
  if (offset > bytes.size()) return too_short(bytes.size(), offset);
  std::bitset<kIds> seen;
  for (uint64_t left = little_endian(bytes, kHeaderBytes, 4); left > 0; --left) {
    if (offset + kTagBytes > bytes.size()) return too_short(bytes.size(), offset + kTagBytes);
    const uint64_t tag = little_endian(bytes, offset, kTagBytes);
    const uint32_t type = tag >> 20 & 0xF;  // u8, s8, u16, s16, u32, s32, u64, s64
    const uint32_t id = tag >> 10 & (kIds - 1);
    if (type > 7) return Fault({"malformed", fmt::format("gpu_metrics attribute {} has unknown type {}", id, type)});
    Slot slot{.offset = static_cast<uint16_t>(offset + kTagBytes),
              .width = static_cast<uint8_t>(1U << type / 2),
              .count = static_cast<uint16_t>(tag & 0x3FF)};
    offset += kTagBytes + size_t{slot.width} * slot.count;
    if (offset > bytes.size()) return too_short(bytes.size(), offset);
    const std::optional<Field> field = field_of_attribute(id);
    if (!field || seen[id]) continue;
    seen[id] = true;
    slot.field = *field;
    if (Outcome read = read_slot(bytes, slot, type % 2 == 1, metrics); !read) return read;
  }
  return {};
}

}  // namespace

std::optional<uint64_t> GpuMetrics::find(Field field) const {
  for (const Value& value : values) {
    if (value.field == field) return value.raw;
  }
  return std::nullopt;
}

tl::expected<GpuMetrics, GpuMetricsFault> parse_gpu_metrics(std::string_view bytes) {
  if (bytes.size() < kHeaderBytes) return too_short(bytes.size(), kHeaderBytes);
  GpuMetrics metrics{.format = static_cast<uint8_t>(bytes[2]), .content = static_cast<uint8_t>(bytes[3])};
  const bool packed = metrics.format == 1 && metrics.content == 9;
  const std::span<const Slot> layout = fixed_layout(metrics.format, metrics.content);
  if (!packed && layout.empty()) {
    return Fault({"unknown_revision", fmt::format("gpu_metrics has revision {}.{}", metrics.format, metrics.content)});
  }
  const size_t declared = little_endian(bytes, 0, 2);
  if (bytes.size() < declared) return too_short(bytes.size(), declared);
  bytes = bytes.substr(0, declared);
  metrics.values.reserve(128);
  if (Outcome read = packed ? read_packed(bytes, metrics) : read_fixed(bytes, layout, metrics); !read) {
    return Fault(std::move(read.error()));
  }
  return metrics;
}

}  // namespace wavemeter::sensors
