// A viewport for the graph, which can be zoomed, and moved by dragging or scrolling.
import { button, html } from "./dom";

const ZOOM_STEP = 1.25;
const MIN_ZOOM = 0.1;
/** Text cannot be read below this zoom, so automatic fitting stops here. Only the user's buttons zoom out further. */
const MIN_READABLE_ZOOM = 0.7;

export class Viewport {
  readonly canvas = html("div", { class: "canvas" });
  readonly element: HTMLElement;
  private readonly extent = html("div", { class: "extent" }, this.canvas);
  private readonly scroller = html("div", { class: "scroller" }, this.extent);
  private size = { width: 0, height: 0 };
  private zoom = 1;
  private isZoomChosen = false;

  constructor(...tools: Node[]) {
    const zoomButton = (label: string, name: string, zoom: () => number): Node =>
      button(label, () => this.choose(zoom()), { "aria-label": name });
    const toolbar = html(
      "div",
      { class: "toolbar" },
      ...tools,
      zoomButton("−", "Zoom out", () => this.zoom / ZOOM_STEP),
      zoomButton("+", "Zoom in", () => this.zoom * ZOOM_STEP),
      zoomButton("Fit", "Fit", () => this.fittingZoom()),
    );
    this.element = html("section", { class: "graph", "aria-label": "Dataflow" }, toolbar, this.scroller);
    new ResizeObserver(() => this.apply()).observe(this.element);
    this.scroller.addEventListener("pointermove", ({ buttons, pointerType, movementX, movementY }) => {
      if (buttons === 1 && pointerType === "mouse") this.scroller.scrollBy(-movementX, -movementY);
    });
  }

  resize(width: number, height: number): void {
    this.size = { width, height };
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    this.apply();
  }

  private fittingZoom(): number {
    return Math.min(
      1,
      (this.scroller.offsetWidth - 1) / this.size.width,
      (this.scroller.offsetHeight - 1) / this.size.height,
    );
  }

  private choose(zoom: number): void {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.scroller;
    const before = this.zoom;
    this.zoom = Math.min(Math.max(zoom, MIN_ZOOM), 2);
    this.isZoomChosen = true;
    this.apply();
    const keepingMiddle = (start: number, length: number): number =>
      ((start + length / 2) * this.zoom) / before - length / 2;
    this.scroller.scrollTo(keepingMiddle(scrollLeft, clientWidth), keepingMiddle(scrollTop, clientHeight));
  }

  private apply(): void {
    if (!this.isZoomChosen) this.zoom = Math.max(this.fittingZoom(), MIN_READABLE_ZOOM);
    this.canvas.style.transform = `scale(${this.zoom})`;
    Object.assign(this.extent.style, {
      width: `${this.size.width * this.zoom}px`,
      height: `${this.size.height * this.zoom}px`,
    });
  }
}
