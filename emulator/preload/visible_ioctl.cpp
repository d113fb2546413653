#include "emulator/preload/visible_ioctl.h"

#include <linux/filter.h>
#include <linux/kfd_ioctl.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <iterator>

namespace emu::preload {
namespace {

// The size of the argument differs between versions of ROCr.
constexpr uint32_t kTypeAndNumber = 0xFFFF;

bool install_filter() {
  sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, kTypeAndNumber),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AMDKFD_IOC_CREATE_QUEUE & kTypeAndNumber, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AMDKFD_IOC_DESTROY_QUEUE & kTypeAndNumber, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),  // error number 0
  };
  const sock_fprog program{std::size(steps), steps};
  const auto install = [&] { return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) == 0; };
  return install() || (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && install());
}

}  // namespace

void repeat_for_probes(int fd, uint32_t command, void* argument) {
  // A filter belongs to one thread. Without it the queue works, and probes miss it.
  thread_local const bool kFiltered = install_filter();
  if (kFiltered) syscall(SYS_ioctl, fd, command, argument);
}

}  // namespace emu::preload
