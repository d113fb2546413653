#include "base/capabilities.h"

#include <sys/capability.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>
#include <memory>

namespace wavemeter {

Result<> keep_only_capabilities(std::vector<int> wanted) {
  const std::unique_ptr<_cap_struct, int (*)(void*)> held(::cap_get_proc(), ::cap_free);
  if (!held) return fail_errno("reading capabilities", errno);
  const auto holds = [&](int capability) {
    cap_flag_value_t value = CAP_CLEAR;
    return ::cap_get_flag(held.get(), capability, CAP_EFFECTIVE, &value) == 0 && value == CAP_SET;
  };
  const auto needs_stand_in = [&](int capability) {
    return (capability == CAP_PERFMON || capability == CAP_BPF) && !holds(capability);
  };
  if (std::ranges::any_of(wanted, needs_stand_in)) wanted.push_back(CAP_SYS_ADMIN);

  const bool may_narrow_bounds = holds(CAP_SETPCAP);
  for (int capability = 0; capability < ::cap_max_bits(); ++capability) {
    if (std::ranges::count(wanted, capability) > 0) continue;
    if (may_narrow_bounds) ::cap_drop_bound(capability);
    for (const cap_flag_t set : {CAP_EFFECTIVE, CAP_PERMITTED, CAP_INHERITABLE}) {
      ::cap_set_flag(held.get(), set, 1, &capability, CAP_CLEAR);
    }
  }
  // Without this, a child of root would get back whatever is still in the bounding set.
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (::cap_set_proc(held.get()) != 0) return fail_errno("dropping capabilities", errno);
  return {};
}

}  // namespace wavemeter
