#include "collector/store/format.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/text.h"
#include "collector/model/labels.h"

namespace wavemeter::store {
namespace {

constexpr int64_t kApplicationId = 0x574D5452;  // WMTR

constexpr std::string_view kNames =
    "kind TEXT, namespace TEXT, pod TEXT, pod_uid TEXT, container TEXT, job_id TEXT, name TEXT, job_user TEXT, "
    "job_account TEXT, job_partition TEXT, gpu TEXT, gpu_partition INTEGER, gpu_fraction REAL, board TEXT, "
    "start_ms INTEGER";
constexpr std::string_view kAmounts =
    "end_ms INTEGER, active_ns INTEGER, estimated_ns INTEGER, allocated_ns INTEGER, active_uj INTEGER, "
    "idle_uj INTEGER, includes_cpu INTEGER, peak_vram_bytes INTEGER, peak_gtt_bytes INTEGER, events BLOB, "
    "waiting_ns INTEGER, uncertain BLOB, missed BLOB";

// Records lie in the order of their ends, so that a month is one run of pages. Their key also keeps a save that is
// repeated, after a failure whose outcome is unknown, from writing one twice.
constexpr std::string_view kSchema = R"(
  CREATE TABLE records (serial INTEGER, {names}, {amounts}, PRIMARY KEY (end_ms, serial)) WITHOUT ROWID;
  CREATE INDEX records_by_job ON records (job_id) WHERE job_id != '';
  CREATE TABLE open_names (serial INTEGER PRIMARY KEY, {names});
  CREATE TABLE open_amounts (serial INTEGER PRIMARY KEY, {amounts});
  CREATE TABLE event_names (number INTEGER PRIMARY KEY, name TEXT);
  CREATE TABLE idle_power (gpu TEXT, watts REAL);
  CREATE TABLE pauses (gpu TEXT, until_ms INTEGER);
  CREATE TABLE carryover (stopped_ms INTEGER, totals TEXT);
  PRAGMA application_id = {application};
  PRAGMA user_version = {version};
)";

struct flock byte_of(Claim claim) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(claim), .l_len = 1};
}

void put_varint(uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

std::optional<uint64_t> take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

// A board is stored as its target, and then these, with commas between.
constexpr std::array kBoardNumbers = {&Board::compute_units, &Board::simds,       &Board::xccs,
                                      &Board::clock_mhz,     &Board::memory_bits, &Board::memory_clock_mhz,
                                      &Board::partitions};

std::string text_of(const Board& board) {
  std::string text = board.target;
  for (const auto number : kBoardNumbers) text += fmt::format(",{}", board.*number);
  return text;
}

Board board_in(std::string_view text) {
  const std::vector<std::string_view> fields = split(text, ',');
  if (fields.size() != kBoardNumbers.size() + 1) return {};
  Board board{std::string(fields[0])};
  for (size_t at = 0; at < kBoardNumbers.size(); ++at) {
    board.*kBoardNumbers[at] = parse_integer<uint32_t>(fields[at + 1]).value_or(0);
  }
  return board;
}

template <typename T>
std::optional<int64_t> as_stored(const std::optional<T>& value) {
  return value ? std::optional(static_cast<int64_t>(*value)) : std::nullopt;
}

}  // namespace

Result<> take_claim(const UniqueFd& lock_file, Claim claim) {
  const struct flock lock = byte_of(claim);
  if (::fcntl(lock_file.get(), F_OFD_SETLK, &lock) == 0) return {};
  if (errno != EAGAIN && errno != EACCES) return fail_errno("cannot lock the store", errno);
  return Failure(Error{"another daemon is using this --path.state", EBUSY});
}

