#include "collector/node/discoverer.h"

#include <map>
#include <mutex>
#include <system_error>
#include <utility>

#include "base/files.h"
#include "collector/sources/devices/discovery.h"

namespace wavemeter::node {
namespace {

constexpr Duration kPeriod = std::chrono::seconds(2);
constexpr Duration kStopPatience = std::chrono::milliseconds(200);
constexpr Duration kLongestTrust = std::chrono::seconds(30);

// Changes when a GPU or a partition comes or goes, and costs far less than discovering them.
std::vector<std::string> outline_of(const std::string& sysfs) {
  const std::string topology = sysfs + "/class/kfd/kfd/topology";
  std::vector<std::string> outline = {read_value(topology + "/generation_id").value_or("")};
  for (const std::string& folder : {topology + "/nodes", sysfs + "/class/drm"}) {
    if (const auto names = list_directory(folder)) outline.insert(outline.end(), names->begin(), names->end());
  }
  return outline;
}

// What could not be read has not gone.
SourceStatus out_of_descriptors(const Error& error) {
  return {.collector = "devices",
          .reason = "out_of_descriptors",
          .detail = "The exporter is out of file descriptors, so it can read nothing new: " +
                    std::generic_category().message(error.code),
          .remedy = "Raise its limit on open files (LimitNOFILE, ulimit -n), or find who holds connections to it."};
}

}  // namespace

class Discoverer::Search {
 public:
  Search(std::string sysfs, const std::vector<Place>& known) : sysfs_(std::move(sysfs)) {
    for (const Place& place : known) id_of(place);
  }

  void look() {
    std::vector<std::string> outline = outline_of(sysfs_);
    if (outline == outline_ && Clock::now() < trusted_until_) return;
    outline_ = std::move(outline);

    devices::Discovery found = devices::discover(sysfs_);
    Inventory inventory{.status = std::move(found.status)};
    for (Device& device : found.devices) {
      device.id = id_of({device.gpu, device.partition});
      inventory.candidates.push_back(
          {device, counters::read_slot_limits(sysfs_, device), devices::is_virtual_function(device)});
    }
    if (const auto shortage = take_descriptor_shortage()) {
      inventory = {last_ ? last_->candidates : std::vector<counters::Candidate>(), out_of_descriptors(*shortage)};
    }
    // A driver that is still loading fills in its files bit by bit, so only a repeated finding is trusted.
    const bool unchanged = last_ == inventory;
    trusted_until_ = unchanged && inventory.status.reason == "ok" ? Clock::now() + kLongestTrust : TimePoint();
    if (unchanged) return;
    last_ = inventory;
    const std::scoped_lock guard(mutex_);
    news_ = std::move(inventory);
  }

  std::optional<Inventory> take_news() {
    const std::scoped_lock guard(mutex_);
    return std::exchange(news_, std::nullopt);
  }

 private:
  DeviceId id_of(const Place& place) {
    return ids_.try_emplace(place, static_cast<DeviceId>(ids_.size())).first->second;
  }

  std::string sysfs_;
  std::map<Place, DeviceId> ids_;
  std::optional<Inventory> last_;
  std::vector<std::string> outline_;
  TimePoint trusted_until_;
  std::mutex mutex_;
  std::optional<Inventory> news_;
};

Discoverer::Discoverer(const std::string& sysfs, const std::vector<Place>& known)
    : search_(std::make_shared<Search>(sysfs, known)), worker_("discovery", [search = search_] {
        search->look();
        return kPeriod;
      }) {}

Discoverer::~Discoverer() { worker_.stop_within(kStopPatience); }

std::optional<Inventory> Discoverer::take_news() { return search_->take_news(); }

}  // namespace wavemeter::node
