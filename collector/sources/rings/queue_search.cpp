#include "collector/sources/rings/queue_search.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <bit>

#include "collector/sources/rings/mappings.h"
#include "collector/sources/rings/packet.h"

namespace wavemeter::activity {
namespace {

// A queue has a page of its own, but neighbouring mappings can merge.
constexpr uint64_t kLargestMapping = uint64_t{4} << 20;
// The driver answers for these, and cannot be asked which pages exist.
constexpr uint64_t kLargestDeviceMapping = uint64_t{64} << 10;
constexpr uint64_t kMostPages = 16384;
constexpr size_t kMostMappings = 16384;
constexpr size_t kMostCandidates = 1024;
constexpr uint64_t kPresentBit = uint64_t{1} << 63;
// The offset at which /dev/kfd maps a GPU's doorbells holds that GPU's id.
constexpr int kGpuIdShift = 46;
constexpr uint64_t kGpuIdMask = 0xFFFF;

// The start of amd_queue_t, the same from ROCr 5.2 to 7.2.
struct QueueHead {
  uint32_t type;
  uint32_t features;
  uint64_t ring;
  uint64_t doorbell_signal;
  uint32_t slots;
  std::array<uint32_t, 7> before_write_index;
  uint64_t write_index;
  std::array<uint64_t, 8> before_read_index;
  uint64_t read_index;
  uint32_t read_index_offset;

  bool is_plausible() const {
    return type < 3 && features == 1 && ring != 0 && ring % sizeof(Packet) == 0 && std::has_single_bit(slots) &&
           read_index_offset == offsetof(QueueHead, read_index);
  }
};
static_assert(offsetof(QueueHead, write_index) == 56 && offsetof(QueueHead, read_index) == 128);

struct Candidate {
  QueuePlace place;
  uint64_t ring_bytes;
  uint32_t gpu_id;  // 0 where its doorbell does not tell
};

uint32_t gpu_id_of(const QueueHead& queue, TenantMemory& memory, std::span<const Mapping> mappings) {
  const auto kind_and_doorbell = memory.get<std::array<int64_t, 2>>(queue.doorbell_signal);
  if (!kind_and_doorbell || (*kind_and_doorbell)[0] >= 0) return 0;
  const auto doorbell = static_cast<uint64_t>((*kind_and_doorbell)[1]);
  const auto mapping = std::ranges::upper_bound(mappings, doorbell, {}, &Mapping::end);
  if (mapping == mappings.end() || mapping->begin > doorbell) return 0;
  return static_cast<uint32_t>(mapping->offset >> kGpuIdShift & kGpuIdMask);
}

std::vector<uint64_t> pages_to_read(const Mapping& mapping, const UniqueFd& pagemap) {
  std::vector<uint64_t> entries(mapping.size() / kPageBytes, mapping.is_of_a_gpu() ? kPresentBit : 0);
  const auto offset = static_cast<off_t>(mapping.begin / kPageBytes * sizeof(uint64_t));
  if (!mapping.is_of_a_gpu() && ::pread(pagemap.get(), entries.data(), std::span(entries).size_bytes(), offset) < 0)
    return {};
  std::vector<uint64_t> pages;
  for (size_t page = 0; page < entries.size(); ++page) {
    if ((entries[page] & kPresentBit) != 0) pages.push_back(mapping.begin + page * kPageBytes);
  }
  return pages;
}

// Places a group of like queues only if just as many were found. Returns whether all have a place.
bool match(std::span<SoughtQueue> sought, std::span<const Candidate> candidates, bool by_doorbell) {
  for (const SoughtQueue& model : sought) {
    if (model.place) continue;
    const auto is_like = [&](const auto& other) {
      return other.ring_bytes == model.ring_bytes && other.gpu_id == model.gpu_id;
    };
    const auto fits = [&](const Candidate& candidate) {
      return by_doorbell ? is_like(candidate) : candidate.ring_bytes == model.ring_bytes;
    };
    if (std::ranges::count_if(sought, is_like) != std::ranges::count_if(candidates, fits)) continue;
    auto candidate = candidates.begin();
    for (SoughtQueue& queue : sought) {
      if (!is_like(queue)) continue;
      candidate = std::find_if(candidate, candidates.end(), fits);
      queue.place = (candidate++)->place;
    }
  }
  return std::ranges::all_of(sought, [](const SoughtQueue& queue) { return queue.place.has_value(); });
}

}  // namespace

void search_queues(TenantMemory& memory, std::span<SoughtQueue> sought, std::span<const uint64_t> known) {
  if (sought.empty() || sought.size() > kMostCandidates || memory.check() != TenantMemory::State::kOpen) return;
  std::vector<Mapping> all = mappings_of(memory);
  std::erase_if(all, [](const Mapping& mapping) { return !mapping.is_writable; });
  const UniqueFd pagemap(::open((memory.directory() + "/pagemap").c_str(), O_RDONLY | O_CLOEXEC));
  std::vector<Mapping> small;
  std::ranges::copy_if(all, std::back_inserter(small), [](const Mapping& mapping) {
    return mapping.is_of_a_gpu() ? mapping.size() <= kLargestDeviceMapping
                                 : mapping.is_anonymous() && mapping.size() <= kLargestMapping;
  });
  std::ranges::stable_sort(small, {}, &Mapping::size);
  small.resize(std::min(small.size(), kMostMappings));

  std::vector<Candidate> candidates;
  uint64_t pages = 0;
  for (const Mapping& mapping : small) {
    const size_t before = candidates.size();
    for (const uint64_t page : pages_to_read(mapping, pagemap)) {
      ++pages;
      const auto head = memory.get<QueueHead>(page);
      const uint64_t write_index = page + offsetof(QueueHead, write_index);
      if (!head || !head->is_plausible() || std::ranges::count(known, write_index) > 0) continue;
      candidates.push_back({{write_index, page + offsetof(QueueHead, read_index), head->ring},
                            uint64_t{head->slots} * sizeof(Packet),
                            gpu_id_of(*head, memory, all)});
    }
    if (candidates.size() > kMostCandidates) return;
    const bool may_be_all = candidates.size() > before && candidates.size() >= sought.size();
    if (may_be_all && match(sought, candidates, /*by_doorbell=*/true)) return;
    if (pages > kMostPages) break;
  }
  if (match(sought, candidates, /*by_doorbell=*/true)) return;
  const auto on_first_gpu = [&](const SoughtQueue& queue) { return queue.gpu_id == sought.front().gpu_id; };
  if (std::ranges::all_of(sought, on_first_gpu)) match(sought, candidates, /*by_doorbell=*/false);
}

}  // namespace wavemeter::activity
