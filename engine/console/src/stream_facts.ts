// The parts that the views of a stream and of a table share.
import { html, setText } from "./dom";
import { schemaGrid } from "./schema";
import type { Stream, System } from "./system";
import { compact, counted } from "./values";
import { linkTo, section, type View } from "./view";

function stepsOf({ steps }: Stream): Node[] {
  const items = steps.map(({ action, state, statement }) =>
    html(
      "li",
      {},
      html("code", {}, statement),
      ` ${action}`,
      state && html("span", { class: "faint" }, `; keeps ${state}`),
    ),
  );
  return items.length === 0 ? [] : [section("Made by", html("ul", {}, ...items))];
}

/** Returns a view with the stream's URI and counts above `rows`, and its schema below. */
export function withFacts(system: System, stream: Stream, ...rows: Node[]): View {
  const flow = html("span");
  const faults = html("a", { class: "trouble", href: linkTo({ faults: "" }) });
  const facts = html(
    "p",
    { class: "facts" },
    html("code", {}, stream.uri),
    html("span", {}, stream.role),
    flow,
    faults,
  );
  const refresh = (): void => {
    const { rows, rate, rejected, failed } = system.countsOf(stream);
    setText(flow, `${counted(rows, "row")}, ${compact(rate)}${stream.role === "table" ? " changes" : ""} a second`);
    setText(faults, rejected + failed === 0 ? "" : counted(rejected + failed, "bad row"));
    faults.hidden = rejected + failed === 0;
  };
  return {
    title: stream.name,
    content: [facts, ...rows, section("Schema", schemaGrid(stream.fields)), ...stepsOf(stream)],
    refresh,
  };
}
