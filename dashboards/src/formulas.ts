// Reads pm4/data/formulas.table, whose header describes the notation.
import { readFileSync } from "node:fs";

import { type Expression, parse } from "./expression.js";

const TABLE = new URL("../../pm4/data/formulas.table", import.meta.url);
const SCOPES = ["board", "gpu", "workload"] as const;

export type Scope = (typeof SCOPES)[number];

export interface Row {
  /** A regular expression. */
  targets: string;
  formula: Expression;
}

export interface Figure {
  name: string;
  scope: Scope;
  /** The first that fits the target and has its events applies. */
  rows: Row[];
}

function readTable(): Figure[] {
  const table: Figure[] = [];
  for (const line of readFileSync(TABLE, "utf8").split("\n")) {
    if (line === "" || line.startsWith("#")) continue;
    const [name, scopeName, targets, ...formula] = line.split(/ +/);
    const scope = SCOPES.find((each) => each === scopeName);
    if (!name || !scope || !targets) throw new Error(`not a row of formulas: ${line}`);
    const row = { targets, formula: parse(formula.join(" ")) };
    const figure = table.find((each) => each.name === name);
    if (figure && figure.scope !== scope) throw new Error(`${name} has two scopes`);
    if (figure) figure.rows.push(row);
    else table.push({ name, scope, rows: [row] });
  }
  return table;
}

function shareOfPeak({ name, scope }: Figure): Figure {
  return { name: `${name}_of_peak`, scope, rows: [{ targets: ".*", formula: parse(`${name} / peak_${name}`) }] };
}

const table = readTable();
const hasPeak = ({ name }: Figure) => table.some((each) => each.name === `peak_${name}`);

/** Each comes after those that it uses. */
export const figures: Figure[] = [...table, ...table.filter(hasPeak).map(shareOfPeak)];
