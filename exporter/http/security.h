#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/result.h"
#include "exporter/http/passwords.h"
#include "exporter/http/rate_limiter.h"
#include "exporter/http/tls.h"

namespace wavemeter::http {

// What a web config file and its certificates said at one moment.
struct Security {
  Security(std::optional<TlsContext> context, const WebConfig& config)
      : tls(std::move(context)), headers(config.headers), passwords(config.hash_by_user), requests(config.rate_limit) {}

  std::optional<TlsContext> tls;
  std::map<std::string, std::string> headers;
  Passwords passwords;
  mutable RateLimiter requests;
};

// Follows a web config file and the files that it names. Faulty ones leave the last good Security in force.
// Thread-safe.
class SecurityFiles {
 public:
  struct State {
    std::shared_ptr<const Security> security;
    bool up_to_date = true;
  };

  // An empty path means no TLS and no passwords. Only the first call may turn TLS on or off.
  Result<> load(const std::string& path);

  // Loads the files again where their content has changed. Call it after a load() that succeeded.
  State current();

 private:
  Result<> load_locked(const std::string& path, bool requested);
  Result<std::shared_ptr<const Security>> read(const std::string& path);
  bool files_changed() const;

  std::mutex mutex_;
  std::string path_;
  std::map<std::string, std::optional<std::string>> seen_;  // content by path, at the last attempt
  State state_;
};

}  // namespace wavemeter::http
