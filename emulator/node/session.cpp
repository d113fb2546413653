#include "emulator/node/session.h"

#include <sys/ioctl.h>
#include <sys/socket.h>

#include "emulator/node/control.h"
#include "emulator/node/driver.h"
#include "emulator/node/packets.h"
#include "emulator/node/tenants.h"

namespace emu {
namespace {

std::vector<std::string> words_in(std::string_view text) {
  std::vector<std::string> words;
  for (size_t end = text.find('\0'); end != std::string_view::npos; end = text.find('\0')) {
    words.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  return words;
}

class Session {
 public:
  Session(Node& node, wire::Connection connection) : node_(node), connection_(std::move(connection)) {}

  void run() {
    while (const auto request = connection_.receive()) {
      if (request->code == wire::kListen) return hand_over(wire::value_of<uint64_t>(request->body));
      connection_.send(answer_or_explain(*request));
    }
    const Lock lock(node_.mutex);
    if (process_) end_process(node_, *process_);
    if (tenant_ != nullptr && !tenant_->is_child) tenant_ended(node_, *tenant_);
  }

 private:
  wire::Message answer_or_explain(const wire::Message& request) {
    Lock lock(node_.mutex);
    try {
      if (request.code == wire::kControl) return {.body = control(node_, lock, words_in(request.body))};
      if (request.code >= wire::kTenantPlan) return answer_tenant(request, lock);
      if (request.code == wire::kHello) return greet(wire::value_of<wire::Hello>(request.body));
      return process_ && process_->alive ? answer_process(request) : wire::Message{.code = ESRCH};
    } catch (const std::exception& error) {
      if (request.code != wire::kControl) node_.report_failure(error.what());
      return {.code = EIO, .body = error.what()};
    }
  }

  // As this node sees it; 0 for a process in a namespace that it cannot see into.
  int32_t peer_pid() const {
    ucred peer{};
    socklen_t size = sizeof peer;
    getsockopt(connection_.fd(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer.pid;
  }

  Tenant* tenant_with(uint32_t id) const { return id < node_.tenants.size() ? &node_.tenants[id] : nullptr; }

  wire::Message greet(wire::Hello hello) {
    if (process_) return {.code = EINVAL};
    process_ = std::make_shared<Process>();
    process_->id = ++node_.last_process_id;
    process_->pid = peer_pid() > 0 ? peer_pid() : hello.pid;
    process_->connection = connection_.fd();
    process_->tenant = tenant_with(hello.tenant);
    node_.processes[process_->id] = process_;
    return wire::message(0, wire::Welcome{process_->id, node_.scenario.read_index_at_launch});
  }

  void hand_over(uint64_t process_id) {
    const Lock lock(node_.mutex);
    connection_.send({});
    if (node_.processes.contains(process_id)) node_.processes.at(process_id)->notices = std::move(connection_);
  }

  wire::Message ioctl(std::string_view body, int (*handler)(Call&)) {
    const auto header = wire::take<wire::Ioctl>(body);
    const size_t size = std::min<size_t>(_IOC_SIZE(header.command), body.size());
    Call call{node_, *process_, header, std::string(body.substr(0, size)), std::string(body.substr(size))};
    const int result = handler(call);
    return {result, call.argument + call.array};
  }

  wire::Message answer_process(const wire::Message& request) {
    switch (request.code) {
      case wire::kOpenKfd:
        return {.code = open_kfd(node_, process_)};
      case wire::kOpenRender:
        return {.code = open_render_node(node_, process_, wire::value_of<uint32_t>(request.body))};
      case wire::kKfdIoctl:
        return ioctl(request.body, kfd_ioctl);
      case wire::kDrmIoctl:
        return ioctl(request.body, drm_ioctl);
      case wire::kRunCommands:
        return run_commands(node_, *process_, request.body);
      case wire::kRunKernels:
        return run_kernels(node_, *process_, request.body);
      case wire::kRejectPacket:
        return reject_packet(node_, *process_, request.body);
      case wire::kReadFile:
        return node_.files.read_live(wire::value_of<uint64_t>(request.body), *process_);
      default:
        return {.code = EINVAL};
    }
  }

  wire::Message answer_tenant(const wire::Message& request, Lock& lock) {
    if (request.code == wire::kTenantPlan) tenant_ = tenant_with(wire::value_of<wire::Hello>(request.body).tenant);
    if (tenant_ == nullptr || tenant_->ended()) return {.code = ESRCH};
    switch (request.code) {
      case wire::kTenantPlan:
        tenant_->connection = connection_.fd();
        tenant_started(node_, lock, *tenant_, tenant_->is_child ? tenant_->pid : peer_pid());
        return plan_of(*tenant_);
      case wire::kTenantReady:
        return wire::message(0, await_time_zero(node_, lock, *tenant_));
      case wire::kTenantQueued:
        tenant_queued(node_, *tenant_);
        return {};
      case wire::kTenantDone:
        tenant_->done = true;
        node_.announce_change();
        return {};
      default:
        return {.code = EINVAL};
    }
  }

  Node& node_;
  wire::Connection connection_;
  std::shared_ptr<Process> process_;
  Tenant* tenant_ = nullptr;
};

}  // namespace

void serve_connection(Node& node, wire::Connection connection) { Session(node, std::move(connection)).run(); }

}  // namespace emu
