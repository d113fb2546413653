#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "emulator/gpu/address_space.h"
#include "emulator/node/hardware.h"
#include "emulator/node/tenant.h"
#include "emulator/wire/connection.h"

namespace emu {

// Where memory lies. SVM ranges are no allocations, and are known only as context-save areas.
enum MemoryKind { kVram, kGtt, kUserptr, kSvm, kMemoryKinds };

struct Gauge {
  void add(int64_t change) {
    value += change;
    peak = std::max(peak, value);
  }
  int64_t value = 0;
  int64_t peak = 0;
};

struct Queue {
  std::shared_ptr<Device> device;
  std::shared_ptr<Work> work;
  size_t serial = 0;  // among all that the process has had
  MemoryKind save_kind = kSvm;
  int64_t save_bytes = 0;
  bool stopped = false;
};

// A process's tie to one GPU, from ACQUIRE_VM to its exit.
struct Binding {
  std::shared_ptr<Device> device;
  uint64_t scratch_base = 0;
  uint64_t vram = 0;
  uint32_t queues = 0;
};

struct Launches {
  uint64_t dispatches = 0;
  uint64_t waves = 0;
};

// A program that the preload library is in.
struct Process {
  bool has_further_context() const { return tenant != nullptr && tenant->spec.further_context; }

  uint64_t id = 0;
  int32_t pid = 0;
  std::string comm;
  int connection = -1;
  wire::Connection notices;
  Tenant* tenant = nullptr;
  bool alive = true;
  bool opened_gpu = false;
  bool opened_kfd = false;

  AddressSpace memory;
  std::map<uint32_t, Binding> bindings;  // by gpu_id
  std::map<uint32_t, Queue> queues;
  std::vector<uint32_t> queue_priorities;
  uint32_t contexts = 0;

  std::array<Gauge, kMemoryKinds> allocated;
  std::array<Gauge, kMemoryKinds> context_save;
  Gauge scratch;
  uint64_t dispatches = 0;
  uint64_t waves = 0;
  Nanos busy = 0;                           // of all the kernels that it has launched
  std::map<std::string, Launches> kernels;  // by name
};

}  // namespace emu
