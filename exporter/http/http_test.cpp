#include <crypt.h>
#include <gmock/gmock.h>

#include "collector/node/snapshot.h"
#include "exporter/http/addresses.h"
#include "exporter/http/responder.h"

// What needs sockets or certificates is in test/e2e/test_http.py and test_tls.py.
namespace wavemeter::http {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;
using Verdict = Passwords::Verdict;

template <typename T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

std::string hash_of(const char* password) { return ::crypt(password, "$2y$04$abcdefghijklmnopqrstuu"); }

TEST(Addresses, BecomeCivetwebsPortList) {
  const auto ports = [](const std::vector<std::string>& addresses, bool tls = false, bool ipv6 = true) {
    return port_list(parse_addresses(addresses, ipv6).value(), tls, ipv6);
  };
  EXPECT_EQ(ports({":9420"}), "+9420");
  EXPECT_EQ(ports({"[::]:9420"}), "+9420");
  EXPECT_EQ(ports({":9420"}, /*tls=*/false, /*ipv6=*/false), "0.0.0.0:9420");
  EXPECT_EQ(ports({"localhost:0", "[0:0::1]:80"}, /*tls=*/true), "127.0.0.1:0s,[::1]:80s");
  EXPECT_EQ(ports({"0.0.0.0:9420", "[::]:9420"}), "0.0.0.0:9420,[::]:9420");
  EXPECT_EQ(ports({"localhost:9420"}), "127.0.0.1:9420,[::1]:9420");
  EXPECT_EQ(ports({"localhost:9420"}, /*tls=*/false, /*ipv6=*/false), "127.0.0.1:9420");
  EXPECT_EQ(ports({"localhost:9420", "[::1]:9420"}), "127.0.0.1:9420,[::1]:9420");
  EXPECT_EQ(ports({"127.0.0.1:9420"}), "127.0.0.1:9420");
}

TEST(Addresses, AFaultyOneIsExplained) {
  const std::pair<const char*, const char*> cases[] = {
      {"9420", "write :PORT"},         {"[::1]", "write :PORT"},
      {"::1:9420", "brackets"},        {":65536", "0 to 65535"},
      {"127.0.0.1:", "0 to 65535"},    {":80s", "0 to 65535"},
      {"[nonsense]:1", "not an IPv6"}, {"http://127.0.0.1:1", "not a URL"},
      {"[fe80::1%lo]:1", "zone"}};
  for (const auto& [address, cause] : cases) EXPECT_THAT(error_of(parse_address(address)), HasSubstr(cause)) << address;
  EXPECT_FALSE(parse_addresses({}, /*ipv6_loopback=*/true));
}

Result<WebConfig> load(const std::string& text) {
  return load_web_config("/etc/web.yml", [&](const std::string& path) -> Result<std::string> {
    if (path.ends_with("absent")) return fail_errno(path, ENOENT);
    return path == "/etc/web.yml" ? text : "content of " + path;
  });
}

TEST(WebConfig, ReadsEveryImplementedKey) {
  const auto config = load(R"(
tls_server_config:
  cert_file: tls/server.crt
  key: inline
  client_ca_file: /ca.crt
  client_auth_type: RequireAndVerifyClientCert
  client_allowed_sans: [prometheus, 10.0.0.1]
  min_version: TLS12
  max_version: TLS12
  cipher_suites: [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256]
  curve_preferences: [X25519, CurveP384]
  prefer_server_cipher_suites: false
http_server_config: {http2: true, headers: {X-Frame-Options: deny}}
basic_auth_users:
  ann: )" + hash_of("secret"));
  ASSERT_TRUE(config) << error_of(config);
  const TlsConfig& tls = config->tls.value();
  EXPECT_EQ(tls.certificate.text, "content of /etc/tls/server.crt");
  EXPECT_EQ(tls.key.text, "inline");
  EXPECT_EQ(tls.client_ca.text, "content of /ca.crt");
  EXPECT_EQ(tls.client_auth, ClientAuth::kRequireAndVerify);
  EXPECT_THAT(tls.allowed_sans, ::testing::ElementsAre("prometheus", "10.0.0.1"));
  EXPECT_EQ(tls.max_version, TlsVersion::kTls12);
  EXPECT_EQ(tls.ciphers, "ECDHE-RSA-AES128-GCM-SHA256:ECDHE-ECDSA-CHACHA20-POLY1305");
  EXPECT_EQ(tls.curves, "X25519:P-384");
  EXPECT_FALSE(tls.prefer_server_ciphers);
  EXPECT_THAT(config->headers, Contains(Pair("X-Frame-Options", "deny")));
  EXPECT_THAT(config->hash_by_user, Contains(Pair("ann", hash_of("secret"))));
}

TEST(WebConfig, AnOlderMinimumStillServesOnlyTls12AndLater) {
  EXPECT_EQ(load("tls_server_config: {cert: a, key: b, min_version: TLS10}").value().tls.value().min_version,
            TlsVersion::kTls12);
}

TEST(RateLimit, AdmitsABurstAndThenOneEachInterval) {
  using std::chrono::seconds;
  RateLimiter limiter(load("rate_limit: {interval: 10s, burst: 2}").value().rate_limit);
  std::vector<bool> admitted;
  for (const int second : {100, 100, 100, 109, 111, 111, 500, 500, 500})
    admitted.push_back(limiter.admit(TimePoint(seconds(second))));
  EXPECT_THAT(admitted, ::testing::ElementsAre(true, true, false, false, true, false, true, true, false));
  EXPECT_FALSE(load("rate_limit: {interval: 0, burst: 0}").value().rate_limit);
}

TEST(WebConfig, AnEmptyFileOrSectionAsksForNothing) {
  for (const char* text : {"", "# nothing\n", "tls_server_config:\nbasic_auth_users: {}\n", "tls_server_config: {}"}) {
    const auto config = load(text);
    ASSERT_TRUE(config) << error_of(config);
    EXPECT_FALSE(config->tls);
    EXPECT_TRUE(config->hash_by_user.empty());
  }
}

TEST(WebConfig, RefusesWhatItWouldNotEnforce) {
  const auto tls = [](const std::string& more) { return "tls_server_config:\n  cert: a\n  key: b\n  " + more; };
  const std::pair<std::string, const char*> cases[] = {
      {"\nrate_limit: {interval: 1s}", "every request would be refused"},
      {"rate_limit: {interval: soon, burst: 1}", "/etc/web.yml:1:24: interval: "},
      {"basic_auth_user: {}", "basic_auth_users"},
      {"basic_auth_users: [ann]", "NAME: HASH"},
      {"basic_auth_users: {ann: }", "not a bcrypt hash"},
      {"basic_auth_users: {ann: $apr1$salt$hash}", "not a bcrypt hash"},
      {"tls_server_config: {min_version: TLS13}", "cert_file or cert is missing"},
      {"tls_server_config: {cert: a}", "key_file or key is missing"},
      {"tls_server_config: {cert_file: absent}", "/etc/absent"},
      {tls("cert_file: c"), "not both"},
      {tls("crl_file: c"), "/etc/web.yml:4:3"},
      {tls("client_ca: c"), "would check nobody"},
      {tls("client_auth_type: RequireAndVerifyClientCert"), "needs client_ca_file"},
      {tls("client_auth_type: Always"), "RequireAndVerifyClientCert"},
      {tls("client_allowed_sans: [a]"), "client_allowed_sans needs"},
      {tls("client_allowed_sans: []"), "admits nobody"},
      {tls("max_version: TLS11"), "not implemented"},
      {tls("max_version: TLS12\n  cipher_suites: [TLS_AES_128_GCM_SHA256]"), "none of these is for TLS12"},
      {tls("min_version: TLS13\n  max_version: TLS12"), "above max_version"},
      {tls("cipher_suites: [TLS_ECDHE_RSA_WITH_RC4_128_SHA]"), "not implemented"},
      {tls("cipher_suites: [TLS_ECDHE_RSA_WITH_AES_999]"), "not implemented"},
      {"http_server_config: {headers: {Set-Cookie: a}}", "Set-Cookie"},
      {R"(http_server_config: {headers: {X-Frame-Options: "a\r\nb: c"}})", "one line"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(error_of(load(text)), HasSubstr(cause)) << text;
  EXPECT_THAT(error_of(load("basic_auth_users: {ann: hunter2}")), Not(HasSubstr("hunter2")));
}

TEST(Passwords, AdmitOnlyAUserWithTheirOwnPassword) {
  const Passwords passwords({{"ann", hash_of("a:b")}, {"bob", hash_of("other")}});
  for (int round = 0; round < 2; ++round) {                                // the second finds it remembered
    EXPECT_EQ(passwords.check("Basic YW5uOmE6Yg=="), Verdict::kAllowed);   // ann:a:b
    EXPECT_EQ(passwords.check("bASIC  Ym9iOm90aGVy"), Verdict::kAllowed);  // bob:other
    for (const char* header : {"Basic Ym9iOmE6Yg==",                       // bob:a:b
                               "Basic ZXZlOmE6Yg==",                       // eve:a:b
                               "Basic YW5uOmE6YgB4",                       // ann:a:b, a NUL and x
                               "Basic YW5uOg==",                           // ann:
                               "Basic YW5u",                               // ann
                               "Bearer YW5uOmE6Yg==", "Basic", "Basic ", "Basic ====", "Basic ***", ""}) {
      EXPECT_EQ(passwords.check(header), Verdict::kDenied) << header;
    }
  }
}

TEST(Responder, RefusesScrapesWhileTooManyAreBeingSent) {
  catalogue::OwnMetrics own;
  Responder responder({.snapshot = [] { return std::make_shared<const Snapshot>(); }}, own);
  const Security open(std::nullopt, {});
  const auto get = [&](const char* path) {
    return responder.respond({.method = "GET", .path = path, .accept_encoding = "gzip"}, open);
  };
  std::vector<Response> held;
  while (held.size() < Responder::kMostScrapes) ASSERT_EQ(held.emplace_back(get("/metrics")).status, 200);
  EXPECT_EQ(get("/metrics").status, 503);
  EXPECT_EQ(get("/healthz").status, 200);
  held.pop_back();
  EXPECT_EQ(get("/metrics").status, 200);
}

TEST(Responder, AdmitsFewerScrapesOfALargerNode) {
  for (const auto& [series, admitted] : {std::pair<size_t, size_t>{400'000, 5}, {30'000'000, 2}}) {
    auto snapshot = std::make_shared<const Snapshot>(Snapshot{.accounting = {.series_count = series}});
    catalogue::OwnMetrics own;
    Responder responder({.snapshot = [&] { return snapshot; }}, own);
    const Security open(std::nullopt, {});
    const auto scrape = [&] { return responder.respond({.method = "GET", .path = "/metrics"}, open); };
    std::vector<Response> held;
    while (held.size() < admitted) ASSERT_EQ(held.emplace_back(scrape()).status, 200);
    EXPECT_EQ(scrape().status, 503);
    held.pop_back();
    EXPECT_EQ(scrape().status, 200);
  }
}

TEST(Responder, AScrapeThatWaitsForItsClientHoldsUpNoOther) {
  catalogue::OwnMetrics own;
  Responder responder({.snapshot = [] { return std::make_shared<const Snapshot>(); }}, own);
  const Security open(std::nullopt, {});
  const auto scrape = [&](const exposition::Sink& sink) {
    responder.respond({.method = "GET", .path = "/metrics"}, open).stream(sink);
  };
  std::string other;
  scrape([&](std::string_view) { scrape([&](std::string_view piece) { other += piece; }); });
  EXPECT_THAT(other, HasSubstr("wavemeter_build_info"));
}

TEST(Responder, IsHealthyAtOnceAndReadyOnceEverySourceWasTried) {
  std::shared_ptr<const Snapshot> snapshot;
  catalogue::OwnMetrics own;
  Responder responder({.snapshot = [&] { return snapshot; }}, own);
  const Security open(std::nullopt, {});
  const auto statuses = [&] {
    std::vector<int> found;
    for (const char* path : {"/healthz", "/readyz", "/metrics", "/metrics/kepler"}) {
      found.push_back(responder.respond({.method = "GET", .path = path}, open).status);
    }
    return found;
  };
  EXPECT_EQ(statuses(), (std::vector{200, 503, 503, 503}));
  snapshot = std::make_shared<Snapshot>();
  EXPECT_EQ(statuses(), (std::vector{200, 503, 200, 404}));
  snapshot = std::make_shared<Snapshot>(Snapshot{.ready = true, .kepler = true});
  EXPECT_EQ(statuses(), (std::vector{200, 200, 200, 200}));
}

}  // namespace
}  // namespace wavemeter::http
