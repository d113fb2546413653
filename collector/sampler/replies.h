#pragma once

#include <span>
#include <string_view>

#include "collector/sampler/protocol/messages.h"

// Safe from any thread. A daemon that is gone is noticed by the thread that reads its requests.
namespace wavemeter::sampler {

void send_reply(const protocol::Reply& reply, std::span<const std::byte> results = {});
void send_fault(DeviceId device, protocol::Reason reason, std::string_view detail);

}  // namespace wavemeter::sampler
