// HTTP requests to the daemon. Their paths are relative, so that the console also works under a proxy's prefix.
import { askForToken, token } from "./token";
import { Exact, parseExactly, type Row } from "./values";

/** An error that the daemon has reported, with its message. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 0,
  ) {
    super(message);
  }
}

export function reasonOf(failure: unknown): string {
  return failure instanceof Refusal ? failure.message : "the daemon is out of reach";
}

export function pathTo(route: string, project: string, name?: string): string {
  return ["v1", route, ...[project, ...(name?.split("/") ?? [])].map(encodeURIComponent)].join("/");
}

export function pause(milliseconds: number): Promise<void> {
  return new Promise((over) => setTimeout(over, milliseconds));
}

export async function request(path: string, options: RequestInit = {}, timeout?: number): Promise<Response> {
  for (;;) {
    const given = token();
    const signal = timeout === undefined ? options.signal : AbortSignal.timeout(timeout);
    const response = await fetch(path, {
      ...options,
      signal,
      headers: given === null ? {} : { Authorization: `Bearer ${given}` },
    });
    if (response.ok) return response;
    const { error } = (await response.json()) as { error: string };
    if (response.status !== 401) throw new Refusal(error, response.status);
    if (given === token()) await askForToken();
  }
}

export async function getJson<Answer>(path: string): Promise<Answer> {
  return (await request(path, {}, 10_000)).json() as Promise<Answer>;
}

export interface RowReader {
  take(row: Row): void;
  /** Called with the number of rows that sampling has skipped. */
  skip?(rows: number): void;
}

/** Reads JSON Lines to their end. Throws a Refusal if the daemon breaks them off with a reason. */
export async function readRows(response: Response, reader: RowReader): Promise<void> {
  const pieces = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  // A line {"error": ...} is held here. It is the daemon's reason for failing only if the body then breaks off at once.
  // Otherwise it is an ordinary row.
  let reason: string | undefined;
  let wait: number | undefined;
  const takeAsRow = (): void => {
    clearTimeout(wait);
    if (reason !== undefined) reader.take({ error: reason });
    reason = undefined;
  };
  let rest = "";
  try {
    for (let piece = await pieces.read(); !piece.done; piece = await pieces.read()) {
      const lines = (rest + piece.value).split("\n");
      rest = lines.pop()!;
      for (const line of lines) {
        takeAsRow();
        const row = parseExactly(line) as Row | ["skipped", Exact];
        reason =
          !Array.isArray(row) && typeof row.error === "string" && Object.keys(row).length === 1 ? row.error : undefined;
        if (Array.isArray(row)) reader.skip?.(Number(row[1].text));
        else if (reason === undefined) reader.take(row);
        else wait = setTimeout(takeAsRow, 250);
      }
    }
  } catch (failure) {
    clearTimeout(wait);
    throw reason === undefined ? failure : new Refusal(reason);
  }
  takeAsRow();
}

/** Repeats `work` a second after each time it ends or fails, until it is aborted or the daemon responds with 400. */
export async function keepAt(
  work: () => Promise<void>,
  tell: (trouble: string) => void,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    try {
      await work();
    } catch (failure) {
      if (signal.aborted) return;
      if (failure instanceof Refusal && failure.status === 400) return tell(failure.message);
      tell(`Trying again: ${reasonOf(failure)}.`);
    }
    await pause(1000);
  }
}
