#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

struct sqlite3;
struct sqlite3_stmt;

namespace wavemeter::store {

class Database;

struct Blob {
  std::string_view bytes;
};

// Values are only ever bound, never written into SQL.
class Statement {
 public:
  Statement(Database& database, const std::string& sql);

  // Adds to those given since the last run().
  template <typename... Values>
  Statement& bind(const Values&... values) {
    (bind_next(values), ...);
    return *this;
  }
  bool next_row();
  // To its end, after which it takes new values.
  void run();

  bool is_null(int column) const;
  int64_t integer(int column) const;
  double real(int column) const;
  // Of text or a blob. It lasts until the next row.
  std::string_view bytes(int column) const;

 private:
  void bind_next(int64_t value);
  void bind_next(double value);
  void bind_next(std::string_view text);
  void bind_next(Blob blob);
  void bind_next(const std::optional<int64_t>& value);

  Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  int bound_ = 0;
};

// A connection whose first failure sticks: all that follows does nothing until take_outcome().
// An error's code is ENOSPC for a full disk, EBUSY for a lock, EBADMSG for damage, and otherwise what the system said.
class Database {
 public:
  enum class Access : uint8_t { kRead, kWrite };
  Database(std::string path, Access access);

  void run(const std::string& sql);
  int64_t integer(const std::string& query);
  void refuse(int code, std::string_view why);

  bool ok() const { return !error_; }
  // After a failure, it also rolls the open transaction back.
  Result<> take_outcome();
  bool has_moved() const;

 private:
  friend class Statement;
  void check(int status);

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::optional<Error> error_;
};

}  // namespace wavemeter::store
