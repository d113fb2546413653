#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "emulator/node/cgroups.h"
#include "emulator/node/file_tree.h"
#include "emulator/node/process.h"
#include "emulator/node/tenant.h"

namespace emu {

using Lock = std::unique_lock<std::mutex>;

// All that is known about a running node. Whoever uses it holds its mutex.
struct Node {
  Node(const std::filesystem::path& state_dir, const std::vector<Slotted>& slots, Scenario settings);

  // In the order of their numbers, absent ones included.
  std::vector<std::shared_ptr<Device>> devices() const;
  // Only one that is present.
  std::shared_ptr<Device> device_with(uint32_t Device::* field, uint32_t value) const;
  // Throws if there is none.
  std::shared_ptr<Device> device_numbered(size_t number) const;
  uint32_t queue_slots(const Device& device) const;
  uint32_t process_slots(const Device& device) const;
  bool oversubscribed(const Device& device) const;

  void report_violation(const std::string& message);
  void report_failure(const std::string& message);
  void start_clock();
  // Wakes the threads that wait for a tenant or the clock, and the one that starts tenants.
  void announce_change();

  Scenario scenario;
  FileTree files;
  Cgroups cgroups;
  std::string rocr;  // a prefix, or empty for the system's
  std::deque<Card> cards;
  std::map<uint64_t, std::shared_ptr<Process>> processes;  // the living
  std::vector<std::shared_ptr<Process>> gpu_users;         // the dead too
  std::deque<Tenant> tenants;
  std::mt19937_64 random;
  uint64_t last_process_id = 0;
  uint32_t topology_generation = 0;
  std::optional<Nanos> time_zero;
  std::vector<std::string> violations;
  bool failed = false;

  std::mutex mutex;
  std::condition_variable changed;
  int change_fd;  // an eventfd
};

}  // namespace emu
