// Line charts and candlestick charts, drawn by uPlot.
import uPlot from "uplot";

export const MAX_LINES = 8;
const HEIGHT = 230;

function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function optionsFor(width: number, series: uPlot.Series[]): uPlot.Options {
  const line = { stroke: colour("line"), width: 1 };
  const axis = { stroke: colour("faint"), grid: line, ticks: line };
  const clock = (_plot: uPlot, times: number[], _axis: number, _space: number, step: number): string[] =>
    times.map((time) =>
      new Date(Math.round(time * 1000))
        .toISOString()
        .slice(...(step >= 86400 ? [0, 10] : step >= 60 ? [11, 16] : step >= 1 ? [11, 19] : [14, 23])),
    );
  const longest = (_plot: uPlot, values: string[] | null): number =>
    20 + 7 * Math.max(3, ...(values ?? []).map(({ length }) => length));
  const moment = (_plot: uPlot, time: number | null): string =>
    time === null ? "--" : new Date(time * 1000).toISOString();
  return {
    width,
    height: HEIGHT,
    series: [{ label: "UTC", value: moment }, ...series],
    axes: [
      { ...axis, values: clock, space: 80, size: 30 },
      { ...axis, size: longest },
    ],
    padding: [10, 30, 0, 0],
    cursor: { drag: { x: false, y: false } },
    tzDate: (time) => uPlot.tzDate(new Date(time * 1000), "Etc/UTC"),
  };
}

export function linePlot(labels: string[], parent: HTMLElement): uPlot {
  const series = labels.map((label, i) => ({ label, stroke: colour(`series${i}`), width: 1.5, spanGaps: true }));
  return new uPlot(optionsFor(parent.clientWidth, series), [[], ...labels.map(() => [])], parent);
}

function drawCandles(plot: uPlot): void {
  const { ctx, data, bbox } = plot;
  const [times, ...prices] = data;
  const gaps = Array.from(
    times,
    (time, i) => plot.valToPos(times[i + 1] ?? Infinity, "x", true) - plot.valToPos(time, "x", true),
  );
  const width = Math.max(1, Math.min(bbox.width / 30, ...gaps.map((gap) => 0.7 * gap)));
  const [rising, falling] = [colour("good"), colour("bad")];
  ctx.save();
  for (let i = 0; i < times.length; ++i) {
    const [open = NaN, high = NaN, low = NaN, close = NaN] = prices.map((price) =>
      plot.valToPos(price[i] ?? NaN, "y", true),
    );
    const x = plot.valToPos(times[i]!, "x", true);
    ctx.fillStyle = close <= open ? rising : falling;
    ctx.fillRect(x - devicePixelRatio / 2, high, devicePixelRatio, low - high);
    ctx.fillRect(x - width / 2, Math.min(open, close), width, Math.max(Math.abs(open - close), devicePixelRatio));
  }
  ctx.restore();
}

/** Returns a candlestick chart. `labels` names its series: open, high, low and close, in that order. */
export function candlePlot(labels: string[], parent: HTMLElement): uPlot {
  const series = labels.map((label) => ({ label, paths: () => null, points: { show: false } }));
  const withMargins = (plot: uPlot, first: number | null, last: number | null): uPlot.Range.MinMax => {
    if (first === null || last === null) return [null, null];
    const margin = (last - first) / Math.min(Math.max(plot.data[0].length, 1), 40) || 1;
    return [first - margin, last + margin];
  };
  const options = {
    ...optionsFor(parent.clientWidth, series),
    scales: { x: { range: withMargins } },
    hooks: { draw: [drawCandles] },
  };
  return new uPlot(options, [[], ...labels.map(() => [])], parent);
}

export function resize(plot: uPlot, width: number): void {
  plot.setSize({ width, height: HEIGHT });
}
