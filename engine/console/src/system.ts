// The daemon as the page knows it: how it is built, and its latest counts.
import type { Binding, Dataflow, ProjectStatus, Status, StreamPlan } from "./answers";
import { getJson, pathTo } from "./requests";

export interface Stream extends StreamPlan {
  project: string;
}

export interface Counts {
  rows: number;
  /** Rows a second; for a table, changes. */
  rate: number;
  rejected: number;
  failed: number;
}

/** It differs whenever a deploy has changed something that is drawn. */
function outlineOf({ projects }: Status): string {
  return JSON.stringify(projects.map((project) => [project.name, project.graph, project.bindings, project.streams.map((s) => [s.name, s.columns])]));
}

/** The rates are over this many of the latest polls. */
const POLLS_IN_RATE = 4;

export class System {
  status: Status = { version: "", projects: [] };
  /** By their URIs. */
  streams = new Map<string, Stream>();
  bindings: Binding[] = [];
  private outline = "";
  private polls: { time: number; rows: Map<string, number> }[] = [];
  private failures = new Map<string, number>();

  /** Gives whether it is built differently now. */
  async poll(): Promise<boolean> {
    const status = await getJson<Status>("v1/projects");
    const time = performance.now();
    const outline = outlineOf(status);
    const hasChanged = outline !== this.outline;
    if (hasChanged) await this.readDataflows(status);
    this.outline = outline;
    this.status = status;
    const rows = new Map<string, number>();
    for (const project of status.projects) {
      for (const stream of project.streams) {
        rows.set(`${project.name}/${stream.name}`, stream.rows);
        this.failures.set(`${project.name}/${stream.name}`, stream.failed);
      }
    }
    this.polls = [...this.polls.slice(1 - POLLS_IN_RATE), { time, rows }];
    return hasChanged;
  }

  private async readDataflows({ projects }: Status): Promise<void> {
    const streams = new Map<string, Stream>();
    const bindings: Binding[] = [];
    for (const { name } of projects) {
      const dataflow = await getJson<Dataflow>(`${pathTo("projects", name)}/dataflow`);
      for (const stream of dataflow.streams) streams.set(stream.uri, { ...stream, project: name });
      bindings.push(...dataflow.bindings);
    }
    this.streams = streams;
    this.bindings = bindings;
  }

  project(name: string): ProjectStatus | undefined {
    return this.status.projects.find((project) => project.name === name);
  }

  countsOf({ project, name, role }: Stream): Counts {
    const [first, last] = [this.polls[0], this.polls.at(-1)];
    const rowsAt = (poll: typeof first, suffix: string): number | undefined => poll?.rows.get(`${project}/${name}${suffix}`);
    const flow = role === "table" ? ".CHANGES" : "";
    const growth = (rowsAt(last, flow) ?? 0) - (rowsAt(first, flow) ?? Infinity);
    return {
      rows: rowsAt(last, "") ?? 0,
      rate: first && last && growth > 0 ? (1000 * growth) / (last.time - first.time) : 0,
      rejected: rowsAt(last, ".REJECT") ?? 0,
      failed: this.failures.get(`${project}/${name}`) ?? 0,
    };
  }
}
