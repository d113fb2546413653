#include "exporter/http/security.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/files.h"
#include "base/log.h"

namespace wavemeter::http {
namespace {

// A pipe would block every request, and could not be read a second time.
Result<std::string> read_regular_file(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) return fail("{} is not a regular file", path);
  return read_file(path);
}

std::optional<std::string> content_of(const Result<std::string>& file) {
  return file ? std::optional(*file) : std::nullopt;
}

Result<> check_change(const Security& before, const Security& after, bool requested) {
  if (before.tls.has_value() != after.tls.has_value()) {
    return fail("turning TLS {} needs a restart", after.tls ? "on" : "off");
  }
  // A file that is being rewritten looks like this for a moment.
  if (!requested && before.passwords.required() && !after.passwords.required()) {
    return fail("the last of basic_auth_users is gone; send SIGHUP to serve without passwords");
  }
  return {};
}

}  // namespace

Result<> SecurityFiles::load(const std::string& path) {
  const std::lock_guard lock(mutex_);
  return load_locked(path, /*requested=*/true);
}

SecurityFiles::State SecurityFiles::current() {
  const std::lock_guard lock(mutex_);
  if (!files_changed()) return state_;
  if (const auto loaded = load_locked(path_, /*requested=*/false)) {
    log::info("loaded {} and its certificates again", path_);
  } else {
    log::error("keeping the previous web config and certificates: {}", loaded.error().message);
  }
  return state_;
}

Result<> SecurityFiles::load_locked(const std::string& path, bool requested) {
  auto seen_before = std::exchange(seen_, {});
  auto next = read(path);
  Result<> outcome = next ? Result<>{} : Failure(next.error());
  if (next && state_.security) outcome = check_change(*state_.security, **next, requested);
  if (outcome) {
    path_ = path;
    state_ = {std::move(*next), true};
  } else if (path == path_) {
    state_.up_to_date = false;
  } else {
    seen_ = std::move(seen_before);  // the file in force stays the one to follow
  }
  return outcome;
}

Result<std::shared_ptr<const Security>> SecurityFiles::read(const std::string& path) {
  const auto read_and_note = [&](const std::string& file) {
    auto content = read_regular_file(file);
    seen_[file] = content_of(content);
    return content;
  };
  const auto config = path.empty() ? WebConfig{} : load_web_config(path, read_and_note);
  if (!config) return Failure(config.error());
  if (!config->tls) return std::make_shared<const Security>(std::nullopt, *config);
  auto tls = TlsContext::create(*config->tls);
  if (!tls) return fail("{}: {}", path, tls.error().message);
  return std::make_shared<const Security>(std::move(*tls), *config);
}

// Content, not times: a file can change twice within a clock tick, and these are a few kilobytes.
bool SecurityFiles::files_changed() const {
  return std::ranges::any_of(seen_,
                             [](const auto& file) { return content_of(read_regular_file(file.first)) != file.second; });
}

}  // namespace wavemeter::http
