// Arithmetic in PromQL on values that have different labels.
import type { Operator } from "./expression.js";

/** What there is one value for. Each has the labels of those before it. */
export enum Per {
  Nothing,
  Board,
  Device,
  Workload,
}

enum Binding {
  Sum,
  Product,
  Whole,
}

export interface Value {
  text: string;
  per: Per;
  binding: Binding;
}

const BOARD_LABELS = "job, instance, gpu";
export const DEVICE_LABELS = `${BOARD_LABELS}, partition`;
const LONGEST_LINE = 100;

/** `text` must need no parentheses. */
export const value = (text: string, per: Per): Value => ({ text, per, binding: Binding.Whole });

export const countPerBoard = (series: string) => value(`count by (${BOARD_LABELS}) (${series})`, Per.Board);

const enclosed = ({ text, binding }: Value, least: Binding) => (binding < least ? `(${text})` : text);

function matching(left: Per, right: Per): string {
  const coarser = Math.min(left, right);
  if (left === right || coarser === Per.Nothing) return "";
  return ` on (${coarser === Per.Board ? BOARD_LABELS : DEVICE_LABELS}) group_${left > right ? "left" : "right"} ()`;
}

export function operate(left: Value, operator: Operator, right: Value): Value {
  const binding = operator === "+" || operator === "-" ? Binding.Sum : Binding.Product;
  const first = enclosed(left, binding);
  const rest = `${operator}${matching(left.per, right.per)} ${enclosed(right, binding + 1)}`;
  const fits = `${first.split("\n").at(-1)} ${rest}`.length <= LONGEST_LINE;
  return { text: `${first}${fits ? " " : "\n"}${rest}`, per: Math.max(left.per, right.per), binding };
}

/** Absent unless both are there. */
export function larger(left: Value, right: Value): Value {
  if (left.per !== right.per || left.per === Per.Nothing) throw new Error(`cannot compare ${left.text} and ${right.text}`);
  return value(`(${left.text} > ${right.text}\nor ${right.text} and ${left.text})`, left.per);
}

export function atLeast(operand: Value, floor: Value): Value {
  if (floor.per !== Per.Nothing) throw new Error(`${floor.text} is not a number`);
  return value(`clamp_min(${operand.text}, ${floor.text})`, operand.per);
}
