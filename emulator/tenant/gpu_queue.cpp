#include "emulator/tenant/gpu_queue.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <atomic>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "emulator/tenant/blank_kernels.h"

#define ROCR(name)                                                                            \
  ([] {                                                                                       \
    static const auto kFunction = reinterpret_cast<decltype(&(name))>(function_named(#name)); \
    return kFunction;                                                                         \
  }())
#define CHECKED(name, ...) check(ROCR(name)(__VA_ARGS__), #name)

extern "C" void wavemeter_emu_doorbell();

namespace emu {
namespace {

constexpr uint32_t kExecutableFlag = 4;
constexpr uint16_t kGroupSize = 256;
constexpr uint64_t kMostWavesInRow = uint64_t{1} << 25;  // a grid counts its work-items in 32 bits

void* function_named(const char* name) {
  static const bool kLoaded = dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_GLOBAL) != nullptr;
  void* function = kLoaded ? dlsym(RTLD_DEFAULT, name) : nullptr;
  if (function == nullptr) throw std::runtime_error(dlerror());
  return function;
}

void check(hsa_status_t status, const char* what) {
  if (status != HSA_STATUS_SUCCESS) throw std::runtime_error(fmt::format("{} failed with {:#x}", what, +status));
}

template <typename T>
hsa_status_t collect(T item, void* list) {
  static_cast<std::vector<T>*>(list)->push_back(item);
  return HSA_STATUS_SUCCESS;
}

hsa_agent_t agent_of_type(hsa_device_type_t wanted) {
  std::vector<hsa_agent_t> agents;
  CHECKED(hsa_iterate_agents, collect<hsa_agent_t>, &agents);
  for (const hsa_agent_t agent : agents) {
    hsa_device_type_t type{};
    CHECKED(hsa_agent_get_info, agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type == wanted) return agent;
  }
  throw std::runtime_error("this ROCr does not know its GPU; choose a newer one with --rocr, or an older board");
}

hsa_amd_memory_pool_t global_pool(hsa_agent_t agent) {
  std::vector<hsa_amd_memory_pool_t> pools;
  CHECKED(hsa_amd_agent_iterate_memory_pools, agent, collect<hsa_amd_memory_pool_t>, &pools);
  for (const hsa_amd_memory_pool_t pool : pools) {
    hsa_amd_segment_t segment{};
    CHECKED(hsa_amd_memory_pool_get_info, pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment);
    if (segment == HSA_AMD_SEGMENT_GLOBAL) return pool;
  }
  throw std::runtime_error("ROCr offers no global memory pool");
}

}  // namespace

struct GpuQueue::HostMemory {
  KernelDescriptor nameless;
  std::array<wire::Effort, kSlots> arguments;  // by slot
};

GpuQueue::GpuQueue(const wire::TenantPlan& plan, const std::vector<wire::KernelPlan>& kernels) {
  check(ROCR(hsa_init)(), "hsa_init");
  gpu_ = agent_of_type(HSA_DEVICE_TYPE_GPU);
  const hsa_amd_memory_pool_t host = global_pool(agent_of_type(HSA_DEVICE_TYPE_CPU));
  void* memory = nullptr;
  if (ROCR(hsa_amd_memory_pool_allocate)(host, sizeof(HostMemory), kExecutableFlag, &memory) != HSA_STATUS_SUCCESS) {
    CHECKED(hsa_amd_memory_pool_allocate, host, sizeof(HostMemory), 0, &memory);
  }
  CHECKED(hsa_amd_agents_allow_access, 1, &gpu_, nullptr, memory);
  CHECKED(hsa_agent_get_info, gpu_, HSA_AGENT_INFO_WAVEFRONT_SIZE, &wave_size_);
  memory_ = static_cast<HostMemory*>(memory);
  memory_->nameless = KernelDescriptor(wave_size_);
  void* vram = nullptr;
  if (plan.vram > 0)
    check(ROCR(hsa_amd_memory_pool_allocate)(global_pool(gpu_), plan.vram, 0, &vram), "allocating VRAM");
  CHECKED(hsa_signal_create, 1, 0, nullptr, &done_);
  if (kernels.front().name[0] == '\0') {
    descriptors_ = {reinterpret_cast<uint64_t>(&memory_->nameless)};
  } else {
    load(kernels, plan.elf_machine);
  }
  // ROCr has rung its last doorbell of its own.
  ROCR(wavemeter_emu_doorbell)();
}

void GpuQueue::load(const std::vector<wire::KernelPlan>& kernels, uint32_t elf_machine) {
  std::vector<std::string> names;
  names.reserve(kernels.size());
  for (const wire::KernelPlan& kernel : kernels) names.emplace_back(kernel.name.data());
  code_object_ = blank_kernels(names, elf_machine, wave_size_);
  hsa_code_object_reader_t reader{};
  hsa_executable_t executable{};
  CHECKED(hsa_code_object_reader_create_from_memory, code_object_.data(), code_object_.size(), &reader);
  CHECKED(hsa_executable_create_alt, HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, "", &executable);
  CHECKED(hsa_executable_load_agent_code_object, executable, gpu_, reader, "", nullptr);
  CHECKED(hsa_executable_freeze, executable, "");
  for (const std::string& name : names) {
    hsa_executable_symbol_t symbol{};
    CHECKED(hsa_executable_get_symbol_by_name, executable, (name + ".kd").c_str(), &gpu_, &symbol);
    CHECKED(hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
            &descriptors_.emplace_back());
  }
}

void GpuQueue::create() {
  CHECKED(hsa_queue_create, gpu_, kSlots, HSA_QUEUE_TYPE_SINGLE, nullptr, nullptr, 0, 0, &queue_);
}

uint64_t GpuQueue::free_slots() const {
  return kSlots - (written_ - ROCR(hsa_queue_load_read_index_scacquire)(queue_));
}

uint64_t GpuQueue::add(const wire::Effort& effort, uint64_t waves, bool signals) {
  uint64_t rows = (waves + kMostWavesInRow - 1) / kMostWavesInRow;
  for (const uint64_t most = 2 * rows; waves % rows != 0 && rows < most;) ++rows;
  wire::Effort& arguments = memory_->arguments.at(written_ % kSlots) = effort;
  auto& slot = static_cast<hsa_kernel_dispatch_packet_t*>(queue_->base_address)[written_++ % kSlots];
  slot = {.header = HSA_PACKET_TYPE_INVALID,
          .setup = 2,
          .workgroup_size_x = kGroupSize,
          .workgroup_size_y = 1,
          .workgroup_size_z = 1,
          .grid_size_x = static_cast<uint32_t>(waves / rows * wave_size_),
          .grid_size_y = static_cast<uint32_t>(rows),
          .grid_size_z = 1,
          .kernel_object = descriptors_.at(effort.kernel),
          .kernarg_address = &arguments,
          .completion_signal = signals ? done_ : hsa_signal_t{}};
  std::atomic_ref(slot.header)
      .store(HSA_PACKET_TYPE_KERNEL_DISPATCH | 1 << HSA_PACKET_HEADER_BARRIER, std::memory_order_release);
  return waves / rows * rows;
}

void GpuQueue::ring() const {
  ROCR(hsa_queue_store_write_index_screlease)(queue_, written_);
  ROCR(hsa_signal_store_screlease)(queue_->doorbell_signal, static_cast<hsa_signal_value_t>(written_ - 1));
  ROCR(wavemeter_emu_doorbell)();
}

bool GpuQueue::finished() const {
  uint64_t ticks_per_second = 0;
  CHECKED(hsa_system_get_info, HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &ticks_per_second);
  return ROCR(hsa_signal_wait_scacquire)(done_, HSA_SIGNAL_CONDITION_LT, 1, ticks_per_second, HSA_WAIT_STATE_BLOCKED) <
         1;
}

void GpuQueue::close() {
  CHECKED(hsa_queue_destroy, queue_);
  queue_ = nullptr;
  CHECKED(hsa_signal_destroy, done_);
  check(ROCR(hsa_shut_down)(), "hsa_shut_down");
}

}  // namespace emu
