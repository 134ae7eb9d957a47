// The page's model of the daemon: the dataflow of its projects, and their latest counts.
import type { Binding, Dataflow, ProjectStatus, Status, StreamPlan } from "./answers";
import { getJson, pathTo } from "./requests";

export interface Stream extends StreamPlan {
  project: string;
}

export interface Counts {
  rows: number;
  /** Rows a second, or for a table, changes a second. */
  rate: number;
  rejected: number;
  failed: number;
}

/**
 * Returns a summary of the status that most deploys change, so that they are detected at once. The other deploys are
 * found when the dataflows are read again, every 10 seconds.
 */
function outlineOf({ projects }: Status): string {
  return JSON.stringify(
    projects.map((project) => [
      project.name,
      project.graph,
      project.bindings,
      project.streams.map((s) => [s.name, s.columns]),
    ]),
  );
}

/** Rates are averaged over this many of the latest polls. */
const POLLS_IN_RATE = 4;
const MILLISECONDS_BETWEEN_DATAFLOWS = 10_000;

export class System {
  status: Status = { version: "", projects: [] };
  /** All streams and tables, by URI. */
  streams = new Map<string, Stream>();
  bindings: Binding[] = [];
  private outline = "";
  private dataflows = { text: "", time: 0 };
  private polls: { time: number; rows: Map<string, number> }[] = [];
  private failures = new Map<string, number>();

  /** Reads the daemon's status, and returns whether its dataflow has changed. */
  async poll(): Promise<boolean> {
    const status = await getJson<Status>("v1/projects");
    const time = performance.now();
    const outline = outlineOf(status);
    const isDue = outline !== this.outline || time - this.dataflows.time > MILLISECONDS_BETWEEN_DATAFLOWS;
    const hasChanged = isDue && (await this.readDataflows(status));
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

  /** Reads each project's dataflow, and returns whether any has changed. */
  private async readDataflows({ projects }: Status): Promise<boolean> {
    const streams = new Map<string, Stream>();
    const bindings: Binding[] = [];
    for (const { name } of projects) {
      const dataflow = await getJson<Dataflow>(`${pathTo("projects", name)}/dataflow`);
      for (const stream of dataflow.streams) streams.set(stream.uri, { ...stream, project: name });
      bindings.push(...dataflow.bindings);
    }
    const known = this.dataflows.text;
    this.dataflows = { text: JSON.stringify([[...streams], bindings]), time: performance.now() };
    this.streams = streams;
    this.bindings = bindings;
    return this.dataflows.text !== known;
  }

  project(name: string): ProjectStatus | undefined {
    return this.status.projects.find((project) => project.name === name);
  }

  countsOf({ project, name, role }: Stream): Counts {
    const [first, last] = [this.polls[0], this.polls.at(-1)];
    const rowsAt = (poll: typeof first, suffix: string): number | undefined =>
      poll?.rows.get(`${project}/${name}${suffix}`);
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
