#include "exporter/http/responder.h"

#include <civetweb.h>

#include <cerrno>
#include <ctime>
#include <stdexcept>

#include "base/clocks.h"
#include "base/heap.h"
#include "base/text.h"
#include "collector/node/snapshot.h"
#include "exporter/metrics/catalogue/catalogue.h"
#include "exporter/metrics/exposition/gzip.h"
#include "exporter/metrics/exposition/negotiation.h"

namespace wavemeter::http {
namespace {

constexpr std::string_view kMetrics = "/metrics";
constexpr std::string_view kKepler = "/metrics/kepler";
constexpr std::string_view kDme = "/metrics/dme";
constexpr std::string_view kJobs = "/jobs";
constexpr std::string_view kHealth = "/healthz";
constexpr std::string_view kReadiness = "/readyz";
constexpr int kBurst = 4;  // scrapes at once
constexpr int kMostListings = 2;
constexpr size_t kListingPiece = size_t{64} << 10;

Response with_body(int status, std::string content_type, std::string bytes) {
  return {.status = status, .headers = {{"Content-Type", std::move(content_type)}}, .body = std::move(bytes)};
}

Response say(int status, std::string_view sentence, std::string_view header = {}, std::string_view value = {}) {
  Response response = with_body(status, "text/plain; charset=utf-8", fmt::format("{}\n", sentence));
  if (!header.empty()) response.headers.emplace_back(header, value);
  return response;
}

Stream compressed(Stream plain) {
  return [plain = std::move(plain)](const exposition::Sink& sink) {
    exposition::Gzip gzip(sink);
    plain([&](std::string_view piece) { gzip.write(piece); });
    gzip.finish();
  };
}

// Scrapes are made one at a time, so that many at once take one core and leave the collector the rest. One that waits
// for its client gives up its turn.
Stream in_turns(Stream stream, std::mutex& turn) {
  return [stream = std::move(stream), &turn](const exposition::Sink& sink) {
    std::unique_lock lock(turn);
    stream([&](std::string_view piece) {
      lock.unlock();
      sink(piece);
      lock.lock();
    });
  };
}

// Those of events, which are nearly all.
size_t series_of(const Snapshot& snapshot) {
  size_t series = snapshot.accounting.series_count;
  for (const counters::DeviceCounters& device : snapshot.counters.devices) {
    for (const counters::EventTotals& event : device.events) series += event.counts.values.size();
  }
  return series;
}

std::string url_decoded(std::string_view text) {
  std::string decoded(text.size() + 1, 0);
  decoded.resize(static_cast<size_t>(std::max(
      mg_url_decode(text.data(), static_cast<int>(text.size()), decoded.data(), static_cast<int>(decoded.size()), 1),
      0)));
  return decoded;
}

std::map<std::string, std::string> parameters_of(std::string_view query) {
  std::map<std::string, std::string> parameters;
  for (const std::string_view pair : split(query, '&')) {
    const size_t equals = std::min(pair.find('='), pair.size());
    parameters[url_decoded(pair.substr(0, equals))] = url_decoded(pair.substr(std::min(equals + 1, pair.size())));
  }
  return parameters;
}

}  // namespace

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
    if (!security.requests.admit(Clock::now())) return say(429, "Too many requests for the web config's rate_limit.");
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
  if (request.path == kJobs) return list_jobs(request);
  return request.path == kHealth ? say(200, "ok") : serve_snapshot(request);
}

