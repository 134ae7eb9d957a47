// The view of a stream: its latest rows, and a chart of them.
import { cellOf, headOf } from "./cells";
import { Chart } from "./chart";
import { button, grid, html, setChildren, setText, soon } from "./dom";
import { keepAt, pathTo, readRows, request } from "./requests";
import { withFacts } from "./stream_facts";
import type { Stream, System } from "./system";
import { counted, isNumeric, type Row } from "./values";
import { section, type View } from "./view";

/** The maximum number of rows a second that the page asks for. */
export const SAMPLE = 200;
const LATEST_ROWS = 50;

export function samplingNote(skipped: number): string {
  return `Sampled: the daemon sends at most ${SAMPLE} rows a second, and has left out ${counted(skipped, "row")}.`;
}

export function streamView(system: System, stream: Stream, signal: AbortSignal): View {
  const chart = stream.fields.some(({ type }) => isNumeric(type)) ? new Chart(stream.fields, signal) : undefined;
  const [state, sampling] = [html("p", { class: "note", role: "status" }), html("p", { class: "note sampled" })];
  const body = html("tbody");
  let latest: Row[] = [];
  let skipped = 0;
  let isPaused = false;

  const draw = soon(() => {
    if (isPaused) return;
    if (skipped > 0) setText(sampling, samplingNote(skipped));
    setChildren(body, ...latest.map((row) => html("tr", {}, ...stream.fields.map(({ name }) => cellOf(row[name])))));
    chart?.draw();
  }, signal);
  const pauser = button("Pause", () => {
    isPaused = !isPaused;
    setText(pauser, isPaused ? "Resume" : "Pause");
    draw();
  });

  const take = (row: Row): void => {
    setText(state, "");
    latest = [row, ...latest.slice(0, LATEST_ROWS - 1)];
    chart?.add(row);
    draw();
  };
  const follow = async (): Promise<void> => {
    const response = await request(`${pathTo("streams", stream.project, stream.name)}?sample=${SAMPLE}`, { signal });
    setText(state, "Waiting for the next row.");
    await readRows(response, { take, skip: (rows) => (skipped += rows) });
  };
  void keepAt(follow, (trouble) => setText(state, trouble), signal);

  const rows = section("Latest rows", pauser, grid("Latest rows", stream.fields.map(headOf), body));
  rows.className = "latest";
  return withFacts(system, stream, state, sampling, ...(chart ? [chart.element] : []), rows);
}
