// Parses, compares and formats the values in rows, and formats counts for display.

/** A number as the daemon wrote it. A long or a decimal may have more digits than a JavaScript number holds. */
export class Exact {
  constructor(readonly text: string) {}
}

export type Value = null | boolean | string | Exact | Value[] | Row;
export interface Row {
  [column: string]: Value;
}

export function parseExactly(line: string): Value {
  const keepDigits = (_name: string, value: unknown, context?: { source?: string }): unknown =>
    typeof value === "number" ? new Exact(context?.source ?? String(value)) : value;
  return JSON.parse(line, keepDigits) as Value;
}

export function jsonOf(value: Value | undefined): string {
  if (value instanceof Exact) return value.text;
  if (Array.isArray(value)) return `[${value.map(jsonOf).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  const members = Object.entries(value).map(([name, member]) => `${name}: ${jsonOf(member)}`);
  return `{${members.join(", ")}}`;
}

export function textOf(value: Value | undefined): string {
  return typeof value === "string" ? value : value === null || value === undefined ? "NULL" : jsonOf(value);
}

/** Returns the value as a number to plot, or null if it is not a number. */
export function numberOf(value: Value | undefined): number | null {
  return value instanceof Exact ? Number(value.text) : null;
}

export function isNumeric(type: string): boolean {
  return /^(int|long|double|interval|decimal\(\d+,\d+\))$/.test(type);
}

export function compareValues(a: Value | undefined, b: Value | undefined): number {
  const difference = (numberOf(a) ?? 0) - (numberOf(b) ?? 0);
  // Timestamps are compared without their final Z, because their fractions of a second differ in length.
  const [left = "", right = ""] = [a, b].map((value) => textOf(value).replace(/^(\d{4}-\S+T[\d:.]+)Z$/, "$1"));
  return difference !== 0 ? difference : Number(left > right) - Number(left < right);
}

const compactFormat = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function compact(number: number): string {
  return compactFormat.format(number < 10 ? Math.round(number * 10) / 10 : Math.round(number));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
