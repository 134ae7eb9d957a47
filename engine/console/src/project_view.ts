// The view of a project: its status, connections and partitions.
import type { ProjectStatus } from "./answers";
import { type Child, grid, html, setChildren } from "./dom";
import type { System } from "./system";
import { compact, counted } from "./values";
import { section, type View } from "./view";

function listOf(title: string, head: string[], rows: string[][]): Child {
  const lines = rows.map((cells) => html("tr", {}, ...cells.map((text) => html("td", { class: "prose" }, text))));
  return rows.length > 0 && section(title, grid(title, head, html("tbody", {}, ...lines)));
}

function contentOf(project: ProjectStatus): Child[] {
  const facts: [string, string][] = [
    ["State", project.state],
    ["Clock", project.clock ?? "not started"],
    ["Queued", counted(project.queued, "row")],
    ["Rejected", counted(project.rejected, "row")],
    ["Failed", counted(project.failed, "row")],
    ["Accepted late", counted(project.late, "row")],
    ["Memory", `${compact(project.state_bytes / 2 ** 20)} MiB`],
  ];
  const connections = project.connections.map(({ stream, direction, peer, state, reason, gaps }) => [
    stream,
    `${direction === "in" ? "from" : "to"} ${peer}`,
    `${state}${gaps === 0 ? "" : `, ${counted(gaps, "gap")}`}`,
    reason ?? "",
  ]);
  const partitions = project.partitions.map(({ partition, owner, lag, lag_seconds, error }) => [
    String(partition),
    owner ?? "none",
    `${counted(lag, "message")}, ${lag_seconds.toFixed(1)} s`,
    error ?? "",
  ]);
  return [
    ...[project.error, ...project.connector_errors].map(
      (error) => error !== null && html("pre", { class: "diagnostic" }, error),
    ),
    html("dl", {}, ...facts.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])),
    listOf("Connections", ["Stream", "Peer", "State", "Trouble"], connections),
    listOf("Partitions", ["Partition", "Owner", "Lag", "Trouble"], partitions),
  ];
}

export function projectView(system: System, name: string): View {
  const content = html("div");
  const refresh = (): void => {
    const project = system.project(name);
    const next = html("div", {}, ...(project ? contentOf(project) : []));
    if (!next.isEqualNode(content)) setChildren(content, ...next.childNodes);
  };
  return { title: `Project ${name}`, content: [content], refresh };
}
