#pragma once

#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "emulator/gpu/counters.h"
#include "emulator/scenario/scenario.h"

// The boards in a node's slots, and the GPUs that each shows to KFD.
namespace emu {

enum class Fault { kHang, kQueueError, kMemory, kRenderEperm, kRenderEacces, kProfiler };

inline constexpr uint64_t kGttBytes = uint64_t{32} << 30;

struct Card;

// A whole GPU, or one partition.
struct Device {
  Device(Card& owner, std::optional<uint32_t> partition_index);

  const Board& board() const;
  uint32_t compute_units() const { return xccs * board().cus_per_xcc(); }
  // Of the pool that serves KFD's requests for VRAM: on an APU, GTT.
  uint64_t vram_bytes() const;
  uint32_t card_minor() const;
  bool has(Fault fault) const { return faults.contains(fault); }
  // Of work that states no rates and no power.
  Profile usual_profile() const;

  Card& card;
  std::optional<uint32_t> partition;
  uint32_t xccs;
  uint32_t gpu_id;
  uint32_t render_minor;
  Engine engine;
  Counters counters;
  std::set<Fault> faults;
  uint64_t sleeps_at_last_packet = 0;
  bool foreign_counters = false;  // another profiler's START came last
  uint64_t vram_used = 0;
  uint32_t queues = 0;
  uint32_t processes = 0;  // with a queue
  bool ever_oversubscribed = false;
};

struct Slotted {
  const Board* board;
  bool partitioned;
};
// From "rx9070xt,mi300x:8". Throws.
std::vector<Slotted> parse_boards(std::string_view list);

// A profiler lock's holder that is no process of this node.
inline constexpr uint64_t kOutsider = ~uint64_t{0};

// Faults of a whole board that show in its sensors.
enum class Ailment { kEcc, kBadPages, kNarrowPcie, kXgmiDown, kThrottle, kSlow };

struct Card {
  Card(const Board& model, uint32_t slot, uint32_t render_minor, const Scenario& scenario);

  void partition(bool each_xcc);
  void set_ailment(Ailment ailment, bool active);
  bool partitioned() const { return devices.front()->partition.has_value(); }
  uint32_t bus() const { return 3 + 4 * index; }
  std::string address() const;
  uint64_t unique_id() const { return 0xE3D1'0000'5EED'0000 + index; }
  // Those kept for partitions included.
  uint32_t minors() const;

  // These bring the work up to the present.
  void catch_up();
  double active_joules();
  double joules();
  struct Load {
    double watts;
    double busy;  // 0 to 1
  };
  Load mean_over(Nanos span);

  bool has(Ailment ailment) const { return ailments.contains(ailment); }
  Nanos time_throttled() const;
  uint32_t pcie_lanes() const { return has(Ailment::kNarrowPcie) ? 4 : 16; }
  // Whether counter packets would reset it.
  bool has_faulty_firmware() const;
  bool suspended() const;
  // As any use of the hardware does, this wakes it and restarts its autosuspend timer.
  void touch();

  const Board& board;
  uint32_t index;
  uint32_t first_minor;
  MetricsRevision metrics;
  double idle_watts;
  double power_noise;
  uint32_t cp_firmware;
  std::optional<uint32_t> firmware_busy_percent;
  std::optional<Nanos> suspend_delay;
  std::vector<std::shared_ptr<Device>> devices;
  Nanos born = now();
  Nanos touched = born;
  std::mt19937 random;
  double joules_of_old_partitions = 0;
  double joules_at_reset = 0;
  bool present = true;
  bool sensors_block = false;
  std::map<Ailment, Nanos> ailments;  // since when
  Nanos throttled_earlier = 0;
  uint32_t bindings = 0;
  uint64_t gtt_used = 0;
  uint32_t resets = 0;
  uint64_t wakeups = 0;
  uint64_t sensor_reads = 0;
  std::optional<uint64_t> profiler;          // a process id
  std::set<uint64_t> perfmon_clock_holders;  // those that have it on without the lock
  struct {
    uint64_t taken = 0, released = 0, abandoned = 0;
  } profiler_locks;
  struct Context {
    uint64_t process;
    uint32_t id;
    bool operator==(const Context&) const = default;
  };
  std::optional<Context> power_state_owner;
  std::string level_before_owner;
};

}  // namespace emu
