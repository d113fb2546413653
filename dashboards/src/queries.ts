// Pieces of PromQL, and variables, that several dashboards use.
import { filter } from "./panels.js";

export const NODE = 'instance=~"$node"';
export const DEVICE = "instance, gpu, partition";
export const WORKLOAD = "kind, namespace, pod, name, job_id";
export const DEVICE_LEGEND = "{{instance}} {{gpu}} {{partition}}";

export const nodeFilter = () => filter("node", "instance", "amdgpu_info");

export const rate = (series: string) => `rate(${series}[$__rate_interval])`;

/** Adds the label `workload`: namespace/pod, a name, a job's number, or else the kind. */
export function named(series: string): string {
  const joined = `label_join(${series}, "workload", "/", "kind", "namespace", "pod", "name", "job_id")`;
  const trimmed = `label_replace(${joined}, "workload", "$1", "workload", "(.*?)/*")`;
  return `label_replace(${trimmed}, "workload", "$1", "workload", "[a-z]+/+(.+)")`;
}

export const byWorkload = (series: string) => `sum by (workload) (${named(series)})`;

/** What workloads hold. The label `memory` is VRAM or GTT. */
export const memoryHeld = (matchers: string) =>
  ["VRAM", "GTT"]
    .map((kind) => `label_replace(amdgpu_workload_${kind.toLowerCase()}_bytes{${matchers}}, "memory", "${kind}", "", "")`)
    .join(" or ");

/** The total of a billing rule over the dashboard's time range. */
export const overRange = (series: string) => `sum_over_time(${series}[$__range])`;
