// The view of a binding: the publisher's and the subscriber's schemas, side by side.
import type { Binding, Field } from "./answers";
import { grid, html } from "./dom";
import { originOf, typeOf } from "./schema";
import type { Stream } from "./system";
import { streamLink, type View } from "./view";

const FATES = { matched: "matched", dropped: "dropped", null: "NULL", default: "DEFAULT" };

function cellOf(field: Field | undefined): HTMLElement {
  if (!field) return html("td");
  return html("td", { class: "field" }, html("b", {}, field.name), ` ${typeOf(field)}`, html("br"), originOf(field));
}

export function bindingView({ columns }: Binding, publisher: Stream, subscriber: Stream): View {
  const rows = columns.map(({ name, fate, reason }) => {
    const fieldIn = ({ fields }: Stream): Field | undefined => fields.find((field) => field.name === name);
    return html(
      "tr",
      { class: fate },
      cellOf(fate === "matched" || fate === "dropped" ? fieldIn(publisher) : undefined),
      html("td", { class: "prose" }, html("span", { class: "fate" }, FATES[fate]), reason && ` as ${reason}`),
      cellOf(fate === "dropped" ? undefined : fieldIn(subscriber)),
    );
  });
  const rule =
    publisher.project === subscriber.project
      ? "Within a project, the connected stream has every column of the module's, with the same type."
      : "Across projects, columns match by name and type. The publisher's others are dropped, and the subscriber's are NULL.";
  const head = [streamLink(publisher.uri), "", streamLink(subscriber.uri)];
  return { title: "Binding", content: [html("p", {}, rule), grid("Columns", head, html("tbody", {}, ...rows))] };
}
