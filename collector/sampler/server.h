#pragma once

namespace wavemeter::sampler {

// Hands the daemon's requests to a thread for each device, so that a slow GPU delays no other. At the end of the
// stream it stops every device's counters, and ends the process.
[[noreturn]] void serve_requests();

}  // namespace wavemeter::sampler
