#include "exporter/http/transfer.h"

#include <civetweb.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>

namespace wavemeter::http {
namespace {

// civetweb gives up on a client that reads nothing, but never on one that reads slowly.
constexpr auto kLongestResponse = std::chrono::seconds(30);
constexpr size_t kLargestWrite = size_t{256} * 1024;

// Drops whatever follows a failure.
class Output {
 public:
  explicit Output(mg_connection* connection) : connection_(connection) {}

  // These wait for the next write, since alone they would be a packet and a TLS record of their own.
  void add(std::string_view bytes) { waiting_ += bytes; }

  void send(exposition::Piece piece) {
    if (waiting_.size() > piece.margin.size()) flush();
    const std::span<char> front = piece.margin.last(waiting_.size());
    std::ranges::copy(waiting_, front.begin());
    waiting_.clear();
    write({front.data(), front.size() + piece.bytes.size()});
  }

  bool flush() {
    write(waiting_);
    waiting_.clear();
    return ok_;
  }

 private:
  void write(std::string_view bytes) {
    for (size_t sent = 0; ok_ && sent < bytes.size(); sent += kLargestWrite) {
      const std::string_view piece = bytes.substr(sent, kLargestWrite);
      ok_ = Clock::now() < deadline_ &&
            mg_write(connection_, piece.data(), piece.size()) == static_cast<int>(piece.size());
    }
  }

  mg_connection* connection_;
  const TimePoint deadline_ = Clock::now() + kLongestResponse;
  std::string waiting_;
  bool ok_ = true;
};

std::string head_of(const mg_connection* connection, const Response& response, Transfer transfer) {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%a, %d %b %Y %H:%M:%S GMT", ::gmtime_r(&now, &utc));
  std::string head = fmt::format("HTTP/1.1 {} {}\r\nDate: {}\r\n", response.status,
                                 mg_get_response_code_text(connection, response.status), date.data());
  for (const auto& [name, value] : response.headers) head += fmt::format("{}: {}\r\n", name, value);
  if (!response.stream) head += fmt::format("Content-Length: {}\r\n", response.body.size());
  if (response.stream && transfer.chunked) head += "Transfer-Encoding: chunked\r\n";
  return head + (transfer.keep_alive ? "\r\n" : "Connection: close\r\n\r\n");
}

void add_body(Output& out, const Response& response, bool chunked) {
  if (!response.stream) {
    out.add(response.body);
  } else if (!chunked) {
    response.stream([&](exposition::Piece piece) { out.send(piece); });
  } else {
    response.stream([&](exposition::Piece piece) {
      out.add(fmt::format("{:x}\r\n", piece.bytes.size()));
      out.send(piece);
      out.add("\r\n");
    });
    out.add("0\r\n\r\n");
  }
}

}  // namespace

bool send(mg_connection* connection, const Response& response, Transfer transfer) {
  Output out(connection);
  out.add(head_of(connection, response, transfer));
  if (transfer.with_body) add_body(out, response, transfer.chunked);
  return out.flush();
}

}  // namespace wavemeter::http