Response Responder::serve_snapshot(const Request& request) {
  const std::shared_ptr<const Snapshot> snapshot = routes_.snapshot();
  if (!snapshot || (request.path == kReadiness && !snapshot->ready)) return say(503, "Still starting.");
  if (request.path == kReadiness) return say(200, "ok");
  if (request.path == kKepler && !snapshot->kepler) return say(404, "Start with --collector.kepler for this.");
  if (request.path == kDme && !snapshot->dme) return say(404, "Start with --collector.dme for this.");
  std::shared_ptr<void> slot = take_slot(*snapshot);
  if (!slot) return say(503, "Too many scrapes are being sent at once.", "Retry-After", "2");

  Response response;
  if (const auto page = routes_.pages.find(std::string(request.path)); page != routes_.pages.end()) {
    Page made = page->second(*snapshot, request.query);
    response = with_body(200, std::move(made.content_type), std::move(made.body));
  } else {
    response = scrape(snapshot, request);
  }
  response.slot = std::move(slot);
  return response;
}

Response Responder::scrape(const std::shared_ptr<const Snapshot>& snapshot, const Request& request) {
  const exposition::Format format = exposition::choose_format(request.accept);
  Response response;
  response.headers.emplace_back("Content-Type", content_type_of(format));
  response.headers.emplace_back("Vary", "Accept, Accept-Encoding");
  response.stream = [this, snapshot, format, path = std::string(request.path)](const exposition::Sink& sink) {
    const Duration start = thread_cpu_time();
    exposition::Writer out(format, sink);
    if (path == kMetrics) catalogue::write_metrics(*snapshot, own_, out);
    if (path == kKepler) catalogue::write_kepler(*snapshot, out);
    if (path == kDme) catalogue::write_dme(*snapshot, out);
    own_.count_scrape(thread_cpu_time() - start);
  };
  if (exposition::wants_gzip(request.accept_encoding)) {
    response.headers.emplace_back("Content-Encoding", "gzip");
    response.stream = compressed(std::move(response.stream));
  }
  response.stream = in_turns(std::move(response.stream), turn_);
  return response;
}

Response Responder::list_jobs(const Request& request) {
  std::shared_ptr<void> slot(this, [this](void*) { --listings_; });
  if (++listings_ > kMostListings) return say(503, "Too many listings at once.", "Retry-After", "2");
  Result<Lines> lines = routes_.jobs(parameters_of(request.query));
  if (!lines) return say(lines.error().code == EINVAL ? 400 : 503, lines.error().message);

  Response response{.slot = std::move(slot),
                    .headers = {{"Content-Type", "application/x-ndjson"}, {"Vary", "Accept-Encoding"}}};
  response.stream = [lines = std::move(*lines)](const exposition::Sink& sink) {
    exposition::Pieces pieces(kListingPiece, sink);
    const Result<> listed = lines([&](std::string_view line) {
      pieces.fill_to(std::copy(line.begin(), line.end(), pieces.make_room(line.size()).data()));
    });
    // The stream then lacks its last chunk, so that no client takes a part of a bill for the whole.
    if (!listed) throw std::runtime_error(listed.error().message);
    pieces.flush();
  };
  if (exposition::wants_gzip(request.accept_encoding)) {
    response.headers.emplace_back("Content-Encoding", "gzip");
    response.stream = compressed(std::move(response.stream));
  }
  return response;
}

std::shared_ptr<void> Responder::take_slot(const Snapshot& snapshot) {
  const size_t own_series = series_of(snapshot);
  const size_t series = series_ += own_series;
  const int in_flight = ++scrapes_;
  if (in_flight >= kBurst) had_burst_ = true;
  const std::shared_ptr<void> slot(this, [this, own_series](void*) {
    series_ -= own_series;
    // Otherwise the heap stays as large as the burst made it.
    if (--scrapes_ == 0 && had_burst_.exchange(false)) return_free_heap();
  });
  return in_flight <= kAlwaysAdmitted || (in_flight <= kMostScrapes && series <= kMostSeries) ? slot : nullptr;
}

bool Responder::knows(std::string_view path) const {
  return path == kMetrics || path == kKepler || path == kDme || path == kHealth || path == kReadiness ||
         (path == kJobs && routes_.jobs) || routes_.pages.contains(std::string(path));
}

}  // namespace wavemeter::http
