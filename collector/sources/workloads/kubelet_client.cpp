#include "collector/sources/workloads/kubelet_client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <pod_resources.pb.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/result.h"
#include "base/text.h"

namespace wavemeter::workloads {
namespace {

using WallClock = std::chrono::system_clock;

constexpr auto kCallDeadline = std::chrono::seconds(5);
constexpr auto kCancelLatency = std::chrono::milliseconds(200);
// gRPC's own limit is 4 MiB, and kubelets of large nodes send 6.
constexpr int kLargestReply = 32 << 20;
constexpr size_t kLargeReply = 256 << 10;

SourceStatus down(std::string reason, std::string detail, std::string remedy) {
  return {.collector = "podresources",
          .reason = std::move(reason),
          .detail = std::move(detail),
          .remedy = std::move(remedy)};
}

std::optional<SourceStatus> check_socket(const std::string& socket) {
  if (::access(socket.c_str(), W_OK) == 0) return std::nullopt;
  const Error error = fail_errno(socket, errno).value();
  if (error.code == EACCES)
    return down("permission_denied", error.message, "Run as root: the kubelet's socket is root's.");
  if (error.code == EROFS) return std::nullopt;
  return down("no_socket", error.message,
              "On Kubernetes, mount the kubelet's pod-resources directory or set --path.kubelet-socket. "
              "Elsewhere nothing is amiss, and --no-collector.podresources stops the search.");
}

std::shared_ptr<grpc::Channel> open_channel(const std::string& socket) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kLargestReply);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // A shared subchannel would carry its back-off over to the next channel.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::CreateCustomChannel("unix:" + socket, grpc::InsecureChannelCredentials(), arguments);
}

void add_claimed(const kubelet::ClaimedDevice& claimed, Reservation& reservation) {
  const size_t known = reservation.render_minors.size();
  std::optional<uint32_t> minor;
  if (claimed.driver() == "gpu.amd.com") minor = render_minor_in(claimed.device());
  if (minor) reservation.render_minors.push_back(*minor);
  // Older kubelets give CDI names only.
  for (const kubelet::CdiDevice& cdi : claimed.cdi_devices()) {
    if (minor || !cdi.name().starts_with("k8s.gpu.amd.com/")) continue;
    if (const auto named = render_minor_in(cdi.name())) reservation.render_minors.push_back(*named);
  }
  if (claimed.driver() == "gpu.amd.com" && reservation.render_minors.size() == known) {
    reservation.unreadable.push_back(claimed.device());
  }
}

// amd.com/gpu, or a kind of partition such as amd.com/cpx_nps4. AMD's network cards have that domain too.
bool is_gpu_resource(std::string_view resource) {
  constexpr std::string_view kDomain = "amd.com/";
  if (!resource.starts_with(kDomain)) return false;
  resource.remove_prefix(kDomain.size());
  return resource.starts_with("gpu") || resource.find("px") == 1;
}

Reservation reservation_of(const kubelet::Pod& pod, const kubelet::Container& container) {
  Reservation reservation{.names = {.kind = WorkloadKind::kPod,
                                    .pod_namespace = valid_utf8(pod.pod_namespace()),
                                    .pod = valid_utf8(pod.name()),
                                    .container = valid_utf8(container.name())}};
  for (const kubelet::PluginDevices& devices : container.devices()) {
    if (!is_gpu_resource(devices.resource())) continue;
    for (const std::string& id : devices.ids()) {
      if (!id.empty()) reservation.plugin_ids.push_back(to_lower(id));
    }
  }
  for (const kubelet::Claim& claim : container.claims()) {
    for (const kubelet::ClaimedDevice& claimed : claim.devices()) add_claimed(claimed, reservation);
  }
  return reservation;
}

std::vector<Reservation> reservations_in(const kubelet::ListReply& reply) {
  std::vector<Reservation> reservations;
  for (const kubelet::Pod& pod : reply.pods()) {
    for (const kubelet::Container& container : pod.containers()) {
      Reservation reservation = reservation_of(pod, container);
      if (reservation.plugin_ids.empty() && reservation.render_minors.empty() && reservation.unreadable.empty())
        continue;
      reservations.push_back(std::move(reservation));
    }
  }
  return reservations;
}

}  // namespace

struct KubeletClient::Connection {
  explicit Connection(const std::string& path) : socket(path), stub(open_channel(path)) {}
  ~Connection() {
    queue.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue.Next(&tag, &ok);) {
    }
  }

  grpc::Status call(kubelet::ListReply& reply, const std::atomic<bool>& cancelled) {
    grpc::ClientContext context;
    context.set_deadline(WallClock::now() + kCallDeadline);
    const auto reader = stub.PrepareUnaryCall(&context, "/v1.PodResourcesLister/List", kubelet::ListRequest(), &queue);
    reader->StartCall();
    grpc::Status status;
    reader->Finish(&reply, &status, this);
    void* tag = nullptr;
    bool ok = false;
    while (queue.AsyncNext(&tag, &ok, WallClock::now() + kCancelLatency) == grpc::CompletionQueue::TIMEOUT) {
      if (cancelled) context.TryCancel();
    }
    // gRPC leaves the status as the server sent it, also where the message does not parse.
    return status.ok() && !ok ? grpc::Status(grpc::StatusCode::DATA_LOSS, "the reply is malformed") : status;
  }

  std::string socket;
  grpc::CompletionQueue queue;
  grpc::TemplatedGenericStub<kubelet::ListRequest, kubelet::ListReply> stub;
};

KubeletClient::KubeletClient() = default;
KubeletClient::~KubeletClient() = default;

KubeletReply KubeletClient::list(const std::string& socket) {
  if (auto fault = check_socket(socket)) {
    connection_.reset();
    return {std::move(*fault)};
  }
  if (!connection_ || connection_->socket != socket) connection_ = std::make_unique<Connection>(socket);

  auto message = std::make_unique<kubelet::ListReply>();
  const grpc::Status status = connection_->call(*message, cancelled_);
  KubeletReply reply{working("podresources"), reservations_in(*message)};
  const bool large = message->ByteSizeLong() > kLargeReply;
  message.reset();
  if (large) return_free_heap();  // or the heap stays as large as the reply
  if (status.ok()) return reply;

  connection_.reset();  // a new channel tries at once, where the old would back off for minutes
  const bool answered = status.error_code() != grpc::StatusCode::UNAVAILABLE &&
                        status.error_code() != grpc::StatusCode::DEADLINE_EXCEEDED;
  return {down(answered ? "call_failed" : "unreachable", fmt::format("{}: {}", socket, status.error_message()),
               "Check that the kubelet runs, and that its socket's directory is mounted, not the socket alone.")};
}

}  // namespace wavemeter::workloads
