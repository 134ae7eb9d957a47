// The console's entry point: it builds the page, and polls the daemon for as long as the page is open.
import { html, setChildren, setText } from "./dom";
import { Graph } from "./graph";
import { chosenPlace, Panel } from "./panel";
import { pause, reasonOf } from "./requests";
import { System } from "./system";
import { compact } from "./values";
import { linkTo } from "./view";

const system = new System();
const graph = new Graph(system);
const panel = new Panel(system);

const names = html("datalist", { id: "names" });
const finder = html("input", {
  type: "search",
  list: "names",
  placeholder: "Find a stream or table",
  "aria-label": "Find a stream or table",
  title: "/",
});
const faultCount = html("span", { class: "badge" });
const connection = html("span", { class: "connection", role: "status" });
const links = [
  html("a", { href: linkTo({ faults: "" }) }, "Rejects and errors", faultCount),
  html("a", { href: linkTo({ query: "" }) }, "Query"),
];
document.body.append(
  html(
    "header",
    {},
    html("h1", {}, html("img", { src: "console/icon.svg", alt: "" }), "Weir"),
    finder,
    names,
    html("nav", {}, ...links),
    connection,
  ),
  html("main", {}, graph.element, panel.element),
);

function showChosenInGraph(): void {
  graph.showChosen(system.streams.get(chosenPlace().get("stream") ?? ""));
}

function find(): void {
  const sought = finder.value.trim().toLowerCase();
  const uris = [...system.streams.keys()];
  const uri =
    uris.find((each) => each.toLowerCase().endsWith(`/${sought}`)) ??
    uris.find((each) => each.toLowerCase().includes(sought));
  if (sought === "") return;
  finder.value = "";
  location.hash = linkTo({ stream: uri ?? sought });
}

finder.addEventListener("change", find);
addEventListener("hashchange", () => {
  panel.showWithFocus();
  showChosenInGraph();
});
addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key === "Escape" && !document.querySelector("dialog")) location.hash = "";
  if (event.key !== "/" || isTyping) return;
  event.preventDefault();
  finder.focus();
});

async function poll(): Promise<void> {
  if (await system.poll()) {
    setChildren(
      names,
      ...[...system.streams.values()].map(({ project, name }) => html("option", { value: `${project}/${name}` })),
    );
    graph.draw();
    panel.showIfChanged();
    showChosenInGraph();
  }
  graph.refresh();
  panel.refresh();
  const faults = system.status.projects.reduce((sum, { rejected, failed }) => sum + rejected + failed, 0);
  setText(faultCount, faults === 0 ? "" : compact(faults));
}

for (;;) {
  const trouble = await poll().then(() => undefined, reasonOf);
  setText(
    connection,
    trouble === undefined ? `Connected, version ${system.status.version}` : `Trying again: ${trouble}`,
  );
  document.body.classList.toggle("stale", trouble !== undefined);
  await pause(1000);
}
