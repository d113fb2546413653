#include "collector/store/sqlite.h"

#include <sqlite3.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace wavemeter::store {
namespace {

constexpr int kLockPatienceMilliseconds = 1000;

}  // namespace

Statement::Statement(Database& database, const std::string& sql)
    : database_(database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* handle = nullptr;
  if (database.ok()) database.check(sqlite3_prepare_v2(database.handle_.get(), sql.c_str(), -1, &handle, nullptr));
  handle_.reset(handle);
}

void Statement::bind_next(int64_t value) {
  if (database_.ok()) database_.check(sqlite3_bind_int64(handle_.get(), ++bound_, value));
}

void Statement::bind_next(double value) {
  if (database_.ok()) database_.check(sqlite3_bind_double(handle_.get(), ++bound_, value));
}

void Statement::bind_next(std::string_view text) {
  if (!database_.ok()) return;
  const char* const data = text.empty() ? "" : text.data();  // a null pointer would be NULL
  database_.check(sqlite3_bind_text64(handle_.get(), ++bound_, data, text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind_next(Blob blob) {
  if (!database_.ok()) return;
  const char* const data = blob.bytes.empty() ? "" : blob.bytes.data();
  database_.check(sqlite3_bind_blob64(handle_.get(), ++bound_, data, blob.bytes.size(), SQLITE_TRANSIENT));
}

void Statement::bind_next(const std::optional<int64_t>& value) {
  if (value) return bind_next(*value);
  if (database_.ok()) database_.check(sqlite3_bind_null(handle_.get(), ++bound_));
}

bool Statement::next_row() {
  if (!database_.ok()) return false;
  const int status = sqlite3_step(handle_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_.check(status);
  return status == SQLITE_ROW;
}

void Statement::run() {
  while (next_row()) {
  }
  sqlite3_reset(handle_.get());
  bound_ = 0;
}

bool Statement::is_null(int column) const { return sqlite3_column_type(handle_.get(), column) == SQLITE_NULL; }
int64_t Statement::integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }
double Statement::real(int column) const { return sqlite3_column_double(handle_.get(), column); }

std::string_view Statement::bytes(int column) const {
  const auto* const data = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

Database::Database(std::string path, Access access) : path_(std::move(path)), handle_(nullptr, sqlite3_close_v2) {
  const int mode = access == Access::kRead ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2(path_.c_str(), &handle, mode | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  check(status);
  if (!ok()) return;
  sqlite3_busy_timeout(handle, kLockPatienceMilliseconds);
  // Closing must not write to a file that turned out to be damaged or newer.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

void Database::run(const std::string& sql) {
  if (ok()) check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

int64_t Database::integer(const std::string& query) {
  Statement statement(*this, query);
  return statement.next_row() ? statement.integer(0) : 0;
}

void Database::refuse(int code, std::string_view why) {
  if (ok()) error_ = Error{fmt::format("{}: {}", path_, why), code};
}

void Database::check(int status) {
  if (status == SQLITE_OK) return;
  const int latest = errno;
  const std::string message = sqlite3_errmsg(handle_.get());
  if (status == SQLITE_FULL) return refuse(ENOSPC, message);
  if (status == SQLITE_BUSY || status == SQLITE_LOCKED) return refuse(EBUSY, message);
  // The statements are fixed, so one that is in error has not found its table.
  if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR) return refuse(EBADMSG, message);
  // SQLite keeps no errno for a commit that failed.
  const int kept = sqlite3_system_errno(handle_.get());
  const int code = status == SQLITE_IOERR || status == SQLITE_CANTOPEN ? (kept != 0 ? kept : latest) : 0;
  refuse(code, code != 0 ? fmt::format("{}: {}", message, std::generic_category().message(code)) : message);
}

Result<> Database::take_outcome() {
  if (ok()) return {};
  if (handle_ && sqlite3_get_autocommit(handle_.get()) == 0)
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  return Failure(*std::exchange(error_, std::nullopt));
}

bool Database::has_moved() const {
  int moved = 0;
  sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

}  // namespace wavemeter::store
