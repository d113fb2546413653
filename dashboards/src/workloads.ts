import { filter, graph, linkedToGpu, page, stack, table } from "./panels.js";
import { DEVICE, NODE, WORKLOAD, byWorkload, memoryHeld, named, nodeFilter, overRange, rate } from "./queries.js";
import { roofline } from "./roofline.js";

const CHOSEN = `${NODE}, namespace=~"$namespace", pod=~"$pod"`;
const ALL_SERIES = "amdgpu_workload_energy_joules_total";

const perWorkload = (series: string) => `sum by (${WORKLOAD}) (${series})`;
const perDevice = (series: string) => `sum by (${WORKLOAD}, ${DEVICE}) (${series})`;
const hours = (what: string) =>
  `${perWorkload(overRange(`workload:amdgpu_${what}_gpu_seconds:increase1m{${CHOSEN}}`))} / 3600`;
const events = (event: string) => byWorkload(rate(`amdgpu_workload_${event}_total{${CHOSEN}}`));
const top = (series: string) => `topk(20, ${series})`;

const pace = `workload:amdgpu_pace_of_peers:ratio{${CHOSEN}}`;
const active = `workload:amdgpu_active:rate5m{${CHOSEN}}`;
const memory = memoryHeld(CHOSEN);
const shareOf = (kind: string) => `sum by (workload, instance, gpu) (${named(`amdgpu_workload_${kind}_bytes{${CHOSEN}}`)})
  / on (instance, gpu) group_left max by (instance, gpu) (amdgpu_${kind}_total_bytes)`;
const watts = `workload:amdgpu_watts:rate5m{${CHOSEN}}`;

const idle = [
  table(
    {
      title: "Idle GPU-hours",
      help: "Allocated less used, over the time range. A partition is its fraction of a GPU.",
    },
    [
      {
        name: "Idle",
        unit: "suffix: h",
        query: `clamp_min(${hours("allocated")} - ${hours("used")} or ${hours("allocated")}, 0)`,
      },
      { name: "Allocated", unit: "suffix: h", query: hours("allocated") },
      { name: "Used", unit: "suffix: h", query: hours("used") },
      { name: "Memory held", unit: "bytes", query: perWorkload(memory) },
    ],
  ),
];

const use = [
  stack({ title: "Devices in use", help: "GPUs or partitions kept busy; the top 20." }, "short", {
    "{{workload}}": top(byWorkload(active)),
  }),
  stack({ title: "Power", help: "Active and idle; the top 20." }, "watt", { "{{workload}}": top(byWorkload(watts)) }),
  stack({ title: "Memory", help: "VRAM and GTT; the top 20." }, "bytes", { "{{workload}}": top(byWorkload(memory)) }),
  graph({ title: "Waves", help: "Counted per second; the top 20. Rotation lowers it." }, "ops", {
    "{{workload}}": top(events("sq_waves")),
  }),
  graph({ title: "L2 hits", help: "The 20 lowest." }, "percentunit", {
    "{{workload}}": `bottomk(20, ${events("gl2c_hit")} / (${events("gl2c_hit")} + ${events("gl2c_miss")} > 0))`,
  }),
  graph({ title: "Work per joule", help: "Instructions over energy; the top 20. Rotation lowers it." }, "short", {
    "{{workload}}": top(`${events("sq_instructions")} / (${byWorkload(watts)} > 0)`),
  }),
];

const figure = (name: string) => `workload:amdgpu_${name}:rate5m{${CHOSEN}}`;
const meanOverDevices = (name: string) => `avg by (workload) (sum by (workload, ${DEVICE}) (${named(figure(name))}))`;
// Containers' ratios do not add up.
const highestPerDevice = (name: string) => `max by (${WORKLOAD}, ${DEVICE}) (${figure(name)})`;
const byPrecision = (line: (name: string) => string) =>
  Object.fromEntries(
    ["flops_f64", "flops_f32", "flops_f16", "flops_bf16", "flops_f8", "ops_i8"].map((name) => [
      `{{workload}} ${name.replace(/.*_/, "")}`,
      `topk(10, ${line(name)} > 0)`,
    ]),
  );

