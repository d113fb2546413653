#pragma once

#include <memory>
#include <string>

#include "base/worker.h"
#include "collector/store/snapshot.h"
#include "collector/store/store.h"

namespace wavemeter::store {

// Runs the store on a thread of its own, so that no disk holds up the collector. While the store fails, job records
// wait in memory. Thread-safe.
class Keeper {
 public:
  using Ticket = uint64_t;

  // Reads what the last daemon left into `memory`, on the caller's thread.
  Keeper(const std::string& directory, Memory& memory);
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper();

  Ticket save(Changes changes);
  // Until that save has succeeded or failed.
  void await(Ticket ticket, Duration patience) const;
  StoreSnapshot snapshot() const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  Worker worker_;
};

}  // namespace wavemeter::store
