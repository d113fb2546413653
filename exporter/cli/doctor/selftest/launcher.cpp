#include "exporter/cli/doctor/selftest/launcher.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <thread>

#include "exporter/cli/doctor/selftest/protocol.h"

namespace wavemeter::selftest {
namespace {

using namespace std::chrono_literals;
using rocr::check;
using rocr::HostBuffer;

constexpr uint16_t kWorkgroupSize = 256;
// A wave takes about 0.1 ms, and the most waves keep an MI300X busy for about 3 s.
constexpr uint32_t kRounds = 65536;
constexpr Duration kLookPeriod = 5ms;
constexpr Duration kKernelPatience = 20s;
constexpr Duration kIndexPatience = 500ms;

struct Arguments {
  uint64_t scratch = 0;
  uint32_t rounds = kRounds;
  uint32_t padding = 0;
};

Result<uint64_t> load_kernel(hsa_agent_t gpu, std::span<const unsigned char> code_object) {
  hsa_code_object_reader_t reader{};
  hsa_executable_t executable{};
  hsa_executable_symbol_t symbol{};
  uint64_t kernel_object = 0;
  hsa_status_t status =
      ROCR(hsa_code_object_reader_create_from_memory)(code_object.data(), code_object.size(), &reader);
  const auto then = [&](auto function, auto... arguments) {
    if (status == HSA_STATUS_SUCCESS) status = function(arguments...);
  };
  then(ROCR(hsa_executable_create_alt), HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, "", &executable);
  then(ROCR(hsa_executable_load_agent_code_object), executable, gpu, reader, "", nullptr);
  then(ROCR(hsa_executable_freeze), executable, "");
  then(ROCR(hsa_executable_get_symbol_by_name), executable, "spin.kd", &gpu, &symbol);
  then(ROCR(hsa_executable_symbol_get_info), symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel_object);
  return check(status, "loading the kernel").map([&] { return kernel_object; });
}

}  // namespace

Result<Launcher> Launcher::create(hsa_agent_t gpu, std::span<const unsigned char> code_object,
                                  std::function<void(const Error&)> on_error) {
  Launcher launcher;
  auto queue = rocr::Queue::create(gpu, std::move(on_error));
  if (!queue) return Failure(queue.error());
  const auto kernel_object = load_kernel(gpu, code_object);
  if (!kernel_object) return Failure(kernel_object.error());
  // The compiler's default wave size for a target is the one that ROCr reports.
  const hsa_status_t status = ROCR(hsa_agent_get_info)(gpu, HSA_AGENT_INFO_WAVEFRONT_SIZE, &launcher.wave_size_);
  if (const auto asked = check(status, "asking for the wave size"); !asked) return Failure(asked.error());
  auto arguments = HostBuffer::allocate(gpu, HostBuffer::Use::kResults, sizeof(Arguments));
  if (!arguments) return Failure(arguments.error());
  auto scratch = HostBuffer::allocate(gpu, HostBuffer::Use::kCommands, 2 * sizeof(float) * kWorkgroupSize);
  if (!scratch) return Failure(scratch.error());

  const Arguments values{.scratch = scratch->address()};
  std::memcpy(arguments->bytes().data(), &values, sizeof values);
  launcher.kernel_object_ = *kernel_object;
  launcher.arguments_ = std::move(*arguments);
  launcher.scratch_ = std::move(*scratch);
  launcher.queue_ = std::move(*queue);
  return launcher;
}

Result<Launch> Launcher::launch(uint64_t waves) {
  const uint64_t items = std::clamp<uint64_t>(waves, 1, kMostWaves) * wave_size_;
  const hsa_kernel_dispatch_packet_t dispatch{
      .setup = 1 << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS,
      .workgroup_size_x = kWorkgroupSize,
      .workgroup_size_y = 1,
      .workgroup_size_z = 1,
      .grid_size_x = static_cast<uint32_t>((items + kWorkgroupSize - 1) / kWorkgroupSize * kWorkgroupSize),
      .grid_size_y = 1,
      .grid_size_z = 1,
      .kernel_object = kernel_object_,
      .kernarg_address = arguments_.bytes().data()};
  Launch launch{.waves = dispatch.grid_size_x / wave_size_};

  // No barrier follows the kernel: one would keep the queue looking busy, whatever the read index does.
  const TimePoint began = Clock::now();
  queue_->start(HSA_PACKET_TYPE_KERNEL_DISPATCH, std::bit_cast<rocr::Packet>(dispatch));
  const auto look = [&] {
    if (!launch.read_index_moved && queue_->looks_empty()) launch.read_index_moved = Clock::now() - began;
    return launch.read_index_moved.has_value();
  };
  do {
    if (Clock::now() - began > kKernelPatience) {
      return fail("a kernel of {} waves did not end within {} s", launch.waves, to_seconds(kKernelPatience));
    }
    look();
  } while (!queue_->wait(kLookPeriod));
  launch.length = Clock::now() - began;
  while (!look() && Clock::now() - began < launch.length + kIndexPatience) std::this_thread::sleep_for(1ms);
  return launch;
}

}  // namespace wavemeter::selftest
