#pragma once

#include <array>
#include <cstdint>

#include "emulator/wire/clock.h"

// What the preload library, the tenants and the control command say to the node.
namespace emu::wire {

inline constexpr const char* kNodeVariable = "WAVEMETER_EMU_NODE";
inline constexpr const char* kTenantVariable = "WAVEMETER_EMU_TENANT";
inline constexpr const char* kSocketName = "node.sock";
// A real character device, so that an eBPF probe can match queue ioctls by device number.
inline constexpr const char* kKfdStandIn = "/dev/full";
inline constexpr uint32_t kDrmMajor = 226;
inline constexpr uint32_t kFirstRenderMinor = 128;
inline constexpr uint32_t kNoTenant = ~0U;
inline constexpr Nanos kGpuTick = 10;  // of the clock that stamps dispatches

// The library knows the node's special files by their modes, which ordinary files never have.
inline constexpr uint32_t kRenderNodeMode = 01666;  // the file's size is its minor number
inline constexpr uint32_t kLiveFileMode = 01444;    // the node makes up its content at each open
// Folders of the state directory.
inline constexpr const char* kSysfsFolder = "sysfs";
inline constexpr const char* kDriFolder = "dri";
inline constexpr const char* kCgroupFolder = "cgroup-of";  // a file for each pid, where real cgroups cannot be made

// A doorbell's offset for mmap is its kind, its GPU's id and its place in that GPU's page.
inline constexpr uint64_t kDoorbellKind = uint64_t{3} << 62;
inline constexpr int kDoorbellGpuShift = 46;
inline constexpr uint64_t kDoorbellBytes = 8192;

// Each KFD context of a process numbers its queues from 0. ROCr knows one context, so the id that it gets for a queue
// of a further one has this bit as well, which sysfs and probes never see.
inline constexpr uint32_t kFurtherContext = 1U << 16;

// A reply's code is 0 or an errno value, unless it is said to be an Outcome.
enum Request : int32_t {
  kHello,         // Hello -> Welcome
  kListen,        // its process id; the connection then carries Notices
  kOpenKfd,       //
  kOpenRender,    // minor
  kKfdIoctl,      // Ioctl, its argument, the array it points to -> argument, array
  kDrmIoctl,      // the same
  kRunCommands,   // Commands, dwords -> Outcome, when they end, Store...
  kRunKernels,    // queue id, Kernel... -> Outcome, Span...
  kRejectPacket,  // queue id, text
  kReadFile,      // inode -> content; EAGAIN while the read blocks
  kControl,       // words, each ended by a NUL -> text
  kTenantPlan,    // Hello -> TenantPlan, KernelPlan...; the connection then stands for that tenant
  kTenantReady,   // -> time 0, once it is known
  kTenantQueued,  //
  kTenantDone,    //
};

struct Hello {
  int32_t pid;
  uint32_t tenant;
};

struct Ioctl {
  uint32_t command;
  uint32_t render_minor;
  bool may_profile;  // the caller has CAP_PERFMON or CAP_SYS_ADMIN
};

enum Outcome : int32_t { kDone, kPending, kStopped, kQueueError, kMemoryFault };

struct Commands {
  uint32_t queue_id;
  uint32_t dwords;
  uint64_t address;
  Nanos begin;  // may lie in the past: a packet that waits behind another does not wait for a thread
};

struct Store {
  uint64_t address;
  uint32_t value;
};

using KernelName = std::array<char, 128>;  // cut short or filled with NULs

// The arguments of a tenant's dispatch. No shader runs, so they tell the emulated GPU what it takes.
struct Effort {
  Nanos duration;  // with the GPU to itself
  uint32_t kernel;
  double load;
  double overstated;  // the packet has this many times the waves that run
};

struct Kernel {
  uint64_t code;
  uint64_t arguments;
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> group;
  bool asks_for_wave32;
  bool polls;     // it spins until some memory changes, a little while for each time that it is sent
  bool goes_on;   // it has been sent before
  Effort effort;  // all zero for a real kernel, whose time follows from its waves
  KernelName name;
};

struct Span {
  Nanos begin;
  Nanos end;
};

// The GPU was reset.
struct Notice {
  uint32_t gpu_id;
};

inline constexpr uint64_t kEndless = ~uint64_t{0};

struct Timetable {
  Nanos queue = 0;
  Nanos start = 0;
  uint64_t count = kEndless;
  Nanos busy = kSecond;
  Nanos idle = 0;
};

// Steps that scale a tenant's work in turn.
struct Load {
  std::array<double, 32> steps{1};
  uint32_t count = 1;
  Nanos each = kSecond;

  double at(Nanos time) const { return steps.at(time / each % count); }
};

struct KernelPlan {
  KernelName name{};
  Nanos packet = 0;
  double waves_per_second = 0;
};

struct TenantPlan {
  Timetable times;
  Load load;
  double overstated = 1;
  uint32_t elf_machine = 0;  // of its GPU's code objects
  uint64_t vram = uint64_t{256} << 20;
  bool uses_gpu = true;
  bool queue_before_command = false;
  bool burn_cpu = false;
  bool exit = false;
  std::array<char, 16> comm{};
};

struct Welcome {
  uint64_t process_id;
  bool read_index_at_launch;
};

}  // namespace emu::wire
