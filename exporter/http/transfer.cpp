#include "exporter/http/transfer.h"

#include <civetweb.h>

#include <algorithm>

namespace wavemeter::http {
namespace {

// civetweb gives up on a client that reads nothing, but never on one that reads slowly.
constexpr auto kLongestResponse = std::chrono::seconds(30);
constexpr size_t kLargestWrite = size_t{256} * 1024;

bool send_head(mg_connection* connection, const Response& response, bool chunked) {
  const auto add = [&](const std::string& name, const std::string& value) {
    mg_response_header_add(connection, name.c_str(), value.c_str(), -1);
  };
  mg_response_header_start(connection, response.status);
  for (const auto& [name, value] : response.headers) add(name, value);
  if (!response.stream) add("Content-Length", std::to_string(response.body.size()));
  if (chunked) add("Transfer-Encoding", "chunked");
  return mg_response_header_send(connection) == 0;
}

}  // namespace

bool send(mg_connection* connection, const Response& response, Transfer transfer) {
  const TimePoint deadline = Clock::now() + kLongestResponse;
  const bool chunked = transfer.chunked && response.stream;
  bool ok = send_head(connection, response, chunked);
  if (!ok || !transfer.with_body) return ok;

  const auto write = [&](std::string_view bytes) {
    for (size_t sent = 0; ok && sent < bytes.size(); sent += kLargestWrite) {
      const char* piece = &bytes[sent];
      const auto size = static_cast<int>(std::min(bytes.size() - sent, kLargestWrite));
      ok = Clock::now() < deadline &&
           (chunked ? mg_send_chunk(connection, piece, size) : mg_write(connection, piece, size)) >= size;
    }
  };
  response.stream ? response.stream(write) : write(response.body);
  return ok && (!chunked || mg_send_chunk(connection, "", 0) > 0);
}

}  // namespace wavemeter::http
