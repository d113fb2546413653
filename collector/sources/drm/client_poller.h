#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "collector/sources/drm/fdinfo.h"
#include "collector/sources/presence/context.h"

namespace wavemeter::activity {

// Finds DRM clients in procfs and polls their fdinfo: the source of their memory, and the fallback for jobs.
class ClientPoller {
 public:
  explicit ClientPoller(Context& context) : context_(context) {}

  // Looks through some more processes for clients, within a small share of a core.
  void search(TimePoint now);
  // Reads the clients that worked lately, or all.
  void poll(TimePoint now, bool all);
  // While the probes follow jobs, only memory is taken from fdinfo.
  void take_work(bool take, TimePoint now);
  bool has_work() const;

  // Searches the processes that the probes have newly seen at work, without waiting for their turn.
  void search_owners(const std::vector<StayPtr>& stays);
  // Reports each process's memory as last read, whether or not it works.
  void report_memory(TimePoint now);
  // As last reported.
  Memory memory_of(const Tenant& tenant, DeviceId device) const;

 private:
  using ClientKey = std::pair<DeviceId, uint64_t>;  // a descriptor can be duplicated and inherited; this cannot
  using Holder = std::pair<int32_t, DeviceId>;
  struct Client {
    int32_t pid = 0;
    int32_t fd = 0;
    std::optional<uint32_t> minor;
    Duration shader_time{};
    Duration side_time{};
    TimePoint read_at;
    TimePoint worked_at;
    Memory memory;
    StayPtr stay;
  };
  struct Sample {
    ClientKey key;
    EngineUse shaders;
    EngineUse side;
    Memory memory;
  };

  std::optional<Sample> read(const Client& client) const;
  std::vector<std::pair<Client, Sample>> clients_of(int32_t pid) const;
  bool may_have_new_processes();
  void search_process(int32_t pid);
  bool is_seat_manager(int32_t pid) const;
  void account(Client& client, const Sample& sample, TimePoint now);

  Context& context_;
  std::map<ClientKey, Client> clients_;
  std::vector<NumberedEntry> processes_;
  std::map<int32_t, int> young_;  // new processes, with the looks that each has left
  int32_t last_searched_ = 0;
  TimePoint next_search_;
  bool takes_work_ = false;
  std::string tasks_;  // as loadavg told of them at the last listing
  int skipped_listings_ = 0;
  std::set<ProcessKey> searched_owners_;
  std::map<Holder, Memory> held_;
  std::map<Holder, StayPtr> memory_;
};

}  // namespace wavemeter::activity
