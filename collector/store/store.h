#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.h"
#include "collector/accounting/snapshot.h"
#include "collector/store/sqlite.h"

namespace wavemeter::store {

// What goes on after any restart.
struct Notes {
  std::map<std::string, double> idle_watts;  // by GPU
  std::map<std::string, WallTime> pauses;    // until when, by GPU; an empty one is the whole node
};

struct Memory {
  Notes notes;
  std::optional<accounting::Carryover> carryover;  // only after a clean stop, and only once
};

struct Changes {
  std::vector<JobRecord> ended;
  std::vector<JobRecord> open;  // all of them. If the daemon dies, these become records
  Notes notes;
  WallTime keep_after;                             // older records are deleted
  std::optional<accounting::Carryover> carryover;  // with the last save
};

// The daemon's side of the file in --path.state. Its calls wait for the disk, and it can be used again after any error.
// An error's code is that of Database, or ENOTSUP for a newer format. A damaged or newer file is never written.
class Store {
 public:
  explicit Store(std::string directory) : directory_(std::move(directory)) {}

  // Call it once, first. It writes nothing into the file.
  Result<Memory> recall();
  // All of it or none, and on the disk when this returns.
  Result<> save(const Changes& changes);

 private:
  std::optional<int64_t> take_proof_of_clean_stop() const;
  Result<> leave_proof_of_clean_stop(int64_t stopped_ms) const;
  Result<> open();
  void take_over();
  void write_accounts(const Changes& changes);
  void write_notes(const Notes& notes);
  Result<> outcome();

  std::string directory_;
  UniqueFd lock_;
  std::optional<Database> database_;
  bool checked_ = false;      // of `database_`: it is sound, and has its tables
  bool took_over_ = false;    // the open accounts of the last daemon have become records
  std::string refused_file_;  // what the file looked like when `refusal_` was found
  Error refusal_;
  // What the file holds, where that is known.
  std::optional<std::map<uint64_t, JobRecord>> saved_open_;
  std::optional<Notes> saved_notes_;
};

}  // namespace wavemeter::store
