// Draws the dataflow graph: projects, their module instances, streams and tables, and the bindings between them.
import { button, html, setChildren, setText, svg } from "./dom";
import { type Arrow, BINDING_SIZE, type Box, drawnUri, groupsOf, layOut, type Point } from "./graph_layout";
import type { Stream, System } from "./system";
import { compact } from "./values";
import { linkTo } from "./view";
import { Viewport } from "./viewport";

function place(element: HTMLElement, { x, y, width, height }: Point & { width: number; height: number }): HTMLElement {
  Object.assign(element.style, {
    left: `${x - width / 2}px`,
    top: `${y - height / 2}px`,
    width: `${width}px`,
    height: `${height}px`,
  });
  return element;
}

/** Returns an SVG path through the points, as a curve that is horizontal at each of them. */
function pathThrough(points: Point[]): string {
  const steps = points.map(({ x, y }, i) => {
    const last = points[i - 1];
    if (last === undefined) return `M${x},${y}`;
    const middle = (last.x + x) / 2;
    return `C${middle},${last.y} ${middle},${y} ${x},${y}`;
  });
  return steps.join(" ");
}

function faultsText(rejected: number, failed: number): string {
  return [rejected > 0 && `${compact(rejected)} rejected`, failed > 0 && `${compact(failed)} failed`]
    .filter(Boolean)
    .join(", ");
}

export class Graph {
  private readonly viewport = new Viewport(
    button("Open all", () => this.setAll(true)),
    button("Close all", () => this.setAll(false)),
  );
  readonly element = this.viewport.element;
  /** Whether each group that the user has toggled is open. */
  private readonly choices = new Map<string, boolean>();
  private areInstancesOpen = false;
  private counters: (() => void)[] = [];

  constructor(private readonly system: System) {}

  /** Lays the graph out again and redraws it. The keyboard focus stays on the same item. */
  draw(): void {
    const { canvas } = this.viewport;
    const focused = canvas.contains(document.activeElement) ? document.activeElement?.getAttribute("data-id") : null;
    const { boxes, arrows, width, height } = layOut(this.system, (group) => this.isOpen(group));
    this.counters = [];
    const head = svg(
      "marker",
      { id: "head", viewBox: "0 0 8 8", refX: "8", refY: "4", markerWidth: "6", markerHeight: "6", orient: "auto" },
      svg("path", { d: "M0,0 L8,4 L0,8 z" }),
    );
    const lines = svg(
      "svg",
      { "aria-hidden": "true" },
      head,
      ...arrows.map(({ points }) => svg("path", { class: "arrow", d: pathThrough(points) })),
    );
    // The leaves are sorted by x, so that Tab moves through each group from left to right.
    const leaves = [
      ...boxes.filter(({ isOpen }) => !isOpen).map((box) => this.leafOf(box)),
      ...arrows.flatMap((arrow) => this.bindingOf(arrow)),
    ];
    leaves.sort((a, b) => parseFloat(a.style.left) - parseFloat(b.style.left));
    const frames = boxes.filter(({ isOpen }) => isOpen).map((box) => this.frameOf(box));
    setChildren(
      canvas,
      ...frames,
      lines,
      ...leaves,
      boxes.length === 0 && html("p", { class: "empty" }, "The daemon has no project."),
    );
    this.viewport.resize(width || 240, height || 40);
    this.refresh();
    this.markChosen();
    [...canvas.querySelectorAll<HTMLElement>("[data-id]")].find(({ dataset }) => dataset.id === focused)?.focus();
  }

  refresh(): void {
    for (const update of this.counters) update();
  }

  /** Highlights the item that the panel shows, opens the groups around it, and scrolls it into view. */
  showChosen(stream: Stream | undefined): void {
    const closed = stream ? groupsOf(stream).filter((group) => !this.isOpen(group)) : [];
    for (const group of closed) this.choices.set(group, true);
    if (closed.length > 0) this.draw();
    // Wait two frames, because the panel has not yet taken its space in the layout.
    requestAnimationFrame(() =>
      requestAnimationFrame(() => this.markChosen()?.scrollIntoView({ block: "nearest", inline: "nearest" })),
    );
  }

