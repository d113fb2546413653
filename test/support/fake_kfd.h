#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

// The calls that a ROCm process makes to create and destroy a queue, for tests that have no ROCr.
namespace wavemeter::testing {

// Where ROCr's amd_queue_t has the indices.
struct QueueMemory {
  std::array<uint64_t, 7> before;
  volatile uint64_t write;
  std::array<uint64_t, 8> between;
  volatile uint64_t read;
};
static_assert(offsetof(QueueMemory, write) == 56 && offsetof(QueueMemory, read) == 128);

// As in kfd_ioctl.h.
struct CreateQueueArguments {
  uint64_t ring_address = 0;
  const volatile uint64_t* write_index = nullptr;
  const volatile uint64_t* read_index = nullptr;
  uint64_t doorbell_offset = 0;
  uint32_t ring_size = 0;
  uint32_t gpu_id = 0;
  uint32_t queue_type = 2;  // AQL
  uint32_t percentage = 0;
  uint32_t priority = 0;
  uint32_t queue_id = 0;
  std::array<uint64_t, 4> rest{};
};

inline bool create_queue(int fd, uint32_t gpu_id, uint32_t queue_id, const QueueMemory& memory, char type_byte = 'K') {
  CreateQueueArguments arguments{
      .write_index = &memory.write, .read_index = &memory.read, .gpu_id = gpu_id, .queue_id = queue_id};
  return ::ioctl(fd, _IOWR(type_byte, 2, CreateQueueArguments), &arguments) == 0;
}

// With an AQL ring.
inline bool create_queue(int fd, uint32_t gpu_id, uint32_t queue_id, const QueueMemory& memory,
                         std::span<const std::byte> ring) {
  CreateQueueArguments arguments{.ring_address = reinterpret_cast<uintptr_t>(ring.data()),
                                 .write_index = &memory.write,
                                 .read_index = &memory.read,
                                 .ring_size = static_cast<uint32_t>(ring.size()),
                                 .gpu_id = gpu_id,
                                 .queue_id = queue_id};
  return ::ioctl(fd, _IOWR('K', 2, CreateQueueArguments), &arguments) == 0;
}

inline bool destroy_queue(int fd, uint64_t queue_id) { return ::ioctl(fd, _IOWR('K', 3, uint64_t), &queue_id) == 0; }

// From now on this thread's ioctls do nothing and succeed, so any character device can stand in for /dev/kfd.
inline bool make_ioctls_succeed() {
  std::array<sock_filter, 4> filter = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{filter.size(), filter.data()};
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace wavemeter::testing
