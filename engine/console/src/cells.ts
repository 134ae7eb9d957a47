// The header cells and value cells of a grid of rows.
import type { Field } from "./answers";
import { html } from "./dom";
import { Exact, isNumeric, textOf, type Value } from "./values";

const LONGEST_SHOWN = 2000;

export function cellOf(value: Value | undefined): HTMLTableCellElement {
  const whole = textOf(value);
  const text = whole.length > LONGEST_SHOWN ? `${whole.slice(0, LONGEST_SHOWN)}…` : whole;
  const kind = value instanceof Exact ? "number" : value === null || value === undefined ? "null" : undefined;
  return html("td", { class: kind, title: text.length > 30 && text }, text);
}

export function headOf({ name, type }: Pick<Field, "name" | "type">): HTMLTableCellElement {
  return html("th", { class: isNumeric(type) && "number", title: type }, name);
}
