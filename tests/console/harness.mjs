// Starts a real daemon on loopback, and opens its console in headless Chromium.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

const { chromium } = createRequire(new URL("../../engine/console/", import.meta.url))("playwright-core");

/** The timeout of every wait, in milliseconds. It is generous, as it only turns a hang into a failure. */
const TIMEOUT = 60_000;

class Daemon {
  constructor(files, server) {
    this.folder = mkdtempSync(join(tmpdir(), "weir-"));
    this.files = files;
    this.server = server;
    this.port = 0;
  }

  async start() {
    const config = `${this.files["weir.toml"]}\n[server]\nlisten = "127.0.0.1:${this.port}"\n${this.server}`;
    for (const [name, text] of Object.entries({ ...this.files, "weir.toml": config }))
      writeFileSync(join(this.folder, name), text);
    this.process = spawn(process.env.WEIR, ["serve", "weir.toml", "--log-level", "error"], {
      cwd: this.folder,
      stdio: ["ignore", "pipe", "inherit"],
    });
    const [ready] = await Promise.race([once(this.process.stdout, "data"), once(this.process, "exit")]);
    this.port = Number(/:(\d+)/.exec(ready)[1]);
    this.url = `http://127.0.0.1:${this.port}/`;
  }

  async stop() {
    this.process.kill();
    assert.deepEqual(await once(this.process, "exit"), [0, null]);
  }

  async post(stream, ...rows) {
    const body = rows.map((row) => (typeof row === "string" ? row : JSON.stringify(row))).join("\n");
    const headers = { "Content-Type": "application/x-ndjson", Authorization: "Bearer writing" };
    assert.equal((await fetch(`${this.url}v1/streams/${stream}`, { method: "POST", body, headers })).status, 200);
  }
}

export async function launch() {
  return chromium.launch({ executablePath: "/usr/bin/chromium" });
}

/** Declares a test. It also fails if the page throws, violates its CSP, shows a dialog or contacts another site. */
export function consoleTest(browser, name, { files, server = "" }, body) {
  test(name, async () => {
    const daemon = new Daemon(files, server);
    await daemon.start();
    const page = await browser.newPage({ viewport: { width: 1500, height: 900 } });
    page.setDefaultTimeout(TIMEOUT);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => faults.push(dialog.message()));
    page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(daemon.url) || faults.push(request.url()));
    try {
      await page.goto(daemon.url);
      await body(page, daemon);
      assert.equal(await page.locator("main img, main script").count(), 0);
      assert.deepEqual(faults, []);
    } finally {
      await page.close();
      await daemon.stop();
      rmSync(daemon.folder, { recursive: true });
    }
  });
}

/** Polls `read` until its result equals `expected`, or matches it if that is a RegExp. */
export async function eventually(read, expected) {
  for (const deadline = Date.now() + TIMEOUT; ; await new Promise((over) => setTimeout(over, 50))) {
    const actual = await read();
    try {
      return expected instanceof RegExp ? assert.match(actual, expected) : assert.deepEqual(actual, expected);
    } catch (difference) {
      if (Date.now() > deadline) throw difference;
    }
  }
}

export function cellsOf(page, table) {
  const rows = page.getByRole("table", { name: table, exact: true }).locator("tbody tr");
  return () =>
    rows.evaluateAll((all) =>
      all.map(({ cells }) => [...cells].map(({ innerText }) => innerText.replace("\n", " / "))),
    );
}
