#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace wavemeter::http {

bool is_bcrypt_hash(std::string_view hash);

// HTTP basic authentication against bcrypt hashes. Thread-safe.
class Passwords {
 public:
  enum class Verdict { kAllowed, kDenied, kBusy };

  explicit Passwords(std::map<std::string, std::string> hash_by_user);

  bool required() const { return !hashes_.empty(); }

  // Takes the Authorization header. bcrypt is slow on purpose, so it runs on one thread at a time and a password that
  // was right is remembered: a flood of wrong ones costs one core at most, and does not delay a known scraper.
  Verdict check(std::string_view authorization) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  Digest digest_of(std::string_view credentials) const;
  bool is_remembered(const std::string& user, const Digest& digest) const;

  const std::map<std::string, std::string> hashes_;
  Digest secret_{};
  mutable std::timed_mutex bcrypt_turn_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Digest> remembered_;  // by user
};

}  // namespace wavemeter::http
