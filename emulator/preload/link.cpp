#include "emulator/preload/link.h"

#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "emulator/preload/per_process.h"

namespace emu::preload {
namespace {

uint32_t tenant_id() {
  const char* text = getenv(wire::kTenantVariable);
  return text == nullptr ? wire::kNoTenant : static_cast<uint32_t>(strtoul(text, nullptr, 10));
}

struct Link {
  void connect() {
    if (connection) return;
    connection = wire::Connection::dial(state_dir());
    const auto reply = connection.call(wire::message(wire::kHello, wire::Hello{getpid(), tenant_id()}));
    welcome = wire::value_of<wire::Welcome>(reply.body);
  }
  void abandon() { connection = {}; }

  std::mutex mutex;
  wire::Connection connection;
  wire::Welcome welcome{};
};

}  // namespace

const std::string& state_dir() {
  static const std::string* const kDirectory = [] {
    const char* value = getenv(wire::kNodeVariable);
    return new std::string(value == nullptr ? "" : value);
  }();
  return *kDirectory;
}

bool is_tenant() { return tenant_id() != wire::kNoTenant; }

wire::Message call_node(const wire::Message& request) {
  Link& link = PerProcess<Link>::get();
  const std::scoped_lock lock(link.mutex);
  link.connect();
  return link.connection.call(request);
}

wire::Welcome welcome() {
  Link& link = PerProcess<Link>::get();
  const std::scoped_lock lock(link.mutex);
  link.connect();
  return link.welcome;
}

}  // namespace emu::preload
