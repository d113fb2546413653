// FLOP/s against FLOPs per byte: a point for each workload, and a roof for each model and precision.
import { type Panel, scatter } from "./panels.js";
import { DEVICE, NODE, named } from "./queries.js";

// bf16 has the roof of f16.
const PRECISIONS = ["f64", "f32", "f16", "f8"];
const LEAST_INTENSITY = 0.1;
const MOST_INTENSITY = 10000;

const labelled = (series: string, label: string, text: string) => `label_replace(${series}, "${label}", "${text}", "", "")`;

/** Of a whole board, however it is partitioned. */
const peak = (name: string) => `max by (model) (sum by (model, job, instance, gpu) (
  gpu:amdgpu_peak_${name}:per_second{${NODE}} * on (job, ${DEVICE}) group_left (model) amdgpu_info))`;

const flopPeaks = PRECISIONS.map((each) => labelled(peak(`flops_${each}`), "precision", each)).join(" or ");
const computeRoofs = `((${flopPeaks}) and on (model) ${peak("mem_traffic")})`;
const bandwidth = `(0 * ${computeRoofs} + on (model) group_left () ${peak("mem_traffic")})`;

/** One coordinate of each roof's left end, ridge and right end. */
function roofs(...corners: [string, string, string]): string {
  const points = corners.map((corner, at) => labelled(corner, "point", String(at))).join(" or ");
  return `max by (series, point) (label_join(${points}, "series", " ", "model", "precision"))`;
}

const workloadPoints = (series: string) =>
  `max by (series, point) (${labelled(`label_join(${series}, "series", "", "workload")`, "point", "workload")})`;

export function roofline(chosen: string): Panel {
  const perDevice = (name: string) =>
    `sum by (workload, job, ${DEVICE}) (${named(`workload:amdgpu_${name}:rate5m{${chosen}}`)})`;
  // A logarithmic axis has no place for 0.
  const flops = `(${perDevice("flops")} > 0 and ${perDevice("mem_traffic")} > 0)`;
  const traffic = `(${perDevice("mem_traffic")} and ${flops})`;
  const boards = `(0 * ${flops} + on (job, ${DEVICE}) group_left () gpu:amdgpu_board_fraction:ratio)`;
  const flopsOver = (divisor: string) => `sum by (workload) (${flops}) / sum by (workload) (${divisor})`;
  const fastest = `topk(20, ${flopsOver(boards)})`;
  const everywhere = (intensity: number) => `0 * ${computeRoofs} + ${intensity}`;
  return scatter(
    {
      title: "Roofline",
      help:
        "Now, for each whole GPU that a workload uses; the top 20. Near a slope it is memory-bound, and near the level " +
        "of its precision compute-bound. It needs MI200 or later, and the presets matrix, flops and memory.",
    },
    {
      name: "FLOPs per byte",
      unit: "short",
      query: `${workloadPoints(`${flopsOver(traffic)} and ${fastest}`)}
        or ${roofs(everywhere(LEAST_INTENSITY), `${computeRoofs} / ${bandwidth}`, everywhere(MOST_INTENSITY))}`,
    },
    {
      name: "FLOP/s",
      unit: "flops",
      query: `${workloadPoints(fastest)}
        or ${roofs(`${LEAST_INTENSITY} * ${bandwidth}`, computeRoofs, computeRoofs)}`,
    },
  );
}