bool is_claimed(const std::string& directory, Claim claim) {
  const UniqueFd file(::open(lock_path(directory).c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return errno != ENOENT;
  struct flock lock = byte_of(claim);
  return ::fcntl(file.get(), F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

bool has_tables(Database& database) {
  if (database.integer("SELECT count(*) FROM sqlite_schema") == 0) return false;
  const int64_t version = database.integer("PRAGMA user_version");
  if (database.integer("PRAGMA application_id") != kApplicationId || version < 1) {
    database.refuse(EBADMSG, "it is not wavemeter's");
  } else if (version > kFormatVersion) {
    database.refuse(ENOTSUP, fmt::format("its format is {}, and this version knows only {}", version, kFormatVersion));
  }
  return database.ok();
}

void create_tables(Database& database) {
  // A save rewrites whole pages, so they are small.
  database.run("PRAGMA page_size = 2048; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE");
  database.run(fmt::format(kSchema, fmt::arg("names", kNames), fmt::arg("amounts", kAmounts),
                           fmt::arg("application", kApplicationId), fmt::arg("version", kFormatVersion)));
  // So that the file itself says what it is, whatever becomes of the log beside it.
  database.run("COMMIT; PRAGMA wal_checkpoint(PASSIVE)");
}

std::string insert_into(std::string_view table, std::string_view columns) {
  std::string values = "?, ?";
  for (const char c : columns) values += c == ',' ? ", ?" : "";
  return fmt::format("INSERT OR REPLACE INTO {} (serial, {}) VALUES ({})", table, columns, values);
}

int64_t to_milliseconds(WallTime time) {
  return std::chrono::ceil<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

WallTime from_milliseconds(int64_t milliseconds) {
  constexpr int64_t kLatest = Duration::max() / std::chrono::milliseconds(1);
  return WallTime(std::chrono::milliseconds(std::clamp<int64_t>(milliseconds, 0, kLatest)));
}

EventNames::EventNames(Database& database) : database_(database) {
  for (Statement rows(database, "SELECT name FROM event_names ORDER BY number"); rows.next_row();) {
    names_.emplace_back(rows.bytes(0));
  }
}

std::string EventNames::pack(const NamedCounts& events) {
  std::string bytes;
  for (const auto& [name, count] : events) {
    const int64_t number = std::ranges::find(names_, name) - names_.begin();
    if (number == std::ssize(names_)) {
      Statement(database_, "INSERT INTO event_names VALUES (?, ?)").bind(number, name).run();
      names_.push_back(name);
    }
    put_varint(number, bytes);
    put_varint(count, bytes);
  }
  return bytes;
}

void EventNames::unpack(std::string_view bytes, NamedCounts& events) const {
  events.clear();
  while (!bytes.empty()) {
    const std::optional<uint64_t> number = take_varint(bytes);
    const std::optional<uint64_t> count = take_varint(bytes);
    if (!number || !count || *number >= names_.size())
      return database_.refuse(EBADMSG, "a record's counts are garbled");
    events.emplace_back(names_[*number], *count);
  }
}

void bind_names(Statement& statement, const JobRecord& record) {
  const WorkloadLabels& labels = record.labels;
  // Rounded down, as the end is up, so that it stays within its day.
  const auto start = std::chrono::floor<std::chrono::milliseconds>(record.start);
  statement.bind(name_of(labels.kind), labels.pod_namespace, labels.pod, labels.pod_uid, labels.container,
                 labels.job_id, labels.name, record.owner.user, record.owner.account, record.owner.partition,
                 record.gpu, as_stored(record.partition), record.gpu_fraction, text_of(record.board),
                 to_milliseconds(start));
}

void bind_amounts(Statement& statement, const JobRecord& record, EventNames& events) {
  const auto share = [&](Microjoules Energy::* part) {
    return record.energy ? std::optional(static_cast<int64_t>((*record.energy).*part)) : std::nullopt;
  };
  statement.bind(to_milliseconds(record.end), record.active.count(), record.estimated.count(), record.allocated.count(),
                 share(&Energy::active), share(&Energy::idle),
                 static_cast<int64_t>(record.energy && record.energy->includes_cpu), as_stored(record.peak_vram_bytes),
                 as_stored(record.peak_gtt_bytes), Blob{events.pack(record.events)}, record.waiting.count(),
                 Blob{events.pack(record.uncertain)}, Blob{events.pack(record.missed)});
}

void read_record(const Statement& row, const EventNames& events, JobRecord& record) {
  int column = 0;
  const auto number = [&] {
    const int at = column++;
    return row.is_null(at) ? std::nullopt : std::optional(static_cast<uint64_t>(row.integer(at)));
  };
  WorkloadLabels& labels = record.labels;
  labels.kind = kind_named(row.bytes(column++));
  for (std::string* text :
       {&labels.pod_namespace, &labels.pod, &labels.pod_uid, &labels.container, &labels.job_id, &labels.name,
        &record.owner.user, &record.owner.account, &record.owner.partition, &record.gpu}) {
    *text = row.bytes(column++);
  }
  record.partition = number();
  record.gpu_fraction = row.real(column++);
  record.board = board_in(row.bytes(column++));
  for (WallTime* time : {&record.start, &record.end}) *time = from_milliseconds(row.integer(column++));
  for (Duration* time : {&record.active, &record.estimated, &record.allocated}) *time = Duration(row.integer(column++));
  const std::optional<uint64_t> active = number();
  const std::optional<uint64_t> idle = number();
  const bool includes_cpu = number() == 1U;
  record.energy = active && idle ? std::optional(Energy{*active, *idle, includes_cpu}) : std::nullopt;
  record.peak_vram_bytes = number();
  record.peak_gtt_bytes = number();
  events.unpack(row.bytes(column++), record.events);
  record.waiting = Duration(row.integer(column++));
  events.unpack(row.bytes(column++), record.uncertain);
  events.unpack(row.bytes(column), record.missed);
}

}  // namespace wavemeter::store
