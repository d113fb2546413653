#pragma once

#include <memory>
#include <string>

#include "emulator/node/hardware.h"

namespace emu {

// One process of a scenario's entry.
struct Tenant {
  enum class State { kPlanned, kStarted, kReady, kEnded };

  bool ended() const { return state == State::kEnded; }
  std::string pod_namespace() const { return spec.name.substr(0, spec.name.find('/')); }
  std::string pod_name() const { return spec.name.substr(spec.name.find('/') + 1); }

  uint32_t id = 0;
  TenantSpec spec;
  std::shared_ptr<Device> device;  // null if it uses no GPU
  size_t device_number = 0;
  std::shared_ptr<Work> work = std::make_shared<Work>();
  std::optional<Nanos> own_time_zero;
  bool is_child = true;  // the node starts it

  std::string pod_uid;
  std::string container_id;
  std::string cgroup;

  State state = State::kPlanned;
  int32_t pid = 0;
  int connection = -1;
  bool done = false;
  bool dismissed = false;
  bool in_cgroup = false;
  Nanos log_link_due = kNever;
};

}  // namespace emu
