#pragma once

#include <algorithm>
#include <mutex>
#include <optional>

#include "base/time.h"
#include "exporter/http/web_config.h"

namespace wavemeter::http {

// A bucket that holds `burst` requests, and gains one each `interval`. Thread-safe.
class RateLimiter {
 public:
  explicit RateLimiter(std::optional<RateLimit> limit) : limit_(limit), tokens_(limit ? limit->burst : 0) {}

  bool admit(TimePoint now) {
    if (!limit_) return true;
    const std::scoped_lock lock(mutex_);
    if (now > filled_) {
      tokens_ = std::min<double>(tokens_ + to_seconds(now - filled_) / to_seconds(limit_->interval), limit_->burst);
      filled_ = now;
    }
    if (tokens_ < 1) return false;
    --tokens_;
    return true;
  }

 private:
  const std::optional<RateLimit> limit_;
  std::mutex mutex_;
  double tokens_;
  TimePoint filled_;
};

}  // namespace wavemeter::http
