#include "exporter/daemon/jobs.h"

#include <cerrno>
#include <cstdio>
#include <memory>

#include "exporter/control/client.h"
#include "exporter/jobs/query.h"

namespace wavemeter::daemon {

Result<> print_jobs(const JobsRequest& request) {
  const auto settings = config::load(request.sources);
  if (!settings) return Failure(settings.error());
  const auto query = jobs::parse_query(request.parameters);
  if (!query) return Failure(query.error());
  // An epilog asks the moment that its job ends. Without a daemon to ask, the store has all there is.
  if (query->selection.with_open) {
    if (auto daemon = control::Client::connect(settings->path.control_socket)) std::ignore = daemon->save();
  }
  auto reader = store::Reader::open(settings->path.state);
  if (!reader) return Failure(reader.error());

  jobs::Format format = request.csv ? jobs::Format::kCsv : jobs::Format::kTable;
  if (request.json) format = jobs::Format::kJson;
  Result<> answered = jobs::answer(*reader, *query, settings->node_name, format,
                                   [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); });
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) return fail_errno("standard output", errno);
  return answered;
}

Result<http::Lines> serve_jobs(const config::Settings& settings, const std::map<std::string, std::string>& parameters) {
  const auto query = jobs::parse_query(parameters);
  if (!query) return Failure(query.error());
  return store::Reader::open(settings.path.state).map([&](store::Reader reader) -> http::Lines {
    return [reader = std::make_shared<store::Reader>(std::move(reader)), query = *query, node = settings.node_name](
               const jobs::Output& out) { return jobs::answer(*reader, query, node, jobs::Format::kJson, out); };
  });
}

}  // namespace wavemeter::daemon
