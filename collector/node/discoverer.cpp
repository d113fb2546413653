#include "collector/node/discoverer.h"

#include <map>
#include <mutex>
#include <utility>

#include "collector/devices/discovery.h"

namespace wavemeter::node {
namespace {

constexpr Duration kPeriod = std::chrono::seconds(2);
constexpr Duration kStopPatience = std::chrono::milliseconds(200);

}  // namespace

class Discoverer::Search {
 public:
  explicit Search(std::string sysfs) : sysfs_(std::move(sysfs)) {}

  void look() {
    devices::Discovery found = devices::discover(sysfs_);
    Inventory inventory{.status = std::move(found.status)};
    for (Device& device : found.devices) {
      device.id = ids_.try_emplace({device.gpu, device.partition}, static_cast<DeviceId>(ids_.size())).first->second;
      inventory.candidates.push_back(
          {device, counters::read_slot_limits(sysfs_, device), devices::is_virtual_function(device)});
    }
    if (last_ == inventory) return;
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
