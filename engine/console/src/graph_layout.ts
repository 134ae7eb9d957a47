// Works out which boxes and arrows the graph shows, given which groups are closed, and where they are placed.
import dagre from "@dagrejs/dagre";

import type { Binding } from "./answers";
import type { Stream, System } from "./system";

export interface Point {
  x: number;
  y: number;
}

/** A box is a stream, a table, or a group. A group is a project or a module instance, and its id is its path. */
export interface Box extends Point {
  id: string;
  label: string;
  width: number;
  height: number;
  stream?: Stream;
  /** For a group, all the streams and tables in it, at any depth. */
  members: Stream[];
  isOpen: boolean;
}

export interface Arrow {
  from: string;
  to: string;
  points: Point[];
  binding?: Binding;
  /** The position of the binding's button. */
  middle: Point;
}

export interface Layout {
  /** A group comes before the boxes in it. */
  boxes: Box[];
  arrows: Arrow[];
  width: number;
  height: number;
}

export const BINDING_SIZE = 22;
const BOX_HEIGHT = 46;

/** Returns the ids of the groups that contain the stream, from its project inwards. */
export function groupsOf({ project, name }: Stream): string[] {
  const parts = name.split("/");
  return parts.map((_part, depth) => [project, ...parts.slice(0, depth)].join("/"));
}

/** Returns the URI of the box that shows a stream. REJECT and CHANGES streams are drawn as part of their parent. */
export function drawnUri(uri: string): string {
  return uri.replace(/\.(REJECT|CHANGES)$/, "");
}

function linksOf(system: System): { from: string; to: string; binding?: Binding }[] {
  const bound = new Set(system.bindings.map(({ from, to }) => `${from} ${to}`));
  const reads = [...system.streams.values()].flatMap(({ uri, name, reads }) =>
    uri === drawnUri(uri) ? reads.map((source) => ({ from: uri.slice(0, -name.length) + source, to: uri })) : [],
  );
  return [
    ...system.bindings.map((binding) => ({ ...binding, binding })),
    ...reads.filter(({ from, to }) => !bound.has(`${from} ${to}`)),
  ];
}

/**
 * Returns an arrow's points, from the side of one box to the side of the other. The arrow is horizontal through each
 * column of boxes, and bends between columns. `columns` maps a column's x to its width.
 */
function routeOf(from: Box, to: Box, waypoints: Point[], columns: Map<number, number>): Point[] {
  const direction = Math.sign(to.x - from.x);
  const sidesOf = ({ x, y }: Point, width: number): Point[] =>
    [-direction, direction].map((side) => ({ x: x + (side * width) / 2, y }));
  const between = waypoints.flatMap((point) => sidesOf(point, columns.get(point.x) ?? 0));
  return [sidesOf(from, from.width)[1]!, ...between, sidesOf(to, to.width)[0]!];
}

export function layOut(system: System, isOpen: (group: string) => boolean): Layout {
  const graph = new dagre.graphlib.Graph({ compound: true, multigraph: true });
  graph.setGraph({ rankdir: "LR", nodesep: 22, edgesep: 34, ranksep: 36, marginx: 16, marginy: 16 });
  const boxes = new Map<string, Box>();
  // dagre keeps its nodes in plain objects, where a name such as __proto__ would break, so each key gets a prefix.
  const keyOf = (id: string): string => `:${id}`;
  const add = (id: string, parent: string | undefined, stream?: Stream): Box => {
    const known = boxes.get(id);
    if (known) return known;
    const label = (stream?.name ?? id).split("/").at(-1)!;
    const width = Math.min(Math.max(112, 8 * label.length + 44), 260);
    const box = {
      id,
      label,
      stream,
      members: [],
      isOpen: !stream && isOpen(id),
      x: 0,
      y: 0,
      width,
      height: BOX_HEIGHT,
    };
    boxes.set(id, box);
    graph.setNode(keyOf(id), box);
    if (parent !== undefined) graph.setParent(keyOf(id), keyOf(parent));
    return box;
  };

  const links = linksOf(system);
  const shownAs = new Map<string, string>();
  for (const stream of system.streams.values()) {
    const isUnread = stream.name === "ERRORS" && !links.some(({ from }) => from === stream.uri);
    if (stream.uri !== drawnUri(stream.uri) || isUnread) continue;
    let holder: Box | undefined;
    for (const group of groupsOf(stream)) {
      if (holder?.isOpen === false) break;
      holder = add(group, holder?.id);
      holder.members.push(stream);
    }
    shownAs.set(stream.uri, holder?.isOpen ? add(stream.uri, holder.id, stream).id : holder!.id);
  }

  const arrows = new Map<string, Arrow>();
  for (const { binding, ...ends } of links) {
    const [from, to] = [shownAs.get(drawnUri(ends.from)), shownAs.get(drawnUri(ends.to))];
    const name = binding ? `${ends.from} ${ends.to} bound` : `${from} ${to}`;
    if (from === undefined || to === undefined || from === to || arrows.has(name)) continue;
    const size = binding ? BINDING_SIZE : 0;
    graph.setEdge(keyOf(from), keyOf(to), { width: size, height: size, labelpos: "c" }, name);
    arrows.set(name, { from, to, binding, points: [], middle: { x: 0, y: 0 } });
  }

  if (boxes.size === 0) return { boxes: [], arrows: [], width: 0, height: 0 };
  dagre.layout(graph);
  const columns = new Map<number, number>();
  for (const { x, width, isOpen } of boxes.values()) {
    if (!isOpen) columns.set(x, Math.max(width, columns.get(x) ?? 0));
  }
  for (const [name, arrow] of arrows) {
    const placed = graph.edge(keyOf(arrow.from), keyOf(arrow.to), name) as { points: Point[] } & Point;
    const waypoints = placed.points.slice(1, -1).filter(({ x }) => columns.has(x) || (arrow.binding && x === placed.x));
    arrow.points = routeOf(boxes.get(arrow.from)!, boxes.get(arrow.to)!, waypoints, columns);
    arrow.middle = placed;
  }
  const { width = 0, height = 0 } = graph.graph();
  return { boxes: [...boxes.values()], arrows: [...arrows.values()], width, height };
}
