#include "base/child.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace wavemeter {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

}  // namespace

Result<pid_t> start_child(ChildSetup setup) {
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &setup.signal_mask);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  int next = 0;
  for (const int descriptor : setup.descriptors) ::posix_spawn_file_actions_adddup2(&actions, descriptor, next++);
  if (next > 0) ::posix_spawn_file_actions_addclosefrom_np(&actions, next);

  const std::vector<char*> arguments = pointers_to(setup.arguments);
  const std::vector<char*> variables = setup.environment ? pointers_to(*setup.environment) : std::vector<char*>();
  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, setup.arguments.at(0).c_str(), &actions, &attributes, arguments.data(),
                                   setup.environment ? variables.data() : environ);
  ::posix_spawn_file_actions_destroy(&actions);
  ::posix_spawnattr_destroy(&attributes);
  if (error != 0) return fail_errno(setup.arguments[0], error);
  return pid;
}

int exit_status_of(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace wavemeter
