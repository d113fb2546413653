#include "emulator/cli/launch.h"

#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "emulator/node/identity.h"

namespace emu {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRocrVariable = "WAVEMETER_ROCR_PATH";
constexpr int kCannotRun = 127;

std::string variable(const char* name, const std::string& fallback = "") {
  const char* value = getenv(name);
  return value == nullptr || *value == '\0' ? fallback : value;
}

// Puts `item` at the front of a variable's list.
std::string listed_first(const std::string& item, const char* name) {
  std::string rest = variable(name);
  if (rest.find(item) != std::string::npos) return rest;
  return rest.empty() ? item : fmt::format("{}:{}", item, rest);
}

bool has_rocr(const std::string& prefix) {
  std::error_code unreadable;
  return fs::exists(prefix + "/lib/libhsa-runtime64.so.1", unreadable);
}

// ROCm's newer packages put each release into a folder of its own, core-X.Y. Empty if there is no ROCr.
std::string rocr_prefix_in(const std::string& tree) {
  if (has_rocr(tree)) return fs::absolute(tree);
  std::string newest;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(tree, unreadable)) {
    const std::string path = fs::absolute(entry.path());
    const bool release = fnmatch("core-[0-9]*.[0-9]*", entry.path().filename().c_str(), 0) == 0;
    if (release && has_rocr(path) && strverscmp(path.c_str(), newest.c_str()) > 0) newest = path;
  }
  return newest;
}

const fs::path& own_program() {
  static const fs::path kPath = fs::read_symlink("/proc/self/exe");
  return kPath;
}

// The build directory is laid out as an installation is.
std::string preload_library() {
  const fs::path path = own_program().parent_path().parent_path() / EMU_LIBRARY_DIR / "libwavemeter-emu-preload.so";
  if (!fs::exists(path)) throw std::runtime_error(fmt::format("{} is missing", path.string()));
  if (path.string().find_first_of(" :") != std::string::npos) {
    throw std::runtime_error(fmt::format("LD_PRELOAD cannot hold a path with a space or a colon: {}", path.string()));
  }
  return path;
}

// Ready for exec, so that a forked child need not allocate.
class Image {
 public:
  explicit Image(const Program& program) : words_(program.words) {
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string name(*entry, strcspn(*entry, "="));
      if (!program.variables.contains(name)) variables_.emplace_back(*entry);
    }
    for (const auto& [name, value] : program.variables) {
      if (!value.empty()) variables_.push_back(fmt::format("{}={}", name, value));
    }
    for (std::string& word : words_) argv_.push_back(word.data());
    for (std::string& entry : variables_) envp_.push_back(entry.data());
    argv_.push_back(nullptr);
    envp_.push_back(nullptr);
  }

  [[noreturn]] void execute() const {
    execvpe(argv_[0], argv_.data(), envp_.data());
    dprintf(STDERR_FILENO, "wavemeter-emu: cannot run %s: %m\n", argv_[0]);
    _exit(kCannotRun);
  }

 private:
  std::vector<std::string> words_;
  std::vector<std::string> variables_;
  std::vector<char*> argv_;
  std::vector<char*> envp_;
};

}  // namespace

std::string choose_rocr(const std::string& option, const std::vector<Slotted>& boards) {
  const std::string asked_for = option.empty() ? variable(kRocrVariable) : option;
  if (asked_for == "system") return "";
  if (!asked_for.empty()) {
    if (std::string prefix = rocr_prefix_in(asked_for); !prefix.empty()) return prefix;
    // The variable may name a missing ROCr on purpose, to see what COMMAND makes of it.
    if (!option.empty()) {
      throw std::runtime_error(fmt::format("--rocr: there is no {}/lib/libhsa-runtime64.so.1", option));
    }
    return fs::absolute(asked_for);
  }
  const std::string cache =
      variable("WAVEMETER_CACHE", variable("XDG_CACHE_HOME", variable("HOME") + "/.cache") + "/wavemeter");
  constexpr std::array kFolders = {"/rocr-6.3.3", "/rocr-unstable", "/rocr-experimental"};
  Rocr newest = Rocr::kPinned;
  for (const Slotted& slot : boards) newest = std::max(newest, slot.board->chip.rocr);
  for (const std::string& tree : {cache + kFolders.at(static_cast<size_t>(newest)), std::string("/opt/rocm")}) {
    if (std::string prefix = rocr_prefix_in(tree); !prefix.empty()) return prefix;
  }
  return "";
}

Variables node_variables(const std::string& state_dir, const std::string& rocr) {
  Variables variables = {{"LD_PRELOAD", listed_first(preload_library(), "LD_PRELOAD")},
                         // AddressSanitizer would otherwise insist on being loaded first.
                         {"ASAN_OPTIONS", listed_first("verify_asan_link_order=0", "ASAN_OPTIONS")},
                         {wire::kNodeVariable, state_dir},
                         {"WAVEMETER_PATH_SYSFS", fmt::format("{}/{}", state_dir, wire::kSysfsFolder)},
                         {kRocrVariable, rocr}};
  const auto unless_set = [&](const char* name, const std::string& value) { variables[name] = variable(name, value); };
  unless_set("WAVEMETER_PATH_CONTAINER_LOGS", fmt::format("{}/{}", state_dir, kLogFolder));
  unless_set("WAVEMETER_PATH_STATE", state_dir + "/state");
  unless_set("WAVEMETER_PATH_CONTROL_SOCKET", state_dir + "/state/control.sock");
  unless_set("WAVEMETER_PATH_KUBELET_SOCKET", state_dir + "/kubelet.sock");
  unless_set("WAVEMETER_EBPF_HOOK", "tracepoint");
  return variables;
}

Program command_program(const std::string& state_dir, const std::string& rocr, std::vector<std::string> words) {
  if (words.empty()) throw std::runtime_error("a COMMAND is missing; see --help");
  return {std::move(words), node_variables(state_dir, rocr)};
}

Program tenant_program(const std::string& state_dir, const std::string& rocr, const std::string& tenant_id) {
  Program program{{own_program(), "run-tenant"}, node_variables(state_dir, rocr)};
  program.variables[wire::kTenantVariable] = tenant_id;
  if (!rocr.empty()) program.variables["LD_LIBRARY_PATH"] = listed_first(rocr + "/lib", "LD_LIBRARY_PATH");
  // A tenant holds the VRAM that its entry names, and has one GPU whatever the caller hides.
  program.variables["HSA_SCRATCH_SINGLE_LIMIT"] = "0";
  program.variables["ROCR_VISIBLE_DEVICES"] = "";
  return program;
}

void become(const Program& program) { Image(program).execute(); }

int spawn(const Program& program, int orphan_signal, bool own_process_group) {
  const Image image(program);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, orphan_signal);
  if (own_process_group) setpgid(0, 0);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  image.execute();
}

}  // namespace emu
