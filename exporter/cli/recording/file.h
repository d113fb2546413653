#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/fd.h"
#include "exporter/cli/recording/entries.h"

// The first line says how many bytes are whole. So a file whose writer was killed is told from one that was cut short.
namespace wavemeter::recording {

inline constexpr const char* kDefaultPath = "wavemeter.data";

class Writer {
 public:
  // A file that is there already becomes PATH.old.
  static Result<Writer> create(const std::string& path);

  Result<> append(std::span<const Entry> entries);
  uint64_t bytes() const { return bytes_; }

 private:
  Writer(std::string path, UniqueFd file);
  Result<> write_at(uint64_t offset, std::string_view text);

  std::string path_;
  UniqueFd file_;
  uint64_t bytes_;
};

class Reader {
 public:
  static Result<Reader> open(const std::string& path);

  // Each call reads the same entries, also while the file grows. An error of `take` is put down to the file.
  Result<> read(const std::function<Result<>(Entry&&)>& take) const;

 private:
  Reader(std::string path, UniqueFd file, uint64_t begin, uint64_t end)
      : path_(std::move(path)), file_(std::move(file)), begin_(begin), end_(end) {}

  std::string path_;
  UniqueFd file_;
  uint64_t begin_;
  uint64_t end_;
};

}  // namespace wavemeter::recording
