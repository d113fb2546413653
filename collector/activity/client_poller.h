#pragma once

#include <map>
#include <utility>
#include <vector>

#include "collector/activity/context.h"
#include "collector/activity/fdinfo.h"

namespace wavemeter::activity {

// Finds DRM clients in procfs and polls their fdinfo: the fallback for jobs, and the source of their VRAM figures.
class ClientPoller {
 public:
  explicit ClientPoller(Context& context) : context_(context) {}

  // Looks through some more processes for clients, within a small share of a core.
  void search(TimePoint now);
  // Reads the clients that worked lately, or all.
  void poll(TimePoint now, bool all);
  void stop(TimePoint now);
  bool has_work() const;

  // For clients whose jobs the probes follow.
  void read_vram(const std::vector<StayPtr>& stays);

 private:
  using ClientKey = std::pair<DeviceId, uint64_t>;  // a descriptor can be duplicated and inherited; this cannot
  struct Client {
    int32_t pid = 0;
    int32_t fd = 0;
    std::optional<uint32_t> minor;
    Duration engine_time{};
    TimePoint read_at;
    TimePoint worked_at;
    StayPtr stay;
  };
  struct Sample {
    ClientKey key;
    Duration engine_time;
    std::optional<uint64_t> vram_bytes;
  };

  std::optional<Sample> read(const Client& client) const;
  std::vector<std::pair<Client, Sample>> clients_of(int32_t pid) const;
  void search_process(int32_t pid);
  void account(Client& client, const Sample& sample, TimePoint now);

  Context& context_;
  std::map<ClientKey, Client> clients_;
  std::vector<NumberedEntry> processes_;
  std::map<int32_t, int> young_;  // new processes, with the looks that each has left
  int32_t last_searched_ = 0;
  TimePoint next_search_;
  std::map<ProcessKey, std::vector<std::pair<Client, Sample>>> traced_;
  TimePoint traced_until_;
};

}  // namespace wavemeter::activity
