#include "collector/sampler/server.h"

#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "collector/sampler/session.h"

namespace wavemeter::sampler {
namespace {

using protocol::Request;

// A thread that waits on a hung GPU is left behind after this.
constexpr Duration kStopPatience = std::chrono::seconds(1);

// Never destroyed: the process ends around it.
class DeviceThread {
 public:
  explicit DeviceThread(ProfilerLock& lock) : session_(lock) { std::thread(&DeviceThread::run, this).detach(); }

  void post(const Request& request) {
    update([&] { request_ = request; });
  }
  void ask_to_finish() {
    update([&] { finishing_ = true; });
  }
  void wait_until_finished(TimePoint deadline) {
    std::unique_lock guard(mutex_);
    changed_.wait_until(guard, deadline, [&] { return finished_; });
  }

 private:
  template <typename Change>
  void update(const Change& change) {
    {
      const std::scoped_lock guard(mutex_);
      change();
    }
    changed_.notify_all();
  }

  std::optional<Request> next_request() {
    std::unique_lock guard(mutex_);
    changed_.wait(guard, [&] { return request_ || finishing_; });
    return finishing_ ? std::nullopt : std::exchange(request_, std::nullopt);
  }

  void run() {
    ::pthread_setname_np(::pthread_self(), "device");
    while (const auto request = next_request()) session_.serve(*request);
    std::ignore = session_.close();
    update([&] { finished_ = true; });
  }

  Session session_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Request> request_;
  bool finishing_ = false;
  bool finished_ = false;
};

bool receive(Request& request) {
  ssize_t bytes = 0;
  do {
    bytes = ::recv(protocol::kSamplerSocket, &request, sizeof request, 0);
  } while (bytes < 0 && errno == EINTR);
  return bytes == sizeof request;
}

}  // namespace

void serve_requests() {
  const ProfilerIoctl ioctl;
  std::map<std::string, ProfilerLock> locks;
  std::map<DeviceId, DeviceThread> threads;
  for (Request request; receive(request);) {
    auto thread = threads.find(request.device);
    if (thread == threads.end()) {
      ProfilerLock& lock = locks.try_emplace(std::string(request.gpu.view()), ioctl).first->second;
      thread = threads.try_emplace(request.device, lock).first;
    }
    thread->second.post(request);
  }

  for (auto& [device, thread] : threads) thread.ask_to_finish();
  const TimePoint deadline = Clock::now() + kStopPatience;
  for (auto& [device, thread] : threads) thread.wait_until_finished(deadline);
  for (auto& [gpu, lock] : locks) lock.release_all();
  // ROCr's own shutdown can wait for ever on a faulted GPU, and the kernel releases more than it does.
  ::_exit(0);
}

}  // namespace wavemeter::sampler
