// The syntax of a formula.

export type Operator = "+" | "-" | "*" | "/";

export interface EventRate {
  kind: "event";
  event: string;
  /** In the busiest unit, not over the whole device. */
  peak: boolean;
}

export type Expression =
  | EventRate
  | { kind: "number"; text: string }
  | { kind: "constant" | "figure"; name: string }
  | { kind: "operation"; operator: Operator; left: Expression; right: Expression }
  | { kind: "max" | "clamp_min"; left: Expression; right: Expression };

export function parse(text: string): Expression {
  const tokens = text.match(/\$?[\w.]+|\S/g) ?? [];
  const fail = (): never => {
    throw new Error(`cannot read the formula "${text}"`);
  };

  function before(closing: string | undefined): Expression {
    const inner = sum();
    return tokens.shift() === closing ? inner : fail();
  }

  function operand(): Expression {
    const token = tokens.shift() ?? fail();
    if (token === "(") return before(")");
    if (token === "max" || token === "clamp_min") {
      return tokens.shift() === "(" ? { kind: token, left: before(","), right: before(")") } : fail();
    }
    const [, event, peak] = /^\$(\w+)(\.peak)?$/.exec(token) ?? [];
    if (event) return { kind: "event", event, peak: peak !== undefined };
    if (/^\d+(\.\d+)?$/.test(token)) return { kind: "number", text: token };
    if (/^[A-Z_]+$/.test(token)) return { kind: "constant", name: token };
    return /^[a-z]\w*$/.test(token) ? { kind: "figure", name: token } : fail();
  }

  function chain(operators: Operator[], part: () => Expression): Expression {
    for (let left = part(); ; ) {
      const operator = operators.find((each) => each === tokens[0]);
      if (!operator) return left;
      tokens.shift();
      left = { kind: "operation", operator, left, right: part() };
    }
  }

  const sum = () => chain(["+", "-"], () => chain(["*", "/"], operand));
  return before(undefined);
}

export function eventsOf(expression: Expression): EventRate[] {
  if (expression.kind === "event") return [expression];
  return "left" in expression ? [...eventsOf(expression.left), ...eventsOf(expression.right)] : [];
}
