#include "exporter/daemon/pause.h"

#include "config/durations.h"
#include "exporter/control/client.h"

namespace wavemeter::daemon {
namespace {

Result<control::Client> connect(const PauseRequest& request) {
  return config::load(request.sources).and_then([](const config::Settings& settings) {
    return control::Client::connect(settings.path.control_socket);
  });
}

std::string subject_of(const PauseRequest& request) { return request.gpu.empty() ? "every GPU" : "GPU " + request.gpu; }

}  // namespace

Result<> pause(const PauseRequest& request) {
  std::optional<Duration> length;
  if (request.length) {
    const auto parsed = config::parse_duration(*request.length);
    if (!parsed) return fail("--for: {}", parsed.error().message);
    length = *parsed;
  }
  return connect(request).and_then([&](control::Client client) { return client.pause(request.gpu, length); }).map([&] {
    fmt::print("Paused {} {}.\n", subject_of(request),
               length ? "for " + config::format_duration(*length) : "until wavemeter resume");
  });
}

Result<> resume(const PauseRequest& request) {
  return connect(request).and_then([&](control::Client client) { return client.resume(request.gpu); }).map([&] {
    fmt::print("Resumed {}.\n", subject_of(request));
  });
}

}  // namespace wavemeter::daemon
