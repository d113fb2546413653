#include "collector/sampler/replies.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace wavemeter::sampler {

void send_reply(const protocol::Reply& reply, std::span<const std::byte> results) {
  std::array<iovec, 2> parts = {
      {{const_cast<protocol::Reply*>(&reply), sizeof reply}, {const_cast<std::byte*>(results.data()), results.size()}}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  while (::sendmsg(protocol::kSamplerSocket, &message, MSG_NOSIGNAL) < 0 && errno == EINTR) {
  }
}

void send_fault(DeviceId device, protocol::Reason reason, std::string_view detail) {
  send_reply({.device = device, .reason = reason, .detail = detail});
}

}  // namespace wavemeter::sampler
