#include "exporter/http/server.h"

#include <civetweb.h>
#include <fmt/format.h>
#include <openssl/ssl.h>
#include <strings.h>

#include <mutex>
#include <span>

#include "base/log.h"
#include "base/text.h"
#include "exporter/http/addresses.h"
#include "exporter/http/responder.h"
#include "exporter/http/transfer.h"

namespace wavemeter::http {
namespace {

// docs/http.md states these limits.
constexpr std::pair<const char*, const char*> kOptions[] = {
    {"num_threads", "512"},  // one for each open connection, started on demand
    {"listen_backlog", "1024"},
    {"max_request_size", "16384"},
    {"request_timeout_ms", "10000"},
    {"enable_keep_alive", "yes"},
    {"keep_alive_timeout_ms", "20000"},
    {"tcp_nodelay", "1"},
    {"enable_auth_domain_check", "no"},
};

std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

// A repeated field is one list.
std::string header_of(const mg_request_info& info, const char* name) {
  std::string joined;
  for (const mg_header& header : std::span(info.http_headers, static_cast<size_t>(info.num_headers))) {
    if (::strcasecmp(header.name, name) == 0) joined.append(joined.empty() ? "" : ",").append(or_empty(header.value));
  }
  return joined;
}

Request request_of(const mg_request_info& info) {
  return {.method = or_empty(info.request_method),
          .path = or_empty(info.local_uri),
          .query = or_empty(info.query_string),
          .accept = header_of(info, "Accept"),
          .accept_encoding = header_of(info, "Accept-Encoding"),
          .authorization = header_of(info, "Authorization"),
          .too_many_headers = info.num_headers >= MG_MAX_HEADERS};  // civetweb drops the rest in silence
}

// No page takes a body, and civetweb would read all of one to keep the connection.
bool keeps_connection(const mg_request_info& info) {
  const std::string wish = to_lower(header_of(info, "Connection"));
  return or_empty(info.http_version) == "1.1" && (wish.empty() || wish == "keep-alive") && info.content_length <= 0 &&
         header_of(info, "Transfer-Encoding").empty() && info.num_headers < MG_MAX_HEADERS;
}

class CivetServer final : public Server {
 public:
  CivetServer(config::Web web, Routes routes) : web_(std::move(web)), responder_(std::move(routes), own_) {}
  CivetServer(const CivetServer&) = delete;
  CivetServer& operator=(const CivetServer&) = delete;
  ~CivetServer() override { mg_stop(context_); }

  Result<> listen() {
    const auto endpoints = parse_addresses(web_.listen_addresses, host_has_ipv6_loopback());
    if (!endpoints) return Failure(endpoints.error());
    if (auto loaded = files_.load(web_.config_file); !loaded) return loaded;
    const bool tls = security()->tls.has_value();
    if (!start_civetweb(port_list(*endpoints, tls, host_has_ipv6()))) {
      return fail("cannot listen on {}: {}", fmt::join(web_.listen_addresses, ", "), first_complaint_);
    }
    std::vector<mg_server_port> ports(endpoints->size());
    mg_get_server_ports(context_, static_cast<int>(ports.size()), ports.data());
    for (size_t i = 0; i < ports.size(); ++i) {
      const std::string& host = (*endpoints)[i].host;
      const char* const everywhere = ports[i].protocol == 1 ? "0.0.0.0" : "[::]";
      urls_.push_back(fmt::format("http{}://{}:{}", tls ? "s" : "", host.empty() ? everywhere : host, ports[i].port));
      log::info("listening on {}", urls_.back());
    }
    return {};
  }

  Result<> reload(const config::Web& web) override {
    if (web.listen_addresses != web_.listen_addresses) return fail("changing web.listen-address needs a restart");
    return files_.load(web.config_file);
  }

  std::vector<std::string> urls() const override { return urls_; }

 private:
  static CivetServer& of(const mg_connection* connection) {
    return *static_cast<CivetServer*>(mg_get_user_data(mg_get_context(connection)));
  }

