// Turns the formulas into recording rules.
import { type EventRate, type Expression, eventsOf, parse } from "./expression.js";
import { type Figure, type Row, figures } from "./formulas.js";
import { DEVICE_LABELS, Per, type Value, atLeast, countPerBoard, larger, operate, value } from "./promql.js";

/** Whose counts a rule is about. It begins the rule's name. */
type Level = "gpu" | "workload";

const DIMENSIONS = "xcc, se, sa, wgp, cu, channel";
const RECORDED_ALTHOUGH_UNUSED = ["$sq_waves", "$sq_instructions", "$grbm_count.peak"].map(parse);

const HEADER = `# Generated from pm4/data/formulas.table by \`npm run generate\` in dashboards/.
# Each event is divided by the time for which it was counted, so that events from different passes can be combined.
groups:
  - name: wavemeter-counters
    rules:
`;

const ofDevice = (text: string) => value(text, Per.Device);
const perOf = (level: Level) => (level === "gpu" ? Per.Device : Per.Workload);

const BOARD_CONSTANTS: Record<string, Value> = {
  CUS: ofDevice("amdgpu_compute_units"),
  SIMDS: ofDevice("amdgpu_simds"),
  CLOCK: ofDevice("amdgpu_max_clock_hertz"),
  MEMORY_BITS: ofDevice("amdgpu_memory_bus_width"),
  MEMORY_CLOCK: ofDevice("amdgpu_max_memory_clock_hertz"),
  PARTITIONS: countPerBoard("amdgpu_info"),
};
const CONSTANTS: Record<Level, Record<string, Value>> = {
  gpu: {
    ...BOARD_CONSTANTS,
    BUSY: ofDevice("(rate(amdgpu_busy_seconds_total[5m]) / rate(amdgpu_busy_measured_seconds_total[5m]))"),
  },
  workload: BOARD_CONSTANTS,
};

const rule = (name: string, expression: string) =>
  `      - record: ${name}\n        expr: |-\n${expression.replace(/^/gm, " ".repeat(10))}\n`;

const eventRuleName = ({ event, peak }: EventRate) => `gpu:amdgpu_${event}_events:${peak ? "peak_" : ""}rate5m`;

const figureRuleName = ({ name, scope }: Figure, level: Level) =>
  scope === "board" ? `gpu:amdgpu_${name}:per_second` : `${level}:amdgpu_${name}:rate5m`;

// Where the exporter sums several units into one series, this is their mean.
function inBusiestUnit(event: string, counter: string, per: Per): Value {
  const units = ofDevice(event.startsWith("ta_") ? "amdgpu_compute_units" : "amdgpu_xccs");
  const seriesPerUnit = operate(value(`count without (${DIMENSIONS}) (${counter})`, per), "/", units);
  const busiest = value(`max without (${DIMENSIONS}) (rate(${counter}[5m]))`, per);
  return operate(busiest, "*", value(`clamp_max(${seriesPerUnit.text}, 1)`, per));
}

function perCountedSecond({ event, peak }: EventRate, level: Level): Value {
  const counter = `amdgpu_${level === "workload" ? "workload_" : ""}${event}_total`;
  const counted = peak
    ? inBusiestUnit(event, counter, perOf(level))
    : value(`sum without (${DIMENSIONS}) (rate(${counter}[5m]))`, perOf(level));
  const matching = level === "gpu" ? "ignoring (event)" : `on (${DEVICE_LABELS}) group_left ()`;
  const seconds = `(rate(amdgpu_event_seconds_total{event="${event}"}[5m]) > 0)`;
  return value(`(${counted.text}\n/ ${matching} ${seconds})`, counted.per);
}

function translate(expression: Expression, level: Level, earlier: Figure[]): Value {
  const part = (operand: Expression) => translate(operand, level, earlier);
  switch (expression.kind) {
    case "number":
      return value(expression.text, Per.Nothing);
    case "event":
      // Workloads are many, so the rates of their events get no series of their own.
      return level === "gpu" ? ofDevice(eventRuleName(expression)) : perCountedSecond(expression, level);
    case "constant": {
      const constant = CONSTANTS[level][expression.name];
      if (!constant) throw new Error(`a ${level} has no ${expression.name}`);
      return constant;
    }
    case "figure": {
      const figure = earlier.find(({ name }) => name === expression.name);
      if (!figure) throw new Error(`a ${level} has no earlier figure ${expression.name}`);
      return value(figureRuleName(figure, level), figure.scope === "board" ? Per.Device : perOf(level));
    }
    case "operation":
      return operate(part(expression.left), expression.operator, part(expression.right));
    case "max":
      return larger(part(expression.left), part(expression.right));
    case "clamp_min":
      return atLeast(part(expression.left), part(expression.right));
  }
}

function figureRule(figure: Figure, level: Level, earlier: Figure[]): string {
  const alternative = ({ targets, formula }: Row) => {
    const text = translate(formula, level, earlier).text.replaceAll("\n", "\n  ");
    // An idle GPU gives 0/0, and a driver that does not know a clock gives a peak of 0. Neither is a measurement.
    const measured = figure.scope === "board" ? `${text} > 0` : `clamp_min(${text}, 0) < Inf`;
    return targets === ".*" ? measured : `${measured}\n  and on (${DEVICE_LABELS}) amdgpu_info{target=~"${targets}"}`;
  };
  return rule(figureRuleName(figure, level), figure.rows.map(alternative).join("\nor\n"));
}

function eventRules(): string[] {
  const formulas = figures.flatMap(({ rows }) => rows.map(({ formula }) => formula));
  const rates = [...formulas, ...RECORDED_ALTHOUGH_UNUSED].flatMap(eventsOf);
  return [...new Set(rates.map((rate) => rule(eventRuleName(rate), perCountedSecond(rate, "gpu").text)))].sort();
}

// How much busier the busiest shader engine is than the mean one.
function imbalanceRule(): string {
  const engines = 'sum without (sa, wgp, cu) (rate(amdgpu_sq_busy_cycles_total{se!=""}[5m]))';
  return rule(
    "gpu:amdgpu_se_imbalance:rate5m",
    `max without (xcc, se) (${engines})\n/ (avg without (xcc, se) (${engines}) > 0) - 1`,
  );
}

export function counterRules(): string {
  const ofWorkloads = figures.filter(({ scope }) => scope !== "gpu");
  return [
    HEADER,
    ...eventRules(),
    ...figures.map((figure, at) => figureRule(figure, "gpu", figures.slice(0, at))),
    imbalanceRule(),
    ...ofWorkloads.flatMap((figure, at) =>
      figure.scope === "workload" ? [figureRule(figure, "workload", ofWorkloads.slice(0, at))] : [],
    ),
  ].join("");
}
