#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// Why a GPU is not healthy. The metric, doctor and the status page use this table, and scripts/generate-metrics-doc
// writes the hardware alerts and their entries in the runbook from it.
namespace wavemeter::health {

enum class Reason : uint8_t { kGone, kUncorrectableEcc, kRetiredPages, kReset, kPcieDegraded, kXgmiDown, kThrottling };

struct Explanation {
  std::string_view word;     // the label's value
  std::string_view symptom;  // follows "GPU X"
  std::string_view when;
  std::string_view remedy;
  std::string_view alert;
  bool critical = false;
  std::string_view alert_after = {};
  // PromQL for the same state, where it rests on a past that a restarted daemon no longer knows.
  std::string_view from_history = {};
};

// Indexed by Reason.
inline constexpr std::array kExplanations = {
    Explanation{
        .word = "gone",
        .symptom = "has gone",
        .when = "The driver listed the GPU, and no longer does.",
        .remedy = "See whether lspci lists it, and what dmesg says. Drain the node; a board that left the bus usually "
                  "needs a power cycle. If it was removed on purpose, restart the exporter and silence the alert for 6 "
                  "hours.",
        .alert = "AmdGpuMissing",
        .critical = true,
        .alert_after = "5m",
        .from_history = "last_over_time(amdgpu_info[6h]) unless on (job, instance, gpu) amdgpu_info and on (job, "
                        "instance) up == 1"},
    Explanation{
        .word = "uncorrectable_ecc",
        .symptom = "has uncorrectable ECC errors",
        .when = "The driver has counted one since it was loaded. Results computed since then may be wrong.",
        .remedy = "Drain the node, look for RAS messages in dmesg, and reboot. Replace the board if they return.",
        .alert = "AmdGpuUncorrectableErrors",
        .critical = true},
    Explanation{.word = "retired_pages",
                .symptom = "has bad memory pages",
                .when = "A VRAM page waits to be retired or could not be, or over 100 have been.",
                .remedy = "Drain the node and reset the GPU, which retires pending pages. Otherwise replace the board.",
                .alert = "AmdGpuBadPages",
                .alert_after = "5m"},
    Explanation{.word = "reset",
                .symptom = "was reset",
                .when = "The driver reset it in the last 30 minutes, and its tenants lost their memory.",
                .remedy =
                    "dmesg names the ring that timed out, and often the process. If resets follow the board and not "
                    "a workload, drain it. To rule out the counters, see whether they stop after wavemeter pause.",
                .alert = "AmdGpuReset"},
    Explanation{
        .word = "pcie_degraded",
        .symptom = "has a narrow PCIe link",
        .when = "Under load, the link had fewer lanes than both the board and its slot have.",
        .remedy = "Drain the node and cycle its power. If the link stays narrow, reseat the board and its riser.",
        .alert = "AmdGpuPcieLinkDegraded",
        .alert_after = "5m"},
    Explanation{.word = "xgmi_link_down",
                .symptom = "has lost an XGMI link",
                .when = "A link to another GPU was up, and is down. Collective operations slow down or fail.",
                .remedy = "Drain the node and reset it. If the link stays down, the fault is in the hardware.",
                .alert = "AmdGpuXgmiLinkDown",
                .alert_after = "5m",
                .from_history = "amdgpu_xgmi_link_up == 0 and max_over_time(amdgpu_xgmi_link_up[6h]) == 1"},
    Explanation{
        .word = "throttling",
        .symptom = "is slowed by heat",
        .when = "Heat held the clocks down for over 30 s of the last 5 minutes. The power cap does not count.",
        .remedy = "Check the airflow and the fans. One hot board points to its heat sink, all of them to the room.",
        .alert = "AmdGpuThermalThrottling",
        .alert_after = "15m"},
};

constexpr const Explanation& explain(Reason reason) { return kExplanations.at(static_cast<size_t>(reason)); }

}  // namespace wavemeter::health
