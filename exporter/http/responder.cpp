#include "exporter/http/responder.h"

#include <algorithm>

#include "collector/node/snapshot.h"
#include "exporter/catalogue/catalogue.h"
#include "exporter/exposition/negotiation.h"

namespace wavemeter::http {
namespace {

constexpr std::string_view kMetrics = "/metrics";
constexpr std::string_view kKepler = "/metrics/kepler";
constexpr std::string_view kHealth = "/healthz";
constexpr std::string_view kReadiness = "/readyz";

Response with_body(int status, std::string content_type, std::string bytes) {
  return {status, {{"Content-Type", std::move(content_type)}}, std::make_shared<Body>(std::move(bytes))};
}

Response say(int status, std::string_view sentence, std::string_view header = {}, std::string_view value = {}) {
  Response response = with_body(status, "text/plain; charset=utf-8", fmt::format("{}\n", sentence));
  if (!header.empty()) response.headers.emplace_back(header, value);
  return response;
}

Response scrape(Renderings& renderings, const std::shared_ptr<const Snapshot>& snapshot, const Request& request) {
  const Variant variant{exposition::choose_format(request.accept), exposition::wants_gzip(request.accept_encoding)};
  Response response{.body = renderings.get(snapshot, variant)};
  response.headers.emplace_back("Content-Type", content_type_of(variant.format));
  response.headers.emplace_back("Vary", "Accept, Accept-Encoding");
  if (variant.gzip) response.headers.emplace_back("Content-Encoding", "gzip");
  return response;
}

}  // namespace

Responder::Responder(Routes routes, catalogue::OwnMetrics& own)
    : routes_(std::move(routes)),
      own_(own),
      metrics_([&own](const Snapshot& snapshot, exposition::Format format,
                      std::string& out) { catalogue::render_metrics(snapshot, own, format, out); },
               [&own](Duration cpu_time) { own.count_rendering(cpu_time); }),
      kepler_(catalogue::render_kepler, [&own](Duration cpu_time) { own.count_rendering(cpu_time); }) {}

Response Responder::respond(const Request& request, const Security& security) {
  Response response = route(request, security);
  response.headers.emplace_back("Cache-Control", "no-store");
  response.headers.insert(response.headers.end(), security.headers.begin(), security.headers.end());
  if (!security.headers.contains("X-Content-Type-Options")) {
    response.headers.emplace_back("X-Content-Type-Options", "nosniff");
  }
  own_.count_request(knows(request.path) ? request.path : "other", response.status);
  return response;
}

Response Responder::route(const Request& request, const Security& security) {
  if (request.too_many_headers) return say(431, "Too many header fields.");
  if (request.path != kHealth && request.path != kReadiness) {
    const Passwords::Verdict verdict = security.passwords.check(request.authorization);
    if (verdict == Passwords::Verdict::kBusy) return say(429, "Too many passwords to check.", "Retry-After", "2");
    if (verdict != Passwords::Verdict::kAllowed) {
      return say(401, "A user name and password are needed.", "WWW-Authenticate", "Basic realm=\"wavemeter\"");
    }
  }
  if (!knows(request.path)) return say(404, "No such page. The metrics are at /metrics.");
  if (request.method != "GET" && request.method != "HEAD") {
    return say(405, "Only GET and HEAD are served.", "Allow", "GET, HEAD");
  }
  return request.path == kHealth ? say(200, "ok") : serve_snapshot(request);
}

Response Responder::serve_snapshot(const Request& request) {
  const std::shared_ptr<const Snapshot> snapshot = routes_.snapshot();
  if (!snapshot || (request.path == kReadiness && !snapshot->ready)) return say(503, "Still starting.");
  if (request.path == kReadiness) return say(200, "ok");
  if (request.path == kMetrics) return scrape(metrics_, snapshot, request);
  if (request.path == kKepler) {
    return snapshot->kepler ? scrape(kepler_, snapshot, request) : say(404, "Start with --collector.kepler for this.");
  }
  Page page = routes_.pages.at(std::string(request.path))(*snapshot, request.query);
  return with_body(200, std::move(page.content_type), std::move(page.body));
}

bool Responder::knows(std::string_view path) const {
  return path == kMetrics || path == kKepler || path == kHealth || path == kReadiness ||
         routes_.pages.contains(std::string(path));
}

}  // namespace wavemeter::http
