// A live chart of a stream's rows, with the choice of what to draw.
import uPlot from "uplot";

import type { Field } from "./answers";
import { html, setChoices } from "./dom";
import { candlePlot, linePlot, MAX_LINES, resize } from "./plots";
import { isNumeric, numberOf, type Row, textOf } from "./values";

const MAX_POINTS = 5000;
const MAX_CANDLES = 120;
const MAX_KEYS_LISTED = 500;
/** The choice that selects a candlestick chart. It cannot clash with a column, as no column has an empty name. */
const CANDLES = "";

interface Point {
  time: number;
  row: Row;
}

/** Returns the points as uPlot data, sorted by time. Of several points with the same time, the last is kept. */
function tableOf(points: Point[], columns: string[]): uPlot.AlignedData {
  const latest = [...new Map(points.map((point) => [point.time, point])).values()].sort((a, b) => a.time - b.time);
  return [latest.map(({ time }) => time), ...columns.map((column) => latest.map(({ row }) => numberOf(row[column])))];
}

export class Chart {
  readonly element: HTMLElement;
  private readonly shown = html("select");
  private readonly keyColumn = html("select");
  private readonly key = html("select");
  private readonly area = html("div", { class: "plot", role: "img" });
  private readonly timeColumn: string | undefined;
  private readonly prices: string[];
  private points: Point[] = [];
  private plot: uPlot | undefined;
  private plotted = "";

  constructor(fields: Field[], signal: AbortSignal) {
    const namesOf = (some: Field[]): [string, string][] => some.map(({ name }) => [name, name]);
    const numeric = fields.filter(({ type }) => isNumeric(type));
    this.prices = ["open", "high", "low", "close"].flatMap(
      (price) => numeric.find(({ name }) => name.toLowerCase() === price)?.name ?? [],
    );
    this.timeColumn = fields.find(({ type }) => type === "timestamp")?.name;
    setChoices(this.shown, [
      ...(this.prices.length === 4 ? [[CANDLES, "candles"] as [string, string]] : []),
      ...namesOf(numeric),
    ]);
    const texts = fields.filter(({ type }) => /^string(\(\d+\))?$/.test(type));
    const others = fields.filter(({ type }) => ["int", "long", "bool"].includes(type));
    setChoices(this.keyColumn, [...namesOf(texts), ["", "nothing"], ...namesOf(others)]);

    const labelled = (label: string, select: HTMLElement): Node => html("label", {}, label, select);
    const controls = html(
      "div",
      { class: "controls" },
      labelled("Show", this.shown),
      labelled("By", this.keyColumn),
      labelled("Key", this.key),
    );
    controls.addEventListener("change", () => this.draw());
    this.element = html("div", {}, controls, this.area);

    const sizes = new ResizeObserver(() => (this.plot ? resize(this.plot, this.area.clientWidth) : this.draw()));
    sizes.observe(this.area);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw(), { signal });
    signal.addEventListener("abort", () => {
      sizes.disconnect();
      this.plot?.destroy();
    });
  }

  /** Adds a point. If the stream has no timestamp column, the row is plotted at the time when it arrived. */
  add(row: Row): void {
    const own = this.timeColumn === undefined ? Date.now() : Date.parse(textOf(row[this.timeColumn]));
    if (!Number.isNaN(own)) this.points.push({ time: own / 1000, row });
    if (this.points.length > 2 * MAX_POINTS) this.points = this.points.slice(-MAX_POINTS);
  }

  private pointsByKey(): Map<string, Point[]> {
    const byKey = new Map<string, Point[]>();
    for (const point of this.points.slice(-MAX_POINTS)) {
      const key = this.keyColumn.value === "" ? this.shown.value : textOf(point.row[this.keyColumn.value]);
      if (!byKey.has(key)) byKey.set(key, []);
      byKey.get(key)!.push(point);
    }
    return byKey;
  }

  /** Fills the drop-down list of keys, and returns the keys to draw. */
  private chooseKeys(known: string[], areCandles: boolean): string[] {
    const chosen = this.key.value.slice(1);
    const listed = [
      ...new Set([...known.slice(0, MAX_KEYS_LISTED), ...(known.includes(chosen) ? [chosen] : [])]),
    ].sort();
    const several: [string, string] = ["", known.length > MAX_LINES ? `${MAX_LINES} of ${known.length}` : "all"];
    setChoices(this.key, [
      ...(areCandles ? [] : [several]),
      ...listed.map((key): [string, string] => [`=${key}`, key]),
    ]);
    this.key.parentElement!.hidden = this.keyColumn.value === "";
    return this.key.value === "" ? listed.slice(0, MAX_LINES) : [this.key.value.slice(1)];
  }

  draw(): void {
    const areCandles = this.shown.value === CANDLES;
    const byKey = this.pointsByKey();
    const keys = this.chooseKeys([...byKey.keys()], areCandles);
    const by = this.keyColumn.value === "" ? "" : ` of ${keys.join(", ")}`;
    const description = keys.length === 0 ? "No rows to draw yet" : `${areCandles ? "Candles" : this.shown.value}${by}`;
    const plotted = `${description} ${matchMedia("(prefers-color-scheme: dark)").matches}`;
    if (!this.plot || plotted !== this.plotted) {
      this.plot?.destroy();
      this.plot = areCandles ? candlePlot(this.prices, this.area) : linePlot(keys, this.area);
      this.plotted = plotted;
      this.area.setAttribute("aria-label", description);
    }
    const series = keys.map((key) => byKey.get(key) ?? []);
    if (series[0] === undefined) return;
    this.plot.setData(
      areCandles
        ? tableOf(series[0].slice(-MAX_CANDLES), this.prices)
        : uPlot.join(series.map((points) => tableOf(points, [this.shown.value]))),
    );
  }
}
