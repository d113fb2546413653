#include "exporter/http/addresses.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/fd.h"
#include "base/text.h"

namespace wavemeter::http {
namespace {

// Never looked up: the default must not depend on a hosts file or on DNS.
constexpr std::string_view kLocalhost = "localhost";

Result<std::string> resolve(const std::string& name, int family, int flags) {
  const addrinfo hints{.ai_flags = flags, .ai_family = family, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  if (const int error = ::getaddrinfo(name.c_str(), nullptr, &hints, &list)) return fail("{}", ::gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(list, ::freeaddrinfo);

  const addrinfo* chosen = list;
  while (chosen->ai_family != AF_INET && chosen->ai_next != nullptr) chosen = chosen->ai_next;
  std::array<char, NI_MAXHOST> text{};
  ::getnameinfo(chosen->ai_addr, chosen->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return chosen->ai_family == AF_INET ? std::string(text.data()) : fmt::format("[{}]", text.data());
}

Result<std::string> parse_host(std::string_view host) {
  if (host.empty()) return "";
  if (host == kLocalhost) return "127.0.0.1";
  if (host.starts_with('[') && host.ends_with(']')) {
    if (host.find('%') != std::string_view::npos) return fail("an IPv6 zone is not supported");
    const auto numeric = resolve(std::string(host.substr(1, host.size() - 2)), AF_INET6, AI_NUMERICHOST);
    if (!numeric) return fail("{} is not an IPv6 address", host);
    return *numeric == "[::]" ? "" : *numeric;
  }
  if (host.find('/') != std::string_view::npos) return fail("write HOST:PORT, not a URL");
  if (host.find(':') != std::string_view::npos) return fail("an IPv6 address goes in brackets, as in [::1]:9420");
  auto numeric = resolve(std::string(host), AF_UNSPEC, 0);
  if (!numeric) return fail("cannot resolve {}: {}", host, numeric.error().message);
  return numeric;
}

}  // namespace

Result<Endpoint> parse_address(std::string_view address) {
  const auto refuse = [&](std::string_view cause) { return fail("web.listen-address \"{}\": {}", address, cause); };
  const size_t colon = address.rfind(':');
  if (colon == std::string_view::npos || address.ends_with(']')) {
    return refuse("write :PORT or HOST:PORT, as in :9420 or 127.0.0.1:9420");
  }
  const auto port = parse_integer<uint16_t>(address.substr(colon + 1));
  if (!port) return refuse("the port must be a number from 0 to 65535");
  auto host = parse_host(address.substr(0, colon));
  if (!host) return refuse(host.error().message);
  return Endpoint{std::move(*host), *port};
}

Result<std::vector<Endpoint>> parse_addresses(const std::vector<std::string>& addresses, bool ipv6_loopback) {
  if (addresses.empty()) return fail("web.listen-address: no address is given");
  std::vector<Endpoint> endpoints;
  for (const std::string& address : addresses) {
    auto endpoint = parse_address(address);
    if (!endpoint) return Failure(endpoint.error());
    endpoints.push_back(std::move(*endpoint));
  }
  for (size_t i = 0; ipv6_loopback && i < addresses.size(); ++i) {
    const Endpoint twin{"[::1]", endpoints[i].port};
    const bool is_localhost = addresses[i].substr(0, addresses[i].rfind(':')) == kLocalhost;
    if (is_localhost && twin.port != 0 && std::ranges::count(endpoints, twin) == 0) endpoints.push_back(twin);
  }
  // Beside 0.0.0.0 on the same port, the wildcard can only mean IPv6.
  for (Endpoint& endpoint : endpoints) {
    const bool shares_port =
        endpoint.port != 0 && std::ranges::count(endpoints, Endpoint{"0.0.0.0", endpoint.port}) > 0;
    if (endpoint.host.empty() && shares_port) endpoint.host = "[::]";
  }
  return endpoints;
}

std::string port_list(const std::vector<Endpoint>& endpoints, bool tls, bool ipv6) {
  std::string list;
  for (const auto& [host, port] : endpoints) {
    const std::string everywhere = ipv6 ? "+" : "0.0.0.0:";
    list +=
        fmt::format("{}{}{}{}", list.empty() ? "" : ",", host.empty() ? everywhere : host + ":", port, tls ? "s" : "");
  }
  return list;
}

bool host_has_ipv6() { return static_cast<bool>(UniqueFd(::socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0))); }

// Where a sysctl turns IPv6 off, as in many containers, there are sockets and no address.
bool host_has_ipv6_loopback() {
  const UniqueFd socket(::socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in6 loopback{.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
  return socket && ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&loopback), sizeof loopback) == 0;
}

}  // namespace wavemeter::http
