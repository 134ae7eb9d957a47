// Shows the fields of a stream, and where each comes from.
import type { Field } from "./answers";
import { grid, html } from "./dom";

export function typeOf({ type, key, not_null }: Field): string {
  return type + (key ? " KEY" : not_null ? " NOT NULL" : "");
}

export function originOf({ origin, parents, declarations }: Field): HTMLElement {
  const source =
    parents.length === 0 ? "" : `${origin === "overridden" ? ", inherited" : ""} from ${parents.join(", ")}`;
  return html("span", { class: `origin ${origin}`, title: declarations.join("\n") }, origin + source);
}

export function schemaGrid(fields: Field[]): HTMLElement {
  const hasComments = fields.some(({ comment }) => comment !== "");
  const rows = fields.map((field) =>
    html(
      "tr",
      {},
      html("td", {}, field.name),
      html("td", {}, typeOf(field)),
      html("td", { class: "prose" }, originOf(field)),
      hasComments && html("td", { class: "prose" }, field.comment),
    ),
  );
  return grid("Schema", ["Field", "Type", "Origin", ...(hasComments ? ["Comment"] : [])], html("tbody", {}, ...rows));
}
