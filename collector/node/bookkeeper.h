#pragma once

#include <optional>

#include "collector/accounting/accounting.h"
#include "collector/node/discoverer.h"
#include "collector/store/keeper.h"

namespace wavemeter::node {

// Gives accounting its clock and its memory: restores it from the store, and saves it there.
class Bookkeeper {
 public:
  Bookkeeper(const config::Settings& settings, bool keeps_store);

  accounting::Accounting& accounting() { return accounting_; }
  // Those that the last daemon knew, whose ids go on.
  const std::vector<Discoverer::Place>& known_devices() const { return known_devices_; }
  void reconfigure(const config::Settings& settings);

  // Until when, by GPU. An empty one is the whole node.
  std::map<std::string, TimePoint> pauses() const;
  void note_pause(const std::string& gpu, TimePoint until);
  void note_resume(const std::string& gpu);

  // Call it once a second, just after the windows of that second have been settled.
  void keep_house(TimePoint now);
  // Returns what await() takes, which any thread may call.
  store::Keeper::Ticket save(TimePoint now);
  void await(store::Keeper::Ticket ticket, Duration patience) const;
  // Ends every account, and waits for the last save.
  void stop();

  std::optional<store::StoreSnapshot> store() const;

 private:
  store::Changes changes();

  accounting::Accounting accounting_;
  std::optional<store::Keeper> keeper_;
  std::vector<Discoverer::Place> known_devices_;
  std::map<std::string, WallTime> pauses_;
  Duration retain_;
  TimePoint next_save_;
};

}  // namespace wavemeter::node
