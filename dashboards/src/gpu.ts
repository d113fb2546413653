import { choice, filter, graph, heatMap, page, stack, table } from "./panels.js";
import { WORKLOAD, byWorkload, memoryHeld, named, rate } from "./queries.js";

const BOARD = 'instance="$node", gpu="$gpu"';
const DEVICE = `${BOARD}, partition=~"$partition"`;

const mean = (name: string) => `avg(gpu:amdgpu_${name}:rate5m{${DEVICE}})`;
const total = (name: string) => `sum(gpu:amdgpu_${name}:rate5m{${DEVICE}})`;

/** An event's rate in each unit, while it was counted. The label `unit` joins those of `labels` that a series has. */
function perUnit(event: string, labels: string[]): string {
  const rates = `${rate(`amdgpu_${event}_total{${DEVICE}}`)} / on (job, partition) group_left ()
    (${rate(`amdgpu_event_seconds_total{${DEVICE}, event="${event}"}`)} > 0)`;
  const joined = `label_join(${rates}, "unit", ".", "partition", ${labels.map((label) => `"${label}"`).join(", ")})`;
  return `sum by (unit) (label_replace(${joined}, "unit", "$1", "unit", "[.]*(.*?)[.]*"))`;
}

const tenants = [
  stack({ title: "Share of time", help: "Overlapping time is split. Each partition counts as 100%." }, "percentunit", {
    "{{workload}}": byWorkload(`workload:amdgpu_active:rate5m{${DEVICE}}`),
  }),
  stack({ title: "Memory held", help: "VRAM, and system memory held through the GPU (GTT)." }, "bytes", {
    "{{workload}} {{memory}}": `sum by (workload, memory) (${named(memoryHeld(DEVICE))})`,
  }),
  stack({ title: "Power", help: "It adds up to the board's, which on an APU includes the CPU." }, "watt", {
    "{{workload}}": byWorkload(`workload:amdgpu_watts:rate5m{${DEVICE}}`),
  }),
  table({ title: "Use and allocation", help: "A row with use and no allocation went around the scheduler." }, [
    {
      name: "Used",
      unit: "percentunit",
      query: `sum by (partition, ${WORKLOAD}) (workload:amdgpu_active:rate5m{${DEVICE}})`,
    },
    {
      name: "Allocated",
      unit: "percentunit",
      query: `sum by (partition, ${WORKLOAD}) (workload:amdgpu_allocated:rate5m{${DEVICE}})`,
    },
  ]).height(6),
];

const work = [
  graph({ title: "Busy", help: "Occupancy on RDNA needs the occupancy preset." }, "percentunit", {
    GPU: mean("gpu_busy"),
    "compute units": mean("cu_busy"),
    occupancy: mean("occupancy"),
  }),
  graph(
    { title: "Units at work", help: "Of the busy cycles. Matrix units are counted on MI200 and later." },
    "percentunit",
    {
      vector: mean("valu_busy"),
      matrix: mean("mfma_busy"),
      "memory addressing (TA)": mean("ta_busy"),
    },
  ),
  graph({ title: "Waves", help: "Launched per second." }, "ops", { waves: total("sq_waves_events") }),
  graph(
    { title: "L2 hits and stalls", help: "Stalls are those of the command processor, while busy." },
    "percentunit",
    {
      "L2 hits": mean("l2_hit"),
      "CPC stalled": mean("cpc_stall"),
    },
  ),
  graph({ title: "Memory bandwidth", help: "Between L2 and memory. Most of it needs the memory preset." }, "Bps", {
    read: `${total("mem_read")} or ${total("mem_read_at_most")}`,
    written: total("mem_write"),
  }),
  graph({ title: "Work per joule", help: "Instructions, over the whole board's energy." }, "short", {
    instructions: `${total("sq_instructions_events")} / sum(rate(amdgpu_energy_joules_total{${BOARD}}[5m]))`,
  }),
];

const units = [
  heatMap(
    {
      title: "Waves by SE, SA and WGP",
      help: "Rows are SE.SA.WGP on RDNA3 and 4, and SEs on RDNA2. On GFX9 they are XCC.SE, after any partition.",
    },
    "ops",
    perUnit("sq_waves", ["xcc", "se", "sa", "wgp"]),
  ),
  heatMap(
    {
      title: "L2 misses by channel",
      help: "A bright row is an access pattern that favours one channel. GFX9: XCC.channel.",
    },
    "ops",
    perUnit("gl2c_miss", ["xcc", "channel"]),
  ),
  graph(
    { title: "SE imbalance", help: "How much busier the busiest shader engine is than the mean.", width: 12 },
    "percentunit",
    {
      imbalance: mean("se_imbalance"),
    },
  ),
  graph({ title: "VRAM and GTT", help: "With where the last hour's trend leads VRAM in another.", width: 12 }, "bytes", {
    used: `sum(amdgpu_vram_used_bytes{${BOARD}})`,
    "in an hour": `clamp_min(sum(predict_linear(amdgpu_vram_used_bytes{${BOARD}}[1h], 3600)), 0)`,
    total: `sum(amdgpu_vram_total_bytes{${BOARD}})`,
    "GTT used": `sum(amdgpu_gtt_used_bytes{${BOARD}})`,
  }),
];

const sensors = [
  graph({ title: "Power and its cap", help: "For the whole board. An APU's includes the CPU.", width: 6 }, "watt", {
    power: `amdgpu_power_watts{${BOARD}}`,
    cap: `amdgpu_power_cap_watts{${BOARD}}`,
  }),
  graph({ title: "Temperatures", help: "By sensor.", width: 6 }, "celsius", {
    "{{sensor}}": `amdgpu_temperature_celsius{${BOARD}}`,
  }),
  graph({ title: "Clocks", help: "sclk drives the shaders, and mclk the memory.", width: 6 }, "hertz", {
    "{{clock}}": `amdgpu_clock_hertz{${BOARD}}`,
  }),
  graph({ title: "Time throttled", help: "By cause.", width: 6 }, "percentunit", {
    "{{cause}}": rate(`amdgpu_throttled_seconds_total{${BOARD}}`),
  }),
];

export const gpu = page({
  name: "gpu",
  title: "One GPU",
  since: "now-1h",
  variables: [
    choice("node", "instance", "amdgpu_info"),
    choice("gpu", "gpu", 'amdgpu_info{instance="$node"}'),
    filter("partition", "partition", `amdgpu_info{${BOARD}}`),
  ],
  rows: {
    "Who is on this GPU, and should they be?": tenants,
    "Is it doing useful work?": work,
    "Is the work spread evenly, and will it fit?": units,
    "Is power or heat costing throughput?": sensors,
  },
});
