#include "exporter/http/web_config.h"

#include <algorithm>

#include "base/text.h"
#include "config/durations.h"
#include "config/yaml.h"
#include "exporter/http/passwords.h"
#include "exporter/http/tls.h"

namespace wavemeter::http {
namespace {

using Words = std::vector<std::string>;
using yaml::Node;

template <typename T, typename Value>
Result<> assign(T& target, Result<Value> value) {
  if (!value) return Failure(value.error());
  target = static_cast<T>(std::move(*value));
  return {};
}

// Reads a PEM that is given either under `key` or in the file under `key`_file.
Result<Pem> read_pem(const Node& section, const std::string& key, const FileReader& read) {
  const Node* const inline_text = section.find(key);
  const Node* const file = section.find(key + "_file");
  if (inline_text != nullptr && file != nullptr) return file->fail("give this or " + key + ", not both");
  if (inline_text == nullptr && file == nullptr) return Pem{};
  const auto value = yaml::as_string(file != nullptr ? *file : *inline_text);
  if (!value) return Failure(value.error());
  if (value->empty()) return Pem{};
  if (file == nullptr) return Pem{*value, key};
  const auto text = read(*value);
  if (!text) return file->fail(text.error().message);
  return Pem{*text, *value};
}

Result<ClientAuth> read_client_auth(const Node& node) {
  if (node.kind == Node::Kind::kScalar && node.text.empty()) return ClientAuth::kNone;
  if (node.text == "RequireClientCert") return ClientAuth::kRequireAny;  // the toolkit's older name
  const Words names = {"NoClientCert", "RequestClientCert", "RequireAnyClientCert", "VerifyClientCertIfGiven",
                       "RequireAndVerifyClientCert"};
  return yaml::as_choice(node, names).map([](size_t index) { return static_cast<ClientAuth>(index); });
}

Result<size_t> read_version(const Node& node) {
  if (node.text == "TLS10" || node.text == "TLS11") {
    if (node.key == "min_version") return 0;  // it only permits them
    return node.fail("versions before TLS12 are not implemented");
  }
  return yaml::as_choice(node, Words{"TLS12", "TLS13"});
}

// The suites of TLS 1.3 may be named, but as in Go they are all on whatever the list says.
Result<std::string> read_cipher(const Node& node) {
  const Words of_tls13 = {"TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"};
  if (std::ranges::count(of_tls13, node.text) > 0) return "";
  std::string name = cipher_for(node.text);
  if (!name.empty()) return name;
  return node.fail(node.text + " is not implemented; name TLS 1.2 suites with ECDHE and AES or ChaCha20, such as " +
                   "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256");
}

Result<std::string> read_curve(const Node& node) {
  const Words openssl_names = {"P-256", "P-384", "P-521", "X25519"};
  return yaml::as_choice(node, Words{"CurveP256", "CurveP384", "CurveP521", "X25519"}).map([&](size_t index) {
    return openssl_names[index];
  });
}

// In OpenSSL's notation, with colons between the items.
Result<std::string> read_list(const Node& node, Result<std::string> (*read_item)(const Node&)) {
  const auto items = yaml::as_words(node);
  if (!items) return Failure(items.error());
  std::string list;
  for (const Node& item : *items) {
    const auto name = read_item(item);
    if (!name) return Failure(name.error());
    if (!name->empty()) list.append(list.empty() ? "" : ":").append(*name);
  }
  return list;
}

Result<Words> read_sans(const Node& node) {
  const auto items = yaml::as_words(node);
  if (!items) return Failure(items.error());
  if (items->empty()) return node.fail("an empty list admits nobody; name a client or remove the key");
  Words sans;
  for (const Node& item : *items) sans.push_back(item.text);
  return sans;
}

Result<> read_tls_option(const Node& node, TlsConfig& tls) {
  if (node.kind == Node::Kind::kNull) return {};
  if (node.key == "client_auth_type") return assign(tls.client_auth, read_client_auth(node));
  if (node.key == "client_allowed_sans") return assign(tls.allowed_sans, read_sans(node));
  if (node.key == "min_version") return assign(tls.min_version, read_version(node));
  if (node.key == "max_version") return assign(tls.max_version, read_version(node));
  if (node.key == "cipher_suites") return assign(tls.ciphers, read_list(node, read_cipher));
  if (node.key == "curve_preferences") return assign(tls.curves, read_list(node, read_curve));
  if (node.key == "prefer_server_cipher_suites") return assign(tls.prefer_server_ciphers, yaml::as_bool(node));
  return {};
}

// A list that names only suites of TLS 1.3 leaves TLS 1.2 none.
Result<> follow_suites(const Node& section, TlsConfig& tls) {
  const Node* const suites = section.find("cipher_suites");
  if (suites == nullptr || !tls.ciphers.empty() || yaml::as_words(*suites).value_or(std::vector<Node>()).empty())
    return {};
  if (tls.max_version == TlsVersion::kTls12) return suites->fail("none of these is for TLS12, which is max_version");
  tls.min_version = TlsVersion::kTls13;
  return {};
}

Result<> check_tls(const Node& section, const TlsConfig& tls) {
  if (tls.certificate.origin.empty()) return section.fail("cert_file or cert is missing");
  if (tls.key.origin.empty()) return section.fail("key_file or key is missing");
  if (tls.min_version > tls.max_version) return section.fail("min_version is above max_version");
  if (tls.verifies_clients() && tls.client_ca.origin.empty()) {
    return section.fail("this client_auth_type needs client_ca_file or client_ca");
  }
  if (!tls.verifies_clients() && !tls.client_ca.origin.empty()) {
    return section.fail("the client CA would check nobody; set client_auth_type: RequireAndVerifyClientCert");
  }
  if (!tls.allowed_sans.empty() && tls.client_auth != ClientAuth::kRequireAndVerify) {
    return section.fail("client_allowed_sans needs client_auth_type: RequireAndVerifyClientCert");
  }
  return {};
}

Result<> read_tls(const Node& section, const FileReader& read, WebConfig& config) {
  const Words keys = {"cert",
                      "cert_file",
                      "key",
                      "key_file",
                      "client_ca",
                      "client_ca_file",
                      "min_version",
                      "max_version",
                      "client_auth_type",
                      "client_allowed_sans",
                      "cipher_suites",
                      "curve_preferences",
                      "prefer_server_cipher_suites"};
  if (auto known = yaml::expect_map(section, keys); !known || section.children.empty()) return known;
  TlsConfig& tls = config.tls.emplace();
  for (const Node& option : section.children) {
    if (auto done = read_tls_option(option, tls); !done) return done;
  }
  return assign(tls.certificate, read_pem(section, "cert", read))
      .and_then([&] { return assign(tls.key, read_pem(section, "key", read)); })
      .and_then([&] { return assign(tls.client_ca, read_pem(section, "client_ca", read)); })
      .and_then([&] { return follow_suites(section, tls); })
      .and_then([&] { return check_tls(section, tls); });
}

Result<> read_headers(const Node& section, WebConfig& config) {
  const Words names = {"Content-Security-Policy", "Strict-Transport-Security", "X-Content-Type-Options",
                       "X-Frame-Options", "X-XSS-Protection"};
  if (auto known = yaml::expect_map(section, names); !known) return known;
  for (const Node& header : section.children) {
    const auto text = yaml::as_string(header);
    if (!text) return Failure(text.error());
    const std::string_view value = trim(*text);
    if (std::ranges::any_of(value, [](unsigned char byte) { return byte < ' ' || byte > '~'; })) {
      return header.fail("a header's value must be one line of ASCII");
    }
    config.headers[header.key] = value;
  }
  return {};
}

Result<> read_http(const Node& section, WebConfig& config) {
  if (auto known = yaml::expect_map(section, Words{"http2", "headers"}); !known) return known;
  // It only permits HTTP/2, and clients fall back to HTTP/1.1 by themselves.
  if (const Node* const http2 = section.find("http2")) {
    if (const auto flag = yaml::as_bool(*http2); !flag) return Failure(flag.error());
  }
  const Node* const headers = section.find("headers");
  return headers != nullptr ? read_headers(*headers, config) : Result<>{};
}

// No message repeats the value: it may be a password that was not hashed.
Result<> read_users(const Node& section, WebConfig& config) {
  if (section.kind != Node::Kind::kMap) return section.fail("write one line of NAME: HASH for each user");
  for (const Node& user : section.children) {
    if (user.key.find(':') != std::string::npos) return user.fail("a user name cannot hold a colon");
    if (!is_bcrypt_hash(trim(user.text))) return user.fail("not a bcrypt hash; make one with htpasswd -nBC 10 USER");
    config.hash_by_user[user.key] = trim(user.text);
  }
  return {};
}

Result<> read_rate_limit(const Node& section, WebConfig& config) {
  if (auto known = yaml::expect_map(section, Words{"interval", "burst"}); !known) return known;
  RateLimit limit;
  if (const Node* const burst = section.find("burst")) {
    if (auto done = assign(limit.burst, yaml::as_integer(*burst, 0, INT32_MAX)); !done) return done;
  }
  if (const Node* const interval = section.find("interval")) {
    if (const auto done = assign(limit.interval, config::parse_duration(interval->text)); !done)
      return interval->fail(done.error().message);
  }
  if (limit.interval == Duration::zero()) return {};
  if (limit.burst == 0) return section.fail("without a burst of 1 or more, every request would be refused");
  config.rate_limit = limit;
  return {};
}

Result<> read_section(const Node& section, const FileReader& read, WebConfig& config) {
  if (section.kind == Node::Kind::kNull) return {};
  if (section.key == "tls_server_config") return read_tls(section, read, config);
  if (section.key == "http_server_config") return read_http(section, config);
  if (section.key == "basic_auth_users") return read_users(section, config);
  return read_rate_limit(section, config);
}

}  // namespace

Result<WebConfig> load_web_config(const std::string& path, const FileReader& read) {
  const auto root = read(path).and_then([&](const std::string& bytes) { return yaml::parse(bytes, path); });
  if (!root) return Failure(root.error());
  const Words sections = {"tls_server_config", "http_server_config", "basic_auth_users", "rate_limit"};
  if (const auto known = yaml::expect_map(*root, sections); !known) return Failure(known.error());

  const std::string directory = path.substr(0, path.rfind('/') + 1);
  const auto read_relative = [&](const std::string& name) {
    return read(name.starts_with('/') ? name : directory + name);
  };
  WebConfig config;
  for (const Node& section : root->children) {
    if (const auto done = read_section(section, read_relative, config); !done) return Failure(done.error());
  }
  return config;
}

}  // namespace wavemeter::http
