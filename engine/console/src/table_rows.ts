// A grid of a table's first rows, in key order. A row that changes is updated in place, and highlighted for a while.
import type { Field } from "./answers";
import { cellOf, headOf } from "./cells";
import { grid, html, setChildren, soon } from "./dom";
import { compareValues, jsonOf, type Row } from "./values";

export const MAX_SHOWN = 200;
const MARKED_MILLISECONDS = 4000;

type Mark = "inserted" | "updated" | "removed";

interface Entry {
  row: Row;
  /** The row as it was before an update. */
  earlier?: Row;
  mark?: Mark;
  markedAt: number;
  line?: HTMLTableRowElement;
  isDrawn: boolean;
}

export class TableRows {
  readonly element: HTMLElement;
  private readonly body = html("tbody");
  private readonly entries = new Map<string, Entry>();
  private readonly drawSoon: () => void;
  /** Whether the previous snapshot covered this row's key, and so would have included the row had it existed. */
  private wasInSight: (row: Row) => boolean = () => false;

  constructor(
    private readonly fields: Field[],
    private readonly keyColumns: string[],
    signal: AbortSignal,
  ) {
    this.element = grid("Rows", [...fields.map(headOf), html("th", { class: "mark" })], this.body);
    this.drawSoon = soon(() => this.draw(), signal);
  }

  put(row: Row, mark: Mark | undefined): void {
    const key = this.keyOf(row);
    const entry = this.entries.get(key);
    this.entries.set(key, {
      row,
      earlier: entry?.row,
      mark,
      markedAt: performance.now(),
      line: entry?.line,
      isDrawn: false,
    });
    this.drawSoon();
  }

  /**
   * Replaces the rows with a new snapshot, and highlights the differences. If `areAll` is false the snapshot is only
   * the table's first rows, so a missing row with a later key is not marked as removed.
   */
  replaceWith(rows: Row[], areAll: boolean): void {
    const keys = new Set(rows.map((row) => this.keyOf(row)));
    for (const [key, { row, mark }] of this.entries) {
      if (keys.has(key) || mark === "removed") continue;
      if (areAll || this.compare(row, rows.at(-1)!) < 0) this.put(row, "removed");
      else this.entries.delete(key);
    }
    for (const row of rows) {
      const entry = this.entries.get(this.keyOf(row));
      if (!entry || entry.mark === "removed") this.put(row, this.wasInSight(row) ? "inserted" : undefined);
      else if (jsonOf(entry.row) !== jsonOf(row)) this.put(row, "updated");
    }
    this.wasInSight = (row) => areAll || this.compare(row, rows.at(-1)!) < 0;
    this.drawSoon();
  }

  private keyOf(row: Row): string {
    return jsonOf(this.keyColumns.map((column) => row[column] ?? null));
  }

  private compare(a: Row, b: Row): number {
    return this.keyColumns.reduce((order, column) => order || compareValues(a[column], b[column]), 0);
  }

  private lineOf(entry: Entry): HTMLTableRowElement {
    const { row, earlier, mark } = entry;
    const line = (entry.line ??= html("tr"));
    if (entry.isDrawn) return line;
    const cells = this.fields.map(({ name }) => {
      const cell = cellOf(row[name]);
      cell.classList.toggle("changed", mark === "updated" && jsonOf(earlier?.[name]) !== jsonOf(row[name]));
      return cell;
    });
    line.className = mark ?? "";
    setChildren(line, ...cells, html("td", { class: "mark" }, mark));
    entry.isDrawn = true;
    return line;
  }

  private draw(): void {
    for (const [key, entry] of this.entries) {
      if (entry.mark === undefined) continue;
      this.drawSoon();
      if (performance.now() - entry.markedAt < MARKED_MILLISECONDS) continue;
      if (entry.mark === "removed") this.entries.delete(key);
      Object.assign(entry, { mark: undefined, isDrawn: false });
    }
    const first = [...this.entries.values()].sort((a, b) => this.compare(a.row, b.row)).slice(0, MAX_SHOWN);
    const lines = first.map((entry) => this.lineOf(entry));
    if (lines.length !== this.body.rows.length || lines.some((line, i) => line !== this.body.rows[i]))
      setChildren(this.body, ...lines);
  }
}
