#include "collector/store/store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <tuple>

#include "base/files.h"
#include "collector/store/carryover_format.h"
#include "collector/store/format.h"

namespace wavemeter::store {
namespace {

constexpr int64_t kMostDeletedAtOnce = 5000;
// Learned idle power wavers with every reading, and each change would cost a page.
constexpr double kIdleWattsTolerance = 0.01;

std::string proof_path(const std::string& directory) { return directory + "/stopped"; }

Result<> flush_to_disk(const std::string& path) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file && ::fsync(file.get()) == 0 ? Result<>() : fail_errno(path, errno);
}

std::string looks_of(const std::string& path) {
  struct stat file{};
  ::stat(path.c_str(), &file);
  return fmt::format("{} {} {}.{}", file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

bool have_same_names(const JobRecord& a, const JobRecord& b) { return a.labels == b.labels && a.owner == b.owner; }

bool are_alike(const Notes& a, const Notes& b) {
  return a.pauses == b.pauses && std::ranges::equal(a.idle_watts, b.idle_watts, [](const auto& one, const auto& other) {
           return one.first == other.first && std::abs(one.second - other.second) <= kIdleWattsTolerance * one.second;
         });
}

}  // namespace

// Totals may go on only if no scrape has seen higher ones, that is, if no daemon has run since they were saved. The
// proof is a file of its own, since that can be removed even where the database is full, locked or unknown to this
// version.
std::optional<int64_t> Store::take_proof_of_clean_stop() const {
  const auto stopped_ms = read_integer<int64_t>(proof_path(directory_));
  return ::unlink(proof_path(directory_).c_str()) == 0 && flush_to_disk(directory_) ? stopped_ms : std::nullopt;
}

Result<> Store::leave_proof_of_clean_stop(int64_t stopped_ms) const {
  const std::string path = proof_path(directory_);
  return replace_file(path, fmt::format("{}\n", stopped_ms))
      .and_then([&] { return flush_to_disk(path); })
      .and_then([&] { return flush_to_disk(directory_); });
}

Result<> Store::open() {
  const std::string path = database_path(directory_);
  if (database_ && !database_->has_moved()) return {};
  if (!refused_file_.empty() && refused_file_ == looks_of(path)) return Failure(refusal_);
  database_.reset();
  checked_ = false;
  saved_open_.reset();
  saved_notes_.reset();

  if (!lock_ || !path_exists(lock_path(directory_))) {
    std::error_code shows_below;
    if (std::filesystem::create_directories(directory_, shows_below)) ::chmod(directory_.c_str(), S_IRWXU);
    UniqueFd lock(::open(lock_path(directory_).c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!lock) return fail_errno(directory_, shows_below ? shows_below.value() : errno);
    if (auto claimed = take_claim(lock, Claim::kWriter); !claimed) return claimed;
    lock_ = std::move(lock);
  }
  // Tenants' names are for root alone, whatever the umask. SQLite gives its other files the same mode.
  std::ignore = UniqueFd(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  database_.emplace(path, Database::Access::kWrite);
  database_->run("PRAGMA synchronous = FULL; PRAGMA cache_size = -256; PRAGMA journal_size_limit = 4194304");
  Result<> opened = outcome();
  if (!opened) database_.reset();
  return opened;
}

Result<> Store::outcome() {
  Result<> result = database_->take_outcome();
  if (result) return result;
  saved_open_.reset();
  saved_notes_.reset();
  if (result.error().code == EBADMSG || result.error().code == ENOTSUP) {
    database_.reset();
    refusal_ = result.error();
    refused_file_ = looks_of(database_path(directory_));
  }
  return result;
}

Result<Memory> Store::recall() {
  const std::optional<int64_t> stopped_ms = take_proof_of_clean_stop();
  if (const auto opened = open(); !opened) return Failure(opened.error());
  Memory memory;
  if (Database& database = *database_; has_tables(database)) {
    for (Statement rows(database, "SELECT gpu, watts FROM idle_power"); rows.next_row();) {
      memory.notes.idle_watts.emplace(rows.bytes(0), rows.real(1));
    }
    for (Statement rows(database, "SELECT gpu, until_ms FROM pauses"); rows.next_row();) {
      memory.notes.pauses.emplace(rows.bytes(0), from_milliseconds(rows.integer(1)));
    }
    if (Statement row(database, "SELECT totals FROM carryover WHERE stopped_ms = ?"); row.bind(stopped_ms).next_row()) {
      if (auto carryover = parse_carryover(row.bytes(0))) {
        memory.carryover = std::move(*carryover);
        memory.carryover->stopped = from_milliseconds(*stopped_ms);
      } else {
        database.refuse(EBADMSG, carryover.error().message);
      }
    }
  }
  return outcome().map([&] { return std::move(memory); });
}

void Store::take_over() {
  database_->run("BEGIN IMMEDIATE");
  database_->run(fmt::format("INSERT OR IGNORE INTO records (serial, {0}, {1}) SELECT serial, {0}, {1} FROM {2}",
                             kNameColumns, kAmountColumns, kOpenAccounts));
  database_->run("DELETE FROM open_names; DELETE FROM open_amounts; DELETE FROM carryover; COMMIT");
  took_over_ = database_->ok();
}

void Store::write_accounts(const Changes& changes) {
  Database& database = *database_;
  EventNames events(database);
  if (!changes.ended.empty()) {
    Statement insert(database, insert_into("records", fmt::format("{}, {}", kNameColumns, kAmountColumns)));
    for (const JobRecord& record : changes.ended) {
      bind_names(insert.bind(static_cast<int64_t>(record.serial)), record);
      bind_amounts(insert, record, events);
      insert.run();
    }
  }

  if (!saved_open_) database.run("DELETE FROM open_names; DELETE FROM open_amounts");
  std::map<uint64_t, JobRecord> before;
  if (saved_open_) before.swap(*saved_open_);
  saved_open_.emplace();
  Statement amounts(database, insert_into("open_amounts", kAmountColumns));
  for (const JobRecord& account : changes.open) {
    const auto serial = static_cast<int64_t>(account.serial);
    if (const auto known = before.extract(account.serial); !known || !have_same_names(known.mapped(), account)) {
      Statement names(database, insert_into("open_names", kNameColumns));
      bind_names(names.bind(serial), account);
      names.run();
    }
    bind_amounts(amounts.bind(serial), account, events);
    amounts.run();
    (*saved_open_)[account.serial] = {.labels = account.labels, .owner = account.owner};
  }
  for (const auto& [serial, account] : before) {
    database.run(
        fmt::format("DELETE FROM open_names WHERE serial = {0}; DELETE FROM open_amounts WHERE serial = {0}", serial));
  }
  Statement(
      database,
      "DELETE FROM records WHERE (end_ms, serial) IN (SELECT end_ms, serial FROM records WHERE end_ms < ? LIMIT ?)")
      .bind(to_milliseconds(changes.keep_after), kMostDeletedAtOnce)
      .run();
}

void Store::write_notes(const Notes& notes) {
  if (saved_notes_ && are_alike(*saved_notes_, notes)) return;
  saved_notes_ = notes;
  database_->run("DELETE FROM idle_power; DELETE FROM pauses");
  for (const auto& [gpu, watts] : notes.idle_watts) {
    Statement(*database_, "INSERT INTO idle_power VALUES (?, ?)").bind(gpu, watts).run();
  }
  for (const auto& [gpu, until] : notes.pauses) {
    Statement(*database_, "INSERT INTO pauses VALUES (?, ?)").bind(gpu, to_milliseconds(until)).run();
  }
}

Result<> Store::save(const Changes& changes) {
  if (auto opened = open(); !opened) return opened;
  Database& database = *database_;
  if (!checked_) {
    if (!has_tables(database)) create_tables(database);
    if (Statement verdict(database, "PRAGMA quick_check(1)"); verdict.next_row() && verdict.bytes(0) != "ok") {
      database.refuse(EBADMSG, fmt::format("it is damaged: {}", verdict.bytes(0)));
    }
    checked_ = database.ok();
  }

  // Apart from the rest: if that failed with its outcome unknown, our own open accounts could be taken for theirs.
  if (!took_over_) take_over();
  if (took_over_) std::ignore = take_claim(lock_, Claim::kOpenAccounts);

  database.run("BEGIN IMMEDIATE");
  write_accounts(changes);
  if (changes.carryover) saved_notes_.reset();
  write_notes(changes.notes);
  if (!changes.carryover) {
    database.run("COMMIT");
    return outcome();
  }
  const int64_t stopped_ms = to_milliseconds(changes.carryover->stopped);
  Statement(database, "INSERT INTO carryover VALUES (?, ?)")
      .bind(stopped_ms, format_carryover(*changes.carryover))
      .run();
  database.run("COMMIT; PRAGMA wal_checkpoint(PASSIVE)");
  return outcome().and_then([&] { return leave_proof_of_clean_stop(stopped_ms); });
}

}  // namespace wavemeter::store
