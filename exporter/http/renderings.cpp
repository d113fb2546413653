#include "exporter/http/renderings.h"

#include <ctime>
#include <utility>

namespace wavemeter::http {
namespace {

Duration thread_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace

size_t Body::copy(size_t offset, std::span<char> out) const {
  const std::lock_guard lock(mutex_);
  return offset < bytes_.size() ? bytes_.copy(out.data(), out.size(), offset) : 0;
}

std::string Body::withdraw() {
  const std::lock_guard lock(mutex_);
  return std::exchange(bytes_, {});
}

std::shared_ptr<const Body> Renderings::get(const std::shared_ptr<const Snapshot>& snapshot, Variant variant) {
  const std::lock_guard lock(mutex_);
  for (const Entry& entry : entries_) {
    if (entry.variant == variant && entry.snapshot.lock() == snapshot) return entry.body;
  }
  const Duration start = thread_cpu_time();
  reclaim();
  render_(*snapshot, variant.format, spare_);
  if (variant.gzip && !gzip_) gzip_.emplace();
  const auto body = std::make_shared<Body>(variant.gzip ? gzip_->compress(spare_) : std::exchange(spare_, {}));
  entries_.push_back({snapshot, variant, body});
  report_(thread_cpu_time() - start);
  return body;
}

// Keeps the largest buffer that is no longer needed: fresh pages cost more than filling them does.
void Renderings::reclaim() {
  const auto recycle = [&](const Entry& entry) {
    if (std::string bytes = entry.body->withdraw(); bytes.capacity() > spare_.capacity()) spare_.swap(bytes);
    return true;
  };
  std::erase_if(entries_, [&](const Entry& entry) { return entry.body.use_count() == 1 && recycle(entry); });
  if (entries_.size() >= kMostInFlight) {
    recycle(entries_.front());
    entries_.erase(entries_.begin());
  }
}

}  // namespace wavemeter::http
