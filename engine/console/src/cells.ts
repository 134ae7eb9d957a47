// The header cells and value cells of a grid of rows.
import type { Field } from "./answers";
import { html } from "./dom";
import { Exact, isNumeric, textOf, type Value } from "./values";

const MAX_SHOWN_LENGTH = 2000;

export function cellOf(value: Value | undefined): HTMLTableCellElement {
  const whole = textOf(value);
  const text = whole.length > MAX_SHOWN_LENGTH ? `${whole.slice(0, MAX_SHOWN_LENGTH)}…` : whole;
  const kind = value instanceof Exact ? "number" : value === null || value === undefined ? "null" : undefined;
  return html("td", { class: kind, title: text.length > 30 && text }, text);
}

export function headOf({ name, type }: Pick<Field, "name" | "type">): HTMLTableCellElement {
  return html("th", { class: isNumeric(type) && "number", title: type }, name);
}
