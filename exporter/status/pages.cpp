#include "exporter/status/pages.h"

#include "exporter/status/json.h"
#include "exporter/status/page_files.h"

namespace wavemeter::status {
namespace {

Pages::mapped_type file(std::string_view type, std::string_view body) {
  return [type, body](const Snapshot&, std::string_view) {
    return http::Page{fmt::format("{}; charset=utf-8", type), std::string(body)};
  };
}

Pages pages_for(Audience audience) {
  const auto status = [audience](const Snapshot& snapshot, std::string_view query) {
    return http::Page{"application/json", format_json(view_of(snapshot, query, audience))};
  };
  return {{"/", file("text/html", kHtml)},
          {"/status.css", file("text/css", kStyle)},
          {"/status.js", file("text/javascript", kScript)},
          {"/status.json", status}};
}

}  // namespace

Pages pages() { return pages_for(Audience::kNetwork); }

Pages local_pages() { return pages_for(Audience::kLocal); }

}  // namespace wavemeter::status
