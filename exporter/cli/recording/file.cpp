#include "exporter/cli/recording/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <nlohmann/json.hpp>

namespace wavemeter::recording {
namespace {

constexpr uint64_t kVersion = 1;
constexpr std::string_view kMagic = R"({"format":"wavemeter recording",)";
constexpr size_t kLongestHeader = 512;
constexpr size_t kLongestLine = size_t{8} << 20;
constexpr size_t kChunk = size_t{64} << 10;

// Always as long, so that it can be written over.
std::string header_for(uint64_t bytes) {
  return fmt::format("{}\"version\":{},\"bytes\":{:20}}}\n", kMagic, kVersion, bytes);
}

Result<std::string> read_at(const std::string& path, int fd, uint64_t offset, size_t most) {
  std::string bytes(most, '\0');
  const ssize_t got = ::pread(fd, bytes.data(), most, static_cast<off_t>(offset));
  if (got < 0) return fail_errno(path, errno);
  bytes.resize(got);
  return bytes;
}

}  // namespace

Writer::Writer(std::string path, UniqueFd file)
    : path_(std::move(path)), file_(std::move(file)), bytes_(header_for(0).size()) {}

Result<Writer> Writer::create(const std::string& path) {
  if (struct stat status{}; ::lstat(path.c_str(), &status) == 0) {
    if (!S_ISREG(status.st_mode)) return fail("{} is not a regular file", path);
    if (std::rename(path.c_str(), (path + ".old").c_str()) != 0) return fail_errno(path + ".old", errno);
  }
  UniqueFd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return fail_errno(path, errno);
  Writer writer(path, std::move(file));
  return writer.write_at(0, header_for(writer.bytes_)).map([&] { return std::move(writer); });
}

Result<> Writer::write_at(uint64_t offset, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::pwrite(file_.get(), text.data(), text.size(), static_cast<off_t>(offset));
    if (written < 0) return fail_errno(path_, errno);
    text.remove_prefix(written);
    offset += written;
  }
  return {};
}

Result<> Writer::append(std::span<const Entry> entries) {
  if (entries.empty()) return {};
  std::string lines;
  for (const Entry& entry : entries) lines += to_line(entry);
  return write_at(bytes_, lines).and_then([&] { return write_at(0, header_for(bytes_ += lines.size())); });
}

Result<Reader> Reader::open(const std::string& path) {
  UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) return fail_errno(path, errno);
  if (!S_ISREG(status.st_mode)) return fail("{} is not a regular file", path);
  const auto start = read_at(path, file.get(), 0, kLongestHeader);
  if (!start) return Failure(start.error());
  if (start->empty()) return fail("{} is empty, and so not a wavemeter recording", path);
  if (!start->starts_with(kMagic.substr(0, start->size()))) return fail("{} is not a wavemeter recording", path);
  const size_t length = start->find('\n');
  if (length == std::string::npos && start->size() < kLongestHeader) {
    return fail("{} is truncated: it ends within its first line", path);
  }

  const auto header = nlohmann::json::parse(start->substr(0, length), nullptr, /*allow_exceptions=*/false);
  const auto number = [&](const char* name) {
    return header.contains(name) && header[name].is_number_unsigned() ? header[name].get<uint64_t>() : 0;
  };
  if (number("version") > kVersion) {
    return fail("{} has format version {}, and this wavemeter reads up to {}; use a newer one", path, number("version"),
                kVersion);
  }
  const uint64_t end = number("bytes");
  if (number("version") == 0 || end <= length) return fail("{} is damaged in its first line", path);
  // Its writer may have added to it since.
  if (::fstat(file.get(), &status) != 0) return fail_errno(path, errno);
  if (std::cmp_less(status.st_size, end)) {
    return fail("{} is truncated: it has {} of its {} bytes", path, status.st_size, end);
  }
  return Reader(path, std::move(file), length + 1, end);
}

Result<> Reader::read(const std::function<Result<>(Entry&&)>& take) const {
  std::string line;
  uint64_t number = 2;
  const auto damaged = [&](std::string_view why) { return fail("{} is damaged in line {}: {}", path_, number, why); };
  const auto take_known = [&](std::optional<Entry>&& entry) { return entry ? take(std::move(*entry)) : Result<>(); };
  for (uint64_t offset = begin_; offset < end_;) {
    const auto chunk = read_at(path_, file_.get(), offset, std::min<uint64_t>(kChunk, end_ - offset));
    if (!chunk) return Failure(chunk.error());
    if (chunk->empty()) return fail("{} was truncated while it was read", path_);
    offset += chunk->size();
    std::string_view rest = *chunk;
    for (size_t length = 0; (length = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(length + 1)) {
      line += rest.substr(0, length);
      if (const Result<> taken = parse_line(line).and_then(take_known); !taken) return damaged(taken.error().message);
      line.clear();
      ++number;
    }
    line += rest;
    if (line.size() > kLongestLine) return damaged(fmt::format("it is longer than {} MiB", kLongestLine >> 20));
  }
  if (!line.empty()) return damaged("it has no end");
  return {};
}

}  // namespace wavemeter::recording
