#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

// The web config file of Prometheus' exporter-toolkit.
namespace wavemeter::http {

enum class ClientAuth { kNone, kRequest, kRequireAny, kVerifyIfGiven, kRequireAndVerify };
enum class TlsVersion { kTls12, kTls13 };

struct Pem {
  std::string text;
  std::string origin;  // the file or key that it came from; empty where none was given
};

struct TlsConfig {
  Pem certificate;
  Pem key;
  Pem client_ca;
  ClientAuth client_auth = ClientAuth::kNone;
  std::vector<std::string> allowed_sans;
  TlsVersion min_version = TlsVersion::kTls12;
  TlsVersion max_version = TlsVersion::kTls13;
  std::string ciphers;  // of TLS 1.2, in OpenSSL's notation; empty for the default
  std::string curves;   // likewise
  bool prefer_server_ciphers = true;

  bool verifies_clients() const {
    return client_auth == ClientAuth::kVerifyIfGiven || client_auth == ClientAuth::kRequireAndVerify;
  }
};

struct RateLimit {
  Duration interval{};
  uint32_t burst = 0;
};

struct WebConfig {
  std::optional<TlsConfig> tls;
  std::map<std::string, std::string> headers;
  std::map<std::string, std::string> hash_by_user;
  std::optional<RateLimit> rate_limit;
};

using FileReader = std::function<Result<std::string>(const std::string& path)>;

// Reads the file and those that it names, which are relative to its directory. A key that is unknown, not implemented
// or without effect is an error.
Result<WebConfig> load_web_config(const std::string& path, const FileReader& read);

}  // namespace wavemeter::http
