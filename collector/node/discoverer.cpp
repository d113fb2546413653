#include "collector/node/discoverer.h"

#include <map>
#include <mutex>
#include <utility>

#include "base/files.h"
#include "collector/devices/discovery.h"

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

}  // namespace

class Discoverer::Search {
 public:
  explicit Search(std::string sysfs) : sysfs_(std::move(sysfs)) {}

  void look() {
    std::vector<std::string> outline = outline_of(sysfs_);
    if (outline == outline_ && Clock::now() < trusted_until_) return;
    outline_ = std::move(outline);

    devices::Discovery found = devices::discover(sysfs_);
    Inventory inventory{.status = std::move(found.status)};
    for (Device& device : found.devices) {
      device.id = ids_.try_emplace({device.gpu, device.partition}, static_cast<DeviceId>(ids_.size())).first->second;
      inventory.candidates.push_back(
          {device, counters::read_slot_limits(sysfs_, device), devices::is_virtual_function(device)});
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
  std::string sysfs_;
  std::map<std::pair<std::string, std::optional<uint32_t>>, DeviceId> ids_;
  std::optional<Inventory> last_;
  std::vector<std::string> outline_;
  TimePoint trusted_until_;
  std::mutex mutex_;
  std::optional<Inventory> news_;
};

Discoverer::Discoverer(const std::string& sysfs)
    : search_(std::make_shared<Search>(sysfs)), worker_("discovery", [search = search_] {
        search->look();
        return kPeriod;
      }) {}

Discoverer::~Discoverer() { worker_.stop_within(kStopPatience); }

std::optional<Inventory> Discoverer::take_news() { return search_->take_news(); }

}  // namespace wavemeter::node
