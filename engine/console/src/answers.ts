// The types of the daemon's JSON responses. docs/connecting/http.md describes them.

export interface StreamStatus {
  name: string;
  rows: number;
  failed: number;
  columns: unknown[];
}

export interface PartitionStatus {
  partition: number;
  owner: string | null;
  lag: number;
  lag_seconds: number;
  error: string | null;
}

export interface ConnectionStatus {
  stream: string;
  direction: "in" | "out";
  peer: string;
  state: "running" | "retrying" | "failed" | "ended";
  reason: string | null;
  gaps: number;
}

export interface ProjectStatus {
  name: string;
  state: "running" | "ended" | "failed";
  error: string | null;
  connector_errors: string[];
  clock: string | null;
  rejected: number;
  failed: number;
  late: number;
  queued: number;
  state_bytes: number;
  streams: StreamStatus[];
  bindings: unknown[];
  connections: ConnectionStatus[];
  partitions: PartitionStatus[];
  graph: unknown[];
}

export interface Status {
  version: string;
  projects: ProjectStatus[];
}

export interface Field {
  name: string;
  type: string;
  not_null: boolean;
  key: boolean;
  comment: string;
  origin: "local" | "inherited" | "overridden";
  parents: string[];
  declarations: string[];
}

export interface StreamPlan {
  name: string;
  uri: string;
  role: string;
  fields: Field[];
  /** A table's key columns, in the order by which the table sorts. */
  key?: string[];
  reads: string[];
  steps: { action: string; state: string; statement: string }[];
}

export interface Binding {
  from: string;
  to: string;
  columns: { name: string; fate: "matched" | "dropped" | "null" | "default"; reason: string }[];
}

export interface Dataflow {
  streams: StreamPlan[];
  bindings: Binding[];
}

export interface Fault {
  time: string | null;
  rejected_by: string | null;
  place: string;
  message: string;
  row: string;
}