  bool start_civetweb(const std::string& ports) {
    [[maybe_unused]] static const unsigned initialized = mg_init_library(0);
    std::vector<const char*> options = {"listening_ports", ports.c_str()};
    for (const auto& [name, value] : kOptions) options.insert(options.end(), {name, value});
    options.push_back(nullptr);

    mg_callbacks callbacks{};
    callbacks.begin_request = [](mg_connection* connection) { return of(connection).handle(connection); };
    callbacks.log_message = [](const mg_connection* connection, const char* message) {
      of(connection).complain(message);
      return 1;
    };
    callbacks.init_connection = [](const mg_connection* connection, void** data) {
      *data = &of(connection);
      of(connection).count_connections(1);
      return 0;
    };
    callbacks.connection_close = [](const mg_connection* connection) {
      // A failed handshake is closed without having been counted.
      if (mg_get_user_connection_data(connection) != nullptr) of(connection).count_connections(-1);
    };
    callbacks.external_ssl_ctx = [](void** context, void* self) {
      if (*context != nullptr) return 0;  // asked again at the end: civetweb may free it
      *context = new_entry_context(on_hello, self);
      return *context != nullptr ? 1 : -1;
    };
    context_ = mg_start(&callbacks, this, options.data());
    return context_ != nullptr;
  }

  static int on_hello(SSL* connection, int* alert, void* self) {
    *alert = SSL_AD_INTERNAL_ERROR;
    const bool adopted = static_cast<CivetServer*>(self)->security()->tls->adopt(connection);
    return adopted ? SSL_CLIENT_HELLO_SUCCESS : SSL_CLIENT_HELLO_ERROR;
  }

  std::shared_ptr<const Security> security() {
    auto [security, up_to_date] = files_.current();
    own_.set_web_config(up_to_date, security->tls ? std::optional(security->tls->certificate_expiry()) : std::nullopt);
    return security;
  }

  int handle(mg_connection* connection) {
    const mg_request_info& info = *mg_get_request_info(connection);
    const Request request = request_of(info);
    const Transfer transfer{.with_body = request.method != "HEAD", .chunked = or_empty(info.http_version) == "1.1"};
    if (!keeps_connection(info)) mg_disable_connection_keep_alive(connection);
    try {
      const Response response = responder_.respond(request, *security());
      if (!send(connection, response, transfer)) mg_disable_connection_keep_alive(connection);
      return response.status;
    } catch (const std::exception& error) {  // it must not unwind through C
      log::error("cannot answer a request for {}: {}", request.path, error.what());
      mg_disable_connection_keep_alive(connection);  // part of the answer may be out, so closing is all that is left
      return 500;
    }
  }

  // Any client can cause one, so they are not logged by default. The first explains a failed start.
  void complain(std::string_view message) {
    log::debug("http: {}", message);
    const std::lock_guard lock(mutex_);
    if (first_complaint_.empty()) first_complaint_ = message;
  }

  void count_connections(int change) {
    const std::lock_guard lock(mutex_);
    connections_ += change;
    own_.set_connections(connections_);
  }

  const config::Web web_;
  catalogue::OwnMetrics own_;
  Responder responder_;
  SecurityFiles files_;
  std::vector<std::string> urls_;
  std::mutex mutex_;
  std::string first_complaint_;
  int connections_ = 0;
  mg_context* context_ = nullptr;
};

}  // namespace

Result<std::unique_ptr<Server>> Server::start(const config::Web& web, Routes routes) {
  auto server = std::make_unique<CivetServer>(web, std::move(routes));
  if (const auto listening = server->listen(); !listening) return Failure(listening.error());
  return server;
}

Result<> check(const config::Web& web) {
  const auto endpoints = parse_addresses(web.listen_addresses, host_has_ipv6_loopback());
  if (!endpoints) return Failure(endpoints.error());
  return SecurityFiles().load(web.config_file);
}

}  // namespace wavemeter::http
