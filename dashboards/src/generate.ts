// Writes the dashboards and the counter rules into the chart, or into the folder given.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

import { chargeback } from "./chargeback.js";
import { counterRules } from "./counter_rules.js";
import { fleet } from "./fleet.js";
import { gpu } from "./gpu.js";
import { workloads } from "./workloads.js";

const chart = process.argv[2] ?? fileURLToPath(new URL("../../charts/wavemeter", import.meta.url));

function write(path: string, text: string): void {
  mkdirSync(dirname(join(chart, path)), { recursive: true });
  writeFileSync(join(chart, path), text);
}

for (const [name, dashboard] of Object.entries({ fleet, gpu, workloads, chargeback })) {
  write(`dashboards/${name}.json`, `${JSON.stringify(dashboard, null, 2)}\n`);
}
write("rules/counters.yaml", counterRules());
