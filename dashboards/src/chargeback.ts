import { type Column, type Panel, graph, page, setting, stack, stat, table } from "./panels.js";
import { overRange } from "./queries.js";

const hours = (what: string, matchers = "") =>
  `${overRange(`team:amdgpu_${what}_gpu_seconds:increase1m{${matchers}}`)} / 3600`;
const kilowattHours = (matchers = "") => `${overRange(`team:amdgpu_energy_joules:increase1m{${matchers}}`)} / 3.6e6`;

// `or` keeps the rows of both sides only if a label tells them apart.
const cost = `label_replace(${hours("allocated")} * $gpu_hour_price, "item", "time", "", "")
  or ${kilowattHours()} * $kwh_price`;

function bill(title: string, help: string, labels: string): Panel {
  const column = (name: string, unit: Column["unit"], series: string) => ({
    name,
    unit,
    query: `sum by (${labels}) (${series})`,
  });
  return table({ title, help }, [
    column("Cost", "short", cost),
    column("Allocated", "suffix: h", hours("allocated")),
    column("Used", "suffix: h", hours("used")),
    column("Of which estimated", "suffix: h", hours("used", 'method="estimated"')),
    column("Active energy", "kwatth", kilowattHours('share="active"')),
    column("Idle energy", "kwatth", kilowattHours('share="idle"')),
    column("Of both, APUs' with their CPUs", "kwatth", `${kilowattHours('includes_cpu="true"')} or 0 * ${kilowattHours()}`),
  ]);
}

const totals = [
  stat({ title: "Cost", help: "Allocated hours and all energy, at the prices above." }, "short", `sum(${cost})`),
  stat(
    { title: "Allocated", help: "GPU-hours. A partition is its fraction of a GPU." },
    "suffix: h",
    `sum(${hours("allocated")})`,
  ),
  stat({ title: "Used", help: "GPU-hours with work outstanding." }, "suffix: h", `sum(${hours("used")})`),
  stat({ title: "Energy", help: "Of the GPUs. An APU's includes the CPU." }, "kwatth", `sum(${kilowattHours()})`),
  stat(
    { title: "Energy with no owner", help: "Mostly idle GPUs that nobody holds." },
    "kwatth",
    `sum(${kilowattHours('kind="unattributed"')})`,
  ),
  stat(
    {
      title: "Time not estimated",
      help: "Used time in which one workload had the GPU, or packets told workloads apart. The rest is a guess.",
    },
    "percentunit",
    `sum(${hours("used", 'method!="estimated"')}) / sum(${hours("used")})`,
  ),
  bill(
    "By team",
    "From the pod label `team`, through kube_pod_labels. The row without a team is all the rest.",
    "team",
  ),
  bill("By namespace", "Workloads outside Kubernetes are listed by kind.", "kind, namespace"),
];

const power = [
  stack({ title: "Power by namespace", help: "It adds up to the GPUs' power." }, "watt", {
    "{{kind}} {{namespace}}": "sum by (kind, namespace) (workload:amdgpu_watts:rate5m)",
  }),
  stack({ title: "Active and idle power", help: "Idle power goes to whoever holds the GPU." }, "watt", {
    "{{share}}": "sum by (share) (team:amdgpu_watts:rate5m)",
  }),
  graph(
    { title: "How energy is split", help: "Boards on the counter model, or on busy time when it fits badly." },
    "none",
    {
      "{{method}}": "sum by (method) (amdgpu_power_model_info)",
    },
  ),
];

export const chargeback = page({
  name: "chargeback",
  title: "Energy and chargeback",
  since: "now/M",
  variables: [setting("gpu_hour_price", "Price of a GPU-hour", "2"), setting("kwh_price", "Price of a kWh", "0.15")],
  rows: { "What does each team owe this month?": totals, "Where does the power go?": power },
});