  private markChosen(): Element | undefined {
    const links = [...this.viewport.canvas.querySelectorAll("a")];
    const chosen = links.find((link) => link.hash === drawnUri(location.hash));
    for (const link of links) link.setAttribute("aria-current", String(link === chosen));
    return chosen;
  }

  private isOpen(group: string): boolean {
    return this.choices.get(group) ?? (this.areInstancesOpen || !group.includes("/"));
  }

  private setAll(areOpen: boolean): void {
    this.choices.clear();
    this.areInstancesOpen = areOpen;
    this.draw();
  }

  private toggleOf({ id, label, isOpen }: Box): HTMLElement {
    const toggle = (): void => {
      this.choices.set(id, !isOpen);
      this.draw();
    };
    return button(label, toggle, { class: "toggle name", "data-id": id, "aria-expanded": String(isOpen), title: id });
  }

  /** Returns an element with two texts that are updated after each poll. The second is styled as an error. */
  private countsOf(read: () => [string, string]): HTMLElement {
    const [usual, trouble] = [html("span"), html("span", { class: "trouble" })];
    const both = html("span", { class: "counts" }, usual, trouble);
    this.counters.push(() => {
      const texts = read();
      setText(usual, texts[0]);
      setText(trouble, texts[1]);
      both.title = texts.filter(Boolean).join(", ");
    });
    return both;
  }

  private projectCountsOf(name: string): HTMLElement {
    const read = (): [string, string] => {
      const project = this.system.project(name);
      if (!project) return ["", ""];
      const queued =
        project.partitions.length > 0
          ? `lag ${compact(project.partitions.reduce((sum, { lag }) => sum + lag, 0))}`
          : `${compact(project.queued)} queued`;
      return [queued, project.state === "running" ? faultsText(project.rejected, project.failed) : project.state];
    };
    return html("a", { href: linkTo({ project: name }), "data-id": `about ${name}` }, this.countsOf(read));
  }

  private flowOf(streams: Stream[], rated: Stream[]): HTMLElement {
    return this.countsOf(() => {
      const sum = (some: Stream[], count: "rate" | "rows" | "rejected" | "failed"): number =>
        some.reduce((total, stream) => total + this.system.countsOf(stream)[count], 0);
      const rows = sum(rated, "rows");
      const size = rated[0]?.role === "table" ? `${compact(rows)} ${rows === 1 ? "row" : "rows"}, ` : "";
      return [`${size}${compact(sum(rated, "rate"))}/s`, faultsText(sum(streams, "rejected"), sum(streams, "failed"))];
    });
  }

  private frameOf(box: Box): HTMLElement {
    const isProject = !box.id.includes("/");
    const head = html("div", { class: "head" }, this.toggleOf(box), isProject && this.projectCountsOf(box.id));
    return place(html("div", { class: `frame ${isProject ? "project" : "instance"}` }, head), box);
  }

  private leafOf(box: Box): HTMLElement {
    const { id, label, stream, members } = box;
    if (stream) {
      const attributes = {
        class: `box ${stream.role}`,
        href: linkTo({ stream: id }),
        "data-id": id,
        title: `${stream.role} ${id}`,
        draggable: "false",
      };
      return place(html("a", attributes, html("span", { class: "name" }, label), this.flowOf([stream], [stream])), box);
    }
    const outputs = members.filter((member) => member.role === "output" && groupsOf(member).at(-1) === id);
    const counts = id.includes("/") ? this.flowOf(members, outputs) : this.projectCountsOf(id);
    return place(html("div", { class: "box closed" }, this.toggleOf(box), counts), box);
  }

  private bindingOf({ binding, middle }: Arrow): HTMLElement[] {
    if (!binding) return [];
    const { from, to, columns } = binding;
    const name = `Binding from ${from} to ${to}`;
    const fates = new Set(columns.map(({ fate }) => fate));
    const attributes = {
      class: fates.has("null") ? "binding partial" : "binding",
      href: linkTo({ from, to }),
      "data-id": name,
      "aria-label": name,
      title: name,
    };
    return [
      place(html("a", attributes, fates.size === 1 && fates.has("matched") ? "=" : "≠"), {
        ...middle,
        width: BINDING_SIZE,
        height: BINDING_SIZE,
      }),
    ];
  }
}
