// The panel beside the graph, which shows the view that the URL names.
import { bindingView } from "./binding_view";
import { html, setChildren } from "./dom";
import { faultsView } from "./faults_view";
import { projectView } from "./project_view";
import { queryView } from "./query_view";
import { streamView } from "./stream_view";
import type { System } from "./system";
import { tableView } from "./table_view";
import type { View } from "./view";

export function chosenPlace(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

function viewAt(place: URLSearchParams, system: System, signal: AbortSignal): View {
  if (place.has("faults")) return faultsView(system, signal);
  if (place.has("query")) return queryView(system, signal);
  const project = system.project(place.get("project") ?? "");
  if (project) return projectView(system, project.name);
  const [stream, publisher, subscriber] = ["stream", "from", "to"].map((key) =>
    system.streams.get(place.get(key) ?? ""),
  );
  if (stream) return (stream.role === "table" ? tableView : streamView)(system, stream, signal);
  const binding = system.bindings.find(({ from, to }) => from === publisher?.uri && to === subscriber?.uri);
  if (binding && publisher && subscriber) return bindingView(binding, publisher, subscriber);
  return { title: "Not there", content: [html("p", {}, `The daemon has no ${[...place.values()].join(" to ")}.`)] };
}

/** Returns the parts of the dataflow that the view depends on, as text, so that a change can be detected. */
function subjectOf(place: URLSearchParams, system: System): string {
  const streams = ["stream", "from", "to"].map((key) => system.streams.get(place.get(key) ?? ""));
  const binding = system.bindings.find(({ from, to }) => from === place.get("from") && to === place.get("to"));
  const projects = system.status.projects
    .map(({ name }) => name)
    .filter((name) => place.has("faults") || name === place.get("project"));
  return JSON.stringify([streams, binding, projects]);
}

export class Panel {
  readonly element = html("aside", { hidden: true });
  private view: View | undefined;
  private subject = "";
  private life = new AbortController();
  /** The element that gets the focus back when the panel closes. */
  private opener: HTMLElement | undefined;

  constructor(private readonly system: System) {}

  /** Rebuilds the view if a deploy has changed what it shows. Any other view keeps running. */
  showIfChanged(): void {
    if (subjectOf(chosenPlace(), this.system) !== this.subject) this.show();
  }

  private show(): void {
    this.subject = subjectOf(chosenPlace(), this.system);
    this.life.abort();
    this.life = new AbortController();
    this.view = location.hash === "" ? undefined : viewAt(chosenPlace(), this.system, this.life.signal);
    this.element.hidden = !this.view;
    document.title = this.view ? `${this.view.title} · Weir` : "Weir";
    const head = html(
      "header",
      {},
      html("h2", { tabindex: "-1" }, this.view?.title),
      html("a", { href: "#", "aria-label": "Close", title: "Esc" }, "✕"),
    );
    setChildren(this.element, head, ...(this.view?.content ?? []));
    this.refresh();
  }

  /** Shows the view that the user has just chosen and focuses it, or restores the focus if the user closed it. */
  showWithFocus(): void {
    const focused = document.activeElement;
    if (focused instanceof HTMLElement && !this.element.contains(focused)) this.opener = focused;
    this.show();
    const target = this.view
      ? (this.element.querySelector("textarea") ?? this.element.querySelector("h2"))
      : this.opener;
    target?.focus();
  }

  refresh(): void {
    this.view?.refresh?.();
  }
}
