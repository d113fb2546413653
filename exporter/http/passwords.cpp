#include "exporter/http/passwords.h"

#include <crypt.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <sys/random.h>

#include <chrono>
#include <memory>
#include <optional>

#include "base/text.h"

namespace wavemeter::http {
namespace {

constexpr auto kLongestWaitForBcrypt = std::chrono::seconds(2);

// "user:password".
std::optional<std::string> decode_basic(std::string_view header) {
  constexpr std::string_view kScheme = "basic ";
  if (to_lower(header.substr(0, kScheme.size())) != kScheme) return std::nullopt;
  const std::string_view code = trim(header.substr(kScheme.size()));
  const size_t padding = code.size() - (code.find_last_not_of('=') + 1);
  std::string plain(code.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(plain.data()),
                                   reinterpret_cast<const unsigned char*>(code.data()), static_cast<int>(code.size()));
  if (size < 3 || padding > 2) return std::nullopt;
  plain.resize(static_cast<size_t>(size) - padding);
  // crypt() would stop at a NUL and accept whatever follows it.
  if (plain.find(':') == std::string::npos || plain.find('\0') != std::string::npos) return std::nullopt;
  return plain;
}

bool matches(const std::string& password, const std::string& hash) {
  const auto scratch = std::make_unique<crypt_data>();
  const char* const computed = crypt_rn(password.c_str(), hash.c_str(), scratch.get(), sizeof(crypt_data));
  return computed != nullptr && CRYPTO_memcmp(computed, hash.data(), hash.size()) == 0;
}

}  // namespace

bool is_bcrypt_hash(std::string_view hash) {
  constexpr std::string_view kAlphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  if (hash.size() != 60 || !(hash.starts_with("$2a$") || hash.starts_with("$2b$") || hash.starts_with("$2y$"))) {
    return false;
  }
  const int cost = parse_integer<int>(hash.substr(4, 2)).value_or(0);
  return cost >= 4 && cost <= 31 && hash[6] == '$' && hash.find_first_not_of(kAlphabet, 7) == std::string_view::npos;
}

Passwords::Passwords(std::map<std::string, std::string> hash_by_user) : hashes_(std::move(hash_by_user)) {
  // Where this fails the digests are merely unsalted, and they never leave the process.
  if (required()) std::ignore = ::getrandom(secret_.data(), secret_.size(), GRND_NONBLOCK);
}

Passwords::Verdict Passwords::check(std::string_view authorization) const {
  if (!required()) return Verdict::kAllowed;
  const auto credentials = decode_basic(authorization);
  if (!credentials) return Verdict::kDenied;
  const size_t colon = credentials->find(':');
  const std::string user = credentials->substr(0, colon);
  const Digest digest = digest_of(*credentials);
  if (is_remembered(user, digest)) return Verdict::kAllowed;

  // ThreadSanitizer does not see a lock taken with a deadline on the steady clock.
  const std::unique_lock turn(bcrypt_turn_, std::chrono::system_clock::now() + kLongestWaitForBcrypt);
  if (!turn) return Verdict::kBusy;
  if (is_remembered(user, digest)) return Verdict::kAllowed;
  // An unknown user takes as long as a known one, so that timing does not tell them apart.
  const auto found = hashes_.find(user);
  const bool known = found != hashes_.end();
  if (!matches(credentials->substr(colon + 1), (known ? found : hashes_.begin())->second) || !known) {
    return Verdict::kDenied;
  }
  const std::lock_guard lock(mutex_);
  remembered_[user] = digest;
  return Verdict::kAllowed;
}

Passwords::Digest Passwords::digest_of(std::string_view credentials) const {
  Digest digest{};
  if (HMAC(EVP_sha256(), secret_.data(), static_cast<int>(secret_.size()),
           reinterpret_cast<const unsigned char*>(credentials.data()), credentials.size(), digest.data(),
           nullptr) == nullptr) {
    return {};
  }
  return digest;
}

bool Passwords::is_remembered(const std::string& user, const Digest& digest) const {
  if (digest == Digest{}) return false;  // hashing failed
  const std::lock_guard lock(mutex_);
  const auto found = remembered_.find(user);
  return found != remembered_.end() && CRYPTO_memcmp(found->second.data(), digest.data(), digest.size()) == 0;
}

}  // namespace wavemeter::http