const limits = [
  linkedToGpu(
    table({ title: "Against the roofs", help: "Now. A figure whose events are not counted is blank." }, [
      { name: "Compute use", unit: "percentunit", query: perDevice(figure("compute_use")) },
      { name: "Memory use", unit: "percentunit", query: perDevice(figure("mem_traffic_of_peak")) },
      { name: "Busy", unit: "percentunit", query: perDevice(active) },
      { name: "FLOP/s", unit: "flops", query: perDevice(figure("flops")) },
      { name: "Traffic", unit: "Bps", query: perDevice(figure("mem_traffic")) },
      { name: "Occupancy", unit: "percentunit", query: highestPerDevice("occupancy") },
      { name: "L2 hits", unit: "percentunit", query: highestPerDevice("l2_hit") },
    ]),
  ),
  graph(
    { title: "FLOP/s by precision", help: "Vector and matrix units, from MI200 on; the top 10 of each.", width: 12 },
    "flops",
    byPrecision((name) => byWorkload(figure(name))),
  ),
  graph(
    { title: "Share of the peak FLOP/s", help: "The mean over a workload's devices; the top 10 of each.", width: 12 },
    "percentunit",
    byPrecision((name) => meanOverDevices(`${name}_of_peak`)),
  ),
  graph({ title: "Memory bandwidth", help: "The top 10 of each. It needs the memory preset." }, "Bps", {
    "{{workload}} read": `topk(10, ${byWorkload(`(${figure("mem_read")} or ${figure("mem_read_at_most")})`)})`,
    "{{workload}} written": `topk(10, ${byWorkload(figure("mem_write"))})`,
  }),
  graph({ title: "Share of the peak bandwidth", help: "The mean over a workload's devices; the top 20." }, "percentunit", {
    "{{workload}}": top(meanOverDevices("mem_traffic_of_peak")),
  }),
  graph({ title: "Occupancy", help: "Wave slots in use, while busy; the 20 lowest." }, "percentunit", {
    "{{workload}}": `bottomk(20, avg by (workload) (${named(figure("occupancy"))}))`,
  }),
  roofline(CHOSEN),
];

const stragglers = [
  graph(
    {
      title: "Slowest GPUs of each job",
      help: "Clock, time unthrottled and waves launched, against the median of the job's GPUs on that node.",
      width: 12,
    },
    "percentunit",
    {
      "{{workload}} {{gpu}} {{partition}} {{measure}}": `bottomk(20, min by (workload, measure, ${DEVICE}) (${named(pace)}))`,
    },
  ),
  graph(
    { title: "Closest to running out of memory", help: "Share of the VRAM, or of an APU's GTT; the top 20.", width: 12 },
    "percentunit",
    {
      "{{workload}} {{gpu}}": top(`${shareOf("gtt")} and on (instance, gpu) amdgpu_apu_info or ${shareOf("vram")}`),
    },
  ),
  linkedToGpu(
    table({ title: "Workloads by GPU", help: "Now." }, [
      { name: "Busy", unit: "percentunit", query: perDevice(active) },
      { name: "Power", unit: "watt", query: perDevice(watts) },
      { name: "Memory", unit: "bytes", query: perDevice(memory) },
    ]),
  ),
];

export const workloads = page({
  name: "workloads",
  title: "Workloads",
  since: "now-6h",
  variables: [
    nodeFilter(),
    filter("namespace", "namespace", `${ALL_SERIES}{${NODE}}`),
    filter("pod", "pod", `${ALL_SERIES}{${NODE}, namespace=~"$namespace"}`),
  ],
  rows: {
    "Who holds a GPU and does not use it?": idle,
    "What does each workload do?": use,
    "What holds each workload back?": limits,
    "Where is the straggler, and who is about to run out of memory?": stragglers,
  },
});
