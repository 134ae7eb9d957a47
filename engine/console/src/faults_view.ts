// The view of the latest rejects and errors of all projects.
import type { Fault, ProjectStatus } from "./answers";
import { html, setChildren, setText } from "./dom";
import { getJson, keepAt, pathTo } from "./requests";
import type { System } from "./system";
import { counted } from "./values";
import { section, type View } from "./view";

function itemOf({ time, rejected_by, place, message, row }: Fault): HTMLElement {
  const where =
    rejected_by === null
      ? ["Failed at ", html("code", {}, place)]
      : [`Rejected by ${rejected_by}, from `, html("code", {}, place)];
  return html(
    "li",
    {},
    html("p", { class: "facts" }, html("span", {}, ...where), time && html("time", {}, time)),
    html("p", { class: "trouble" }, message),
    html("pre", {}, row),
  );
}

async function sectionOf({ name, rejected, failed }: ProjectStatus): Promise<HTMLElement> {
  const faults = await getJson<Fault[]>(`${pathTo("projects", name)}/faults`);
  const which = faults.length < rejected + failed ? `; this daemon has the latest ${faults.length}` : "";
  const summary = html(
    "p",
    { class: "note" },
    `${counted(rejected, "reject")} and ${counted(failed, "error")}${which}.`,
  );
  return section(`Project ${name}`, summary, html("ol", { class: "faults" }, ...faults.reverse().map(itemOf)));
}

export function faultsView(system: System, signal: AbortSignal): View {
  const [state, content] = [html("p", { class: "note", role: "status" }), html("div")];
  let shown: string | undefined;
  const read = async (): Promise<void> => {
    const projects = system.status.projects.filter(({ rejected, failed }) => rejected + failed > 0);
    const counts = JSON.stringify(projects.map(({ name, rejected, failed }) => [name, rejected, failed]));
    if (counts !== shown) setChildren(content, ...(await Promise.all(projects.map(sectionOf))));
    shown = counts;
    setText(state, projects.length === 0 ? "No row has been rejected, and none has failed." : "");
  };
  void keepAt(read, (trouble) => setText(state, trouble), signal);
  return { title: "Rejects and errors", content: [state, content] };
}
