// The live view of a table. A table that is too large or changes too fast to follow is polled instead.
import { html, setText } from "./dom";
import { keepAt, pathTo, readRows, request } from "./requests";
import { withFacts } from "./stream_facts";
import type { Stream, System } from "./system";
import { MAX_SHOWN, TableRows } from "./table_rows";
import { numberOf, type Row } from "./values";
import type { View } from "./view";

const MAX_FOLLOWED_ROWS = 2000;
const MAX_FOLLOWED_CHANGES = 1000;
const MARKS = [undefined, "inserted", "removed", "updated"] as const;

async function follow(table: Stream, rows: TableRows, signal: AbortSignal, onStart: () => void): Promise<void> {
  const response = await request(`${pathTo("tables", table.project, table.name)}?follow=true`, { signal });
  onStart();
  const size = Number(response.headers.get("Weir-Rows"));
  const first: Row[] = [];
  if (size === 0) rows.replaceWith([], true);
  const take = (row: Row): void => {
    if (first.length === size) return rows.put((row.new ?? row.old) as Row, MARKS[numberOf(row.changeType) ?? 0]);
    if (first.push(row) === size) rows.replaceWith(first, true);
  };
  await readRows(response, { take });
}

async function readFirst(table: Stream, rows: TableRows, signal: AbortSignal): Promise<void> {
  const response = await request(`${pathTo("tables", table.project, table.name)}?limit=${MAX_SHOWN}`, { signal });
  const first: Row[] = [];
  await readRows(response, { take: (row) => first.push(row) });
  rows.replaceWith(first, first.length < MAX_SHOWN);
}

export function tableView(system: System, table: Stream, signal: AbortSignal): View {
  const rows = new TableRows(table.fields, table.key ?? [], signal);
  const [state, limits] = [html("p", { class: "note", role: "status" }), html("p", { class: "note sampled" })];
  const view = withFacts(system, table, state, limits, rows.element);
  const following = new AbortController();
  signal.addEventListener("abort", () => following.abort());
  const tell = (trouble: string): void => setText(state, trouble);

  // Each read sorts the whole table, which stalls its project. So the pause between reads grows with their duration.
  const readAndRest = async (): Promise<void> => {
    const start = performance.now();
    await readFirst(table, rows, signal);
    tell("");
    await new Promise((over) => setTimeout(over, 10 * (performance.now() - start)));
  };
  const refresh = (): void => {
    view.refresh?.();
    const { rows: size, rate } = system.countsOf(table);
    if (!following.signal.aborted && (size > MAX_FOLLOWED_ROWS || rate > MAX_FOLLOWED_CHANGES)) {
      following.abort();
      void keepAt(readAndRest, tell, signal);
    }
    const notes = [
      size > MAX_SHOWN && `These are its first ${MAX_SHOWN} rows.`,
      following.signal.aborted && "Sampled: it is read now and then, so a mark may stand for many changes.",
    ];
    setText(limits, notes.filter(Boolean).join(" "));
  };
  refresh();
  void keepAt(() => follow(table, rows, following.signal, () => tell("")), tell, following.signal);
  return { ...view, refresh };
}
