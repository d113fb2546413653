#pragma once

#include <string>

#include "base/fd.h"
#include "collector/model/account.h"
#include "collector/store/sqlite.h"

// The files in --path.state, and how job records lie in them.
namespace wavemeter::store {

// Raise it when an older version could no longer use the file, and have the new one convert the older formats.
inline constexpr int64_t kFormatVersion = 1;

inline std::string database_path(const std::string& directory) { return directory + "/wavemeter.db"; }
inline std::string lock_path(const std::string& directory) { return directory + "/wavemeter.lock"; }

// Bytes of the lock file. A daemon locks the first to write at all, and the second once the open accounts are its own.
enum class Claim : uint8_t { kWriter, kOpenAccounts };
Result<> take_claim(const UniqueFd& lock_file, Claim claim);
bool is_claimed(const std::string& directory, Claim claim);

// False for a file that has no tables yet. Refuses a newer format with ENOTSUP, and another program's with EBADMSG.
bool has_tables(Database& database);
void create_tables(Database& database);

// What is fixed when an account opens, and what grows. The second lies apart, so that a save writes few pages.
inline constexpr std::string_view kNameColumns =
    "kind, namespace, pod, pod_uid, container, job_id, name, job_user, job_account, job_partition, gpu, gpu_partition, "
    "gpu_fraction, board, start_ms";
inline constexpr std::string_view kAmountColumns =
    "end_ms, active_ns, estimated_ns, allocated_ns, active_uj, idle_uj, includes_cpu, peak_vram_bytes, "
    "peak_gtt_bytes, events, waiting_ns, uncertain, missed";
inline constexpr std::string_view kOpenAccounts = "open_names JOIN open_amounts USING (serial)";

// Takes the serial number, then one value for each column.
std::string insert_into(std::string_view table, std::string_view columns);

int64_t to_milliseconds(WallTime time);
WallTime from_milliseconds(int64_t milliseconds);

// Events' counts are stored as pairs of varints, with a number for each name.
class EventNames {
 public:
  explicit EventNames(Database& database);

  std::string pack(const NamedCounts& events);
  void unpack(std::string_view bytes, NamedCounts& events) const;

 private:
  Database& database_;
  std::vector<std::string> names_;
};

void bind_names(Statement& statement, const JobRecord& record);
void bind_amounts(Statement& statement, const JobRecord& record, EventNames& events);
// The row has the name columns, then the amount columns.
void read_record(const Statement& row, const EventNames& events, JobRecord& record);

}  // namespace wavemeter::store
