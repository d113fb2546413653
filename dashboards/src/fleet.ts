import { graph, linkedToGpu, page, stack, stat, table } from "./panels.js";
import { DEVICE, DEVICE_LEGEND, NODE, nodeFilter, rate } from "./queries.js";

const byBoard = (series: string) => `sum by (instance, gpu) (${series})`;
const grown = (series: string) => byBoard(`round(increase(${series}[$__range]))`);
const boards = (series: string) =>
  `sum(${series} * on (job, ${DEVICE}) group_left gpu:amdgpu_board_fraction:ratio{${NODE}})`;
const derived = (name: string) => `max by (${DEVICE}) (gpu:amdgpu_${name}:rate5m{${NODE}})`;
const BOARD_LEGEND = "{{instance}} {{gpu}}";

const overview = [
  stat(
    { title: "Nodes", help: "Nodes that report a GPU." },
    "none",
    `count(group by (instance) (amdgpu_info{${NODE}}))`,
  ),
  stat(
    { title: "GPUs", help: "Boards, however they are partitioned." },
    "none",
    `count(group by (instance, gpu) (amdgpu_info{${NODE}}))`,
  ),
  stat(
    { title: "Allocated", help: "GPUs that the kubelet has given out." },
    "short",
    boards("workload:amdgpu_allocated:rate5m"),
  ),
  stat(
    { title: "In use", help: "GPUs' worth of time with work outstanding." },
    "short",
    boards("workload:amdgpu_active:rate5m"),
  ),
  stat({ title: "Power", help: "Drawn by all boards. An APU's includes the CPU." }, "watt", `sum(amdgpu_power_watts{${NODE}})`),
  stat(
    { title: "Memory in use", help: "Of all VRAM." },
    "percentunit",
    `sum(amdgpu_vram_used_bytes{${NODE}}) / sum(amdgpu_vram_total_bytes{${NODE}})`,
  ),
  linkedToGpu(
    table({ title: "Is a busy GPU doing useful work?", help: "Busy with idle arithmetic units means waiting." }, [
      { name: "Busy", unit: "percentunit", query: derived("gpu_busy") },
      { name: "Occupancy", unit: "percentunit", query: derived("occupancy") },
      { name: "Vector", unit: "percentunit", query: derived("valu_busy") },
      { name: "Matrix", unit: "percentunit", query: derived("mfma_busy") },
      { name: "L2 hits", unit: "percentunit", query: derived("l2_hit") },
      { name: "SE imbalance", unit: "percentunit", query: derived("se_imbalance") },
    ]),
  ),
];

const health = [
  linkedToGpu(
    table({ title: "Errors and links", help: "Errors, resets and replays are those of the time range." }, [
      { name: "Healthy", unit: "none", query: byBoard(`amdgpu_healthy{${NODE}}`) },
      { name: "Resets", unit: "none", query: grown(`amdgpu_resets_total{${NODE}}`) },
      {
        name: "Uncorrectable",
        unit: "none",
        query: grown(`amdgpu_ecc_errors_total{${NODE}, severity="uncorrectable"}`),
      },
      { name: "Correctable", unit: "none", query: grown(`amdgpu_ecc_errors_total{${NODE}, severity="correctable"}`) },
      { name: "Retired pages", unit: "none", query: byBoard(`amdgpu_retired_pages{${NODE}}`) },
      { name: "PCIe replays", unit: "none", query: grown(`amdgpu_pcie_replays_total{${NODE}}`) },
      {
        name: "PCIe width",
        unit: "percentunit",
        query: byBoard(`amdgpu_pcie_link_lanes{${NODE}} / amdgpu_pcie_link_max_lanes`),
      },
      { name: "XGMI links up", unit: "none", query: byBoard(`amdgpu_xgmi_link_up{${NODE}}`) },
    ]),
  ),
];

const limits = [
  graph({ title: "Time throttled", help: "The worst GPU for each cause." }, "percentunit", {
    "{{cause}}": `max by (cause) (${rate(`amdgpu_throttled_seconds_total{${NODE}}`)})`,
  }),
  graph({ title: "Closest to the power cap", help: "Power over its cap, for the top ten." }, "percentunit", {
    [BOARD_LEGEND]: `topk(10, amdgpu_power_watts{${NODE}} / amdgpu_power_cap_watts)`,
  }),
  graph({ title: "Least thermal margin", help: "Degrees below the critical limit, for the ten closest." }, "celsius", {
    [BOARD_LEGEND]: `bottomk(10, min by (instance, gpu) (
      amdgpu_temperature_limit_celsius{${NODE}, limit="critical"} - ignoring (limit) amdgpu_temperature_celsius))`,
  }),
];

const trust = [
  stack({ title: "How time was attributed", help: "Estimated time is not fit for invoices." }, "percentunit", {
    "{{method}}": `sum by (method) (${rate(`amdgpu_workload_active_seconds_total{${NODE}}`)})
      / scalar(sum(${rate(`amdgpu_workload_active_seconds_total{${NODE}}`)}))`,
  }),
  stack({ title: "Whose time it was", help: "Unattributed and overflow have no named owner." }, "percentunit", {
    "{{kind}}": `sum by (kind) (workload:amdgpu_active:rate5m{${NODE}})
      / scalar(sum(workload:amdgpu_active:rate5m{${NODE}}))`,
  }),
  stack({ title: "Energy source", help: "Boards by source: an accumulator, or integrated power." }, "none", {
    "{{source}}": `sum by (source) (amdgpu_energy_source_info{${NODE}})`,
  }),
  graph(
    { title: "Counter coverage", help: "Share of time for the least counted event; the ten lowest." },
    "percentunit",
    {
      [DEVICE_LEGEND]: `bottomk(10, min by (${DEVICE}) (${rate(`amdgpu_event_seconds_total{${NODE}}`)}))`,
    },
  ),
  graph({ title: "Lost data", help: "Per second, over all nodes." }, "short", {
    "dropped windows": `sum(${rate(`amdgpu_event_dropped_windows_total{${NODE}}`)})`,
    "seconds without energy": `sum(${rate(`amdgpu_energy_unmeasured_seconds_total{${NODE}}`)})`,
  }),
  graph({ title: "Age of the counters", help: "At the scrape; the ten oldest. Idle GPUs are not read." }, "s", {
    [DEVICE_LEGEND]: `topk(10, timestamp(wavemeter_counters_last_read_timestamp_seconds{${NODE}})
      - wavemeter_counters_last_read_timestamp_seconds)`,
  }),
  table({ title: "Collectors", help: "How many are in each state. `wavemeter doctor` explains one on its node." }, [
    { name: "Count", unit: "none", query: `count by (collector, reason) (wavemeter_collector_info{${NODE}})` },
  ]),
];

export const fleet = page({
  name: "fleet",
  title: "Fleet",
  since: "now-6h",
  variables: [nodeFilter()],
  rows: {
    Overview: overview,
    "Which GPU should be drained?": health,
    "Is power or heat costing throughput?": limits,
    "Can these numbers go on an invoice?": trust,
  },
});
