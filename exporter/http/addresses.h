#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace wavemeter::http {

// One socket to listen on.
struct Endpoint {
  std::string host;  // numeric, IPv6 in brackets; empty for every address of both families
  uint16_t port = 0;
  bool operator==(const Endpoint&) const = default;
};

// Takes :PORT, IPV4:PORT, [IPV6]:PORT or NAME:PORT. As in Go's exporters, [::] means both families, and a name means
// its IPv4 address where it has one.
Result<Endpoint> parse_address(std::string_view address);
// Clients resolve localhost to either family, so with a fixed port it stands for ::1 too, where the host has that.
Result<std::vector<Endpoint>> parse_addresses(const std::vector<std::string>& addresses, bool ipv6_loopback);

// The value of civetweb's listening_ports.
std::string port_list(const std::vector<Endpoint>& endpoints, bool tls, bool ipv6);

bool host_has_ipv6();
bool host_has_ipv6_loopback();

}  // namespace wavemeter::http
