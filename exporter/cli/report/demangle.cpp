#include "exporter/cli/report/demangle.h"

#include <cxxabi.h>
#include <fcntl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>

#include "base/fd.h"
#include "exporter/cli/recording/entries.h"

namespace wavemeter::recording {
namespace {

constexpr itimerval kCpuTimeForEach{.it_value = {.tv_usec = 50'000}};
constexpr int kMostFailures = 20;

// Writes each name and a NUL; only the NUL for one that is no C++ name.
[[noreturn]] void serve(std::span<std::string* const> names, int out) {
  std::signal(SIGPROF, SIG_DFL);
  for (const std::string* name : names) {
    ::setitimer(ITIMER_PROF, &kCpuTimeForEach, nullptr);
    int status = 0;
    char* const plain = abi::__cxa_demangle(name->c_str(), nullptr, nullptr, &status);
    const char* const answer = plain != nullptr && std::strlen(plain) <= kLongestText ? plain : "";
    if (::write(out, answer, std::strlen(answer) + 1) < 0) break;
    std::free(plain);
  }
  ::_exit(0);
}

// Returns how many the child got through.
size_t demangle_in_child(std::span<std::string* const> names, size_t& room) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return 0;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> in(::fdopen(ends[0], "r"), std::fclose);
  UniqueFd out(ends[1]);
  const pid_t child = in ? ::fork() : -1;
  if (child < 0) return 0;
  if (child == 0) serve(names, out.get());
  out.reset();
  size_t done = 0;
  std::string answer;
  for (int byte = 0; (byte = std::getc(in.get())) != EOF;) {
    if (byte != 0) {
      answer += static_cast<char>(byte);
      continue;
    }
    if (!answer.empty() && answer.size() <= room) {
      room -= answer.size();
      *names[done] = answer;
    }
    answer.clear();
    ++done;
  }
  ::waitpid(child, nullptr, 0);
  return done;
}

}  // namespace

void demangle(const std::vector<std::string*>& names) {
  std::vector<std::string*> mangled = names;
  std::erase_if(mangled, [](const std::string* name) { return !name->starts_with("_Z"); });
  size_t room = kMostNameBytes;
  size_t done = 0;
  for (int failures = 0; done < mangled.size() && failures < kMostFailures; ++failures) {
    done += demangle_in_child(std::span(mangled).subspan(done), room) + 1;
  }
}

}  // namespace wavemeter::recording
