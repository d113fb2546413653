#include "emulator/preload/command_processor.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "emulator/preload/events.h"
#include "emulator/preload/link.h"
#include "emulator/preload/per_process.h"

namespace emu::preload {
namespace {

// A doorbell is a plain store. One that no wait or sleep follows is found by polling, which is quick where a kernel
// may be timed and cheap elsewhere.
constexpr Nanos kQuickPoll = kMillisecond;
constexpr Nanos kSlowPoll = 20 * kMillisecond;
constexpr Nanos kNewQueue = 500 * kMillisecond;

}  // namespace

void CommandProcessor::start() {
  const auto paused = pause();
  if (wake_fd_ >= 0) return;
  wake_fd_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  notices_ = wire::Connection::dial(state_dir());
  notices_.call(wire::message(wire::kListen, welcome().process_id));

  // The program's signals are not for this thread.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread thread([this] { run(); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_setname_np(thread.native_handle(), "emu-cp");
  thread.detach();
}

void CommandProcessor::wake() const {
  const uint64_t one = 1;
  if (const int fd = wake_fd_; fd >= 0) syscall(SYS_write, fd, &one, sizeof one);
}

void* CommandProcessor::doorbells(uint64_t offset) {
  void*& page = doorbells_[offset & ~(wire::kDoorbellBytes - 1)];
  if (page == nullptr) {
    // /proc/PID/maps shows the offset, and in it the GPU, as for /dev/kfd. A file's offset cannot have the top bits.
    const auto start = static_cast<off_t>(offset & ~wire::kDoorbellKind & ~(wire::kDoorbellBytes - 1));
    const int file = memfd_create("kfd", MFD_CLOEXEC);
    const bool sized = ftruncate(file, start + static_cast<off_t>(wire::kDoorbellBytes)) == 0;
    page = sized ? mmap(nullptr, wire::kDoorbellBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, start) : MAP_FAILED;
    close(file);
  }
  return page;
}

void* CommandProcessor::map_doorbells(uint64_t offset, void* address) {
  const auto paused = pause();
  // An old size of 0 asks for a second view of a shared mapping.
  return mremap(doorbells(offset), 0, wire::kDoorbellBytes, MREMAP_MAYMOVE | MREMAP_FIXED, address);
}

void CommandProcessor::add(const kfd_ioctl_create_queue_args& args) {
  const auto page = reinterpret_cast<uint64_t>(doorbells(args.doorbell_offset));
  queues_.try_emplace(args.queue_id, args, page + args.doorbell_offset % wire::kDoorbellBytes);
  newest_queue_ = now();
  wake();
}

void CommandProcessor::update(const kfd_ioctl_update_queue_args& args) {
  queues_.at(args.queue_id).suspend(args.queue_percentage == 0);
  wake();
}

void CommandProcessor::run() {
  while (true) sleep(step());
}

Nanos CommandProcessor::step() {
  const auto paused = pause();
  Nanos due = kNever;
  bool quick = now() - newest_queue_ < kNewQueue;
  for (auto& [id, queue] : queues_) {
    due = std::min(due, queue.step());
    quick = quick || queue.has_dispatched();
  }
  return polls_ && !queues_.empty() ? std::min(due, now() + (quick ? kQuickPoll : kSlowPoll)) : due;
}

void CommandProcessor::sleep(Nanos until) {
  pollfd sources[] = {{.fd = wake_fd_, .events = POLLIN}, {.fd = notices_.fd(), .events = POLLIN}};
  const timespec timeout = to_timespec(std::max<Nanos>(until - now(), 0));
  ppoll(sources, std::size(sources), until == kNever ? nullptr : &timeout, nullptr);
  uint64_t wakes = 0;
  if (sources[0].revents != 0) syscall(SYS_read, sources[0].fd, &wakes, sizeof wakes);
  if (sources[1].revents == 0) return;
  if (const auto notice = notices_.receive()) {
    PerProcess<Events>::get().report_reset(wire::value_of<wire::Notice>(notice->body).gpu_id);
  } else {
    notices_ = {};
  }
}

}  // namespace emu::preload
