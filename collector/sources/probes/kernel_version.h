#pragma once

namespace wavemeter::activity {

bool kernel_is_at_least(unsigned major, unsigned minor);

}  // namespace wavemeter::activity
