#include "collector/sources/probes/bpf_support.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

#include "base/log.h"
#include "base/text.h"

namespace wavemeter::activity {
namespace {

constexpr uint32_t kEventsPerDrain = 16384;

int print_to_log(libbpf_print_level level, const char* format, va_list arguments) {
  if (level == LIBBPF_DEBUG) return 0;
  char* text = nullptr;
  if (::vasprintf(&text, format, arguments) < 0) return 0;
  const Owned<void> owner(text, ::free);
  for (const std::string_view line : split(text, '\n')) log::debug("{}", line);
  return 0;
}

}  // namespace

void LinkCloser::operator()(bpf_link* link) const { bpf_link__destroy(link); }

void route_libbpf_log() { libbpf_set_print(print_to_log); }

uint32_t own_pid_namespace() {
  struct stat status{};
  return ::stat("/proc/self/ns/pid", &status) == 0 ? static_cast<uint32_t>(status.st_ino) : 0;
}

uint64_t count_entries(const bpf_map* map) {
  uint64_t key = 0;  // no map here has a wider one
  uint64_t count = 0;
  const uint64_t most = bpf_map__max_entries(map);
  while (count < most && bpf_map_get_next_key(bpf_map__fd(map), count == 0 ? nullptr : &key, &key) == 0) ++count;
  return count;
}

Result<> EventRing::open(const bpf_map* map) {
  const auto on_record = [](void* context, void* record, size_t) {
    auto& self = *static_cast<EventRing*>(context);
    (*self.handler_)(record);
    return --self.budget_ == 0 ? -EAGAIN : 0;
  };
  ring_ = {ring_buffer__new(bpf_map__fd(map), on_record, this, nullptr), ring_buffer__free};
  if (!ring_) return fail_errno("cannot map the event ring", errno);
  return {};
}

int EventRing::fd() const { return ring_buffer__epoll_fd(ring_.get()); }

bool EventRing::drain(const Handler& handler) {
  handler_ = &handler;
  budget_ = kEventsPerDrain;
  return ring_buffer__consume(ring_.get()) >= 0;
}

}  // namespace wavemeter::activity
