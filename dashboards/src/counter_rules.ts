// Turns the formulas into recording rules.
import { type Formula, formulas, plainTerms } from "./formulas.js";

const DIMENSIONS = "xcc, se, sa, wgp, cu, channel";
const BUSY = "rate(amdgpu_busy_seconds_total[5m]) / rate(amdgpu_busy_measured_seconds_total[5m])";
const TERM = /\$(\w+)(\.peak)?/g;

const HEADER = `# Generated from dashboards/src/formulas.ts by \`npm run generate\`.
# Each event is divided by the time for which it was counted, so that events from different passes can be combined.
groups:
  - name: wavemeter-counters
    rules:
`;

const rule = (name: string, lines: string[]) =>
  `      - record: ${name}\n        expr: |-\n${lines.map((line) => `          ${line}\n`).join("")}`;

const rateName = (event: string, peak?: string) => `gpu:amdgpu_${event}_events:${peak ? "peak_" : ""}rate5m`;

const perCountedSecond = (event: string) =>
  `/ ignoring (event) (rate(amdgpu_event_seconds_total{event="${event}"}[5m]) > 0)`;

const rateRule = (event: string) =>
  rule(rateName(event), [`sum without (${DIMENSIONS}) (rate(amdgpu_${event}_total[5m]))`, perCountedSecond(event)]);

// Where counters.dimensions sums several units into one series, this is their mean.
function peakRule(event: string): string {
  const units = event.startsWith("ta_") ? "amdgpu_compute_units" : "amdgpu_xccs";
  return rule(rateName(event, "peak"), [
    `max without (${DIMENSIONS}) (rate(amdgpu_${event}_total[5m]))`,
    `* clamp_max(count without (${DIMENSIONS}) (amdgpu_${event}_total) / ${units}, 1)`,
    perCountedSecond(event),
  ]);
}

function formulaRule({ name, byTarget }: Formula): string {
  const cases = Object.entries(byTarget).map(([targets, formula]) => {
    const expression = formula
      .replace(TERM, (_, event: string, peak?: string) => rateName(event, peak))
      .replace("BUSY", BUSY)
      .replace("CUS", "amdgpu_compute_units")
      .replace("SIMDS", "amdgpu_simds");
    // An idle GPU gives 0/0. That is no measurement, so it gets no series.
    const finite = `clamp_min(${expression}, 0) < Inf`;
    if (targets === "all") return finite;
    return `${finite}\n  and on (job, instance, gpu, partition) amdgpu_info{target=~"${targets}"}`;
  });
  return rule(`gpu:amdgpu_${name}:rate5m`, cases.join("\nor\n").split("\n"));
}

// How much busier the busiest shader engine is than the mean one.
function imbalanceRule(): string {
  const engines = 'sum without (sa, wgp, cu) (rate(amdgpu_sq_busy_cycles_total{se!=""}[5m]))';
  return rule("gpu:amdgpu_se_imbalance:rate5m", [
    `max without (xcc, se) (${engines})`,
    `/ (avg without (xcc, se) (${engines}) > 0) - 1`,
  ]);
}

export function counterRules(): string {
  const expressions = [...formulas.flatMap(({ byTarget }) => Object.values(byTarget)), ...plainTerms];
  const terms = [...expressions.join(" ").matchAll(TERM)];
  const events = (peak: boolean) => terms.filter((term) => Boolean(term[2]) === peak).map((term) => term[1] ?? "");
  const unique = (names: string[]) => [...new Set(names)].sort();
  return [
    HEADER,
    ...unique(events(false)).map(rateRule),
    ...unique(events(true)).map(peakRule),
    ...formulas.map(formulaRule),
    imbalanceRule(),
  ].join("");
}
