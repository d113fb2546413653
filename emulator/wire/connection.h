#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace emu::wire {

template <typename T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// Takes a T off the front. What is missing reads as zero, as the kernel extends a short ioctl argument.
template <typename T>
T take(std::string_view& bytes) {
  T value{};
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

template <typename T>
T value_of(std::string_view bytes) {
  return take<T>(bytes);
}

template <typename T>
std::vector<T> array_of(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

struct Message {
  int32_t code = 0;
  std::string body;
};

template <typename... Parts>
Message message(int32_t code, const Parts&... parts) {
  Message result{.code = code};
  (result.body.append(bytes_of(parts)), ...);
  return result;
}

// One end of a stream socket in a node's state directory. Not thread-safe.
class Connection {
 public:
  Connection() = default;
  explicit Connection(int fd) : fd_(fd) {}
  Connection(Connection&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Connection& operator=(Connection&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Connection();

  // Both give a closed connection on failure, with errno set.
  static Connection dial(const std::string& state_dir);
  static Connection listen(const std::string& state_dir);

  bool send(const Message& message) const;
  std::optional<Message> receive() const;
  // The reply's code is ENODEV when the node is gone.
  Message call(const Message& request) const;

  int fd() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

}  // namespace emu::wire
