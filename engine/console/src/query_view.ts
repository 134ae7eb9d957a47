// The view in which the user runs ad-hoc SQL.
import { cellOf, headOf } from "./cells";
import { button, grid, html, setChildren, setChoices, setText, soon } from "./dom";
import { pathTo, readRows, reasonOf, request } from "./requests";
import { SAMPLE, samplingNote } from "./stream_view";
import type { System } from "./system";
import { counted, Exact, type Row } from "./values";
import type { View } from "./view";

const MAX_SHOWN = 1000;

/** The project selector and the editor outlive the view, so the query is kept while the user looks at a schema. */
const project = html("select");
const editor = html("textarea", {
  "aria-label": "SQL",
  rows: "6",
  spellcheck: "false",
  placeholder: "SELECT * FROM …",
});

/** Selects the text above the diagnostic's caret. Diagnostics count characters, but the editor counts UTF-16 units. */
function pointAt(diagnostic: string): void {
  const [, line, column] = (/^<query>:(\d+):(\d+): error/m.exec(diagnostic) ?? []).map(Number);
  if (line === undefined || column === undefined) return;
  const lines = editor.value.split("\n");
  const lineStart = lines.slice(0, line - 1).reduce((start, { length }) => start + length + 1, 0);
  const offsetOf = (characters: number): number =>
    lineStart + [...(lines[line - 1] ?? "")].slice(0, characters).join("").length;
  const width = /^\s*(\^[~^]*)$/m.exec(diagnostic)?.[1]?.length ?? 1;
  editor.focus();
  editor.setSelectionRange(offsetOf(column - 1), offsetOf(column - 1 + width));
}

/** Shows the rows as they arrive, and returns how many there were. */
async function showRows(
  response: Response,
  results: HTMLElement,
  sampling: HTMLElement,
  signal: AbortSignal,
): Promise<number> {
  const body = html("tbody");
  let undrawn: Row[] = [];
  let count = 0;
  let skipped = 0;
  const draw = (): void => {
    const [first] = undrawn;
    if (first === undefined) return;
    const head = Object.entries(first).map(([name, value]) =>
      headOf({ name, type: value instanceof Exact ? "double" : "" }),
    );
    if (!body.isConnected) setChildren(results, grid("Results", head, body));
    const scroller = results.firstElementChild!;
    const follows = body.rows.length > 0 && scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 20;
    body.append(
      ...undrawn
        .splice(0)
        .slice(-MAX_SHOWN)
        .map((row) => html("tr", {}, ...Object.values(row).map(cellOf))),
    );
    while (body.rows.length > MAX_SHOWN) body.deleteRow(0);
    if (follows) scroller.scrollTop = scroller.scrollHeight;
    const notes = [
      skipped > 0 && samplingNote(skipped),
      count > MAX_SHOWN && `These are the last ${counted(MAX_SHOWN, "row")}.`,
    ];
    setText(sampling, notes.filter(Boolean).join(" "));
  };
  const drawSoon = soon(draw, signal);
  const take = (row: Row): void => {
    ++count;
    if (undrawn.push(row) > 2 * MAX_SHOWN) undrawn = undrawn.slice(-MAX_SHOWN);
    drawSoon();
  };
  await readRows(response, { take, skip: (rows) => (skipped += rows) });
  draw();
  return count;
}

export function queryView(system: System, signal: AbortSignal): View {
  const [state, sampling] = [html("span", { class: "note", role: "status" }), html("p", { class: "note sampled" })];
  const [diagnostic, results] = [
    html("pre", { class: "diagnostic", role: "alert" }),
    html("div", { class: "results" }),
  ];
  let running = new AbortController();
  signal.addEventListener("abort", () => running.abort());

  const end = (outcome: string): void => {
    running.abort();
    stopper.disabled = true;
    setText(state, outcome);
  };
  const stopper = button("Stop", () => end("Stopped."), { disabled: true });
  const run = async (): Promise<void> => {
    running.abort();
    const own = (running = new AbortController()).signal;
    for (const part of [diagnostic, sampling, results]) setChildren(part);
    stopper.disabled = false;
    setText(state, "Compiling.");
    try {
      const response = await request(`${pathTo("query", project.value)}?sample=${SAMPLE}`, {
        method: "POST",
        body: editor.value,
        signal: own,
      });
      setText(state, "Running. Over a stream, it goes on until it is stopped.");
      end(`${counted(await showRows(response, results, sampling, own), "row")}.`);
    } catch (failure) {
      if (own.aborted) return;
      end("");
      setText(diagnostic, reasonOf(failure));
      pointAt(reasonOf(failure));
    }
  };
  const onKey = ({ key, ctrlKey, metaKey }: KeyboardEvent): void => {
    if (key === "Enter" && (ctrlKey || metaKey)) void run();
  };
  editor.addEventListener("keydown", onKey, { signal });

  const runner = button("Run", () => void run(), { class: "primary", title: "Ctrl+Enter" });
  const controls = html("div", { class: "controls" }, html("label", {}, "Project", project), runner, stopper, state);
  const refresh = (): void =>
    setChoices(
      project,
      system.status.projects.map(({ name }) => [name, name]),
    );
  return { title: "Query", content: [editor, controls, diagnostic, sampling, results], refresh };
}
