#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace wavemeter::cli {

// From the best to the worst. Only kFail makes doctor's exit status 1.
enum class Verdict : uint8_t { kOk, kSkip, kWarn, kFail };

constexpr std::string_view name_of(Verdict verdict) {
  constexpr std::array<std::string_view, 4> kNames = {"ok", "skip", "warn", "fail"};
  return kNames.at(static_cast<size_t>(verdict));
}

// One finding of doctor's. It names no workload and no host, so that it can be pasted into a bug.
struct Check {
  std::string name;
  std::string gpu;  // GpuView::name(), or empty for the node
  Verdict verdict = Verdict::kOk;
  std::string reason;  // a stable word, for scripts
  std::string detail;
  std::string remedy;
};

// A check, before it is named.
struct Finding {
  Verdict verdict = Verdict::kOk;
  std::string reason;
  std::string detail;
  std::string remedy;

  Check named(std::string name, std::string gpu) const {
    return {std::move(name), std::move(gpu), verdict, reason, detail, remedy};
  }
};

inline constexpr const char* kReportIt = "Report a bug with this output. Do not rely on this GPU's counts until then.";
inline constexpr const char* kWhenIdle = "Run the self-test again when the GPU is idle.";

}  // namespace wavemeter::cli
