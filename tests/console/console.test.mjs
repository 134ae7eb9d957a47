import assert from "node:assert/strict";
import { after } from "node:test";

import { cellsOf, consoleTest, eventually, launch } from "./harness.mjs";

const MARKUP = '<img src=x onerror="alert(1)">';
const desk = {
  files: {
    "weir.toml": `
      projects.market.module = "market.sql"
      projects.risk = { module = "risk.sql", bindings.Trades = "weir:/market/Trades" }`,
    "market.sql": `
      CREATE SCHEMA Event (time timestamp, size int);
      CREATE SCHEMA Listed (symbol string);
      CREATE INPUT STREAM Trades (size long, price double, Venue string) IMPLEMENTS Event, Listed TIME time;
      LOAD MODULE 'bars' AS candles INPUT Trades = Trades PARAMETERS width = 1 SECOND;
      CREATE OUTPUT STREAM Lots AS SELECT symbol, 1000 // size AS "<script>alert(2)</script>" FROM Trades;
      CREATE TABLE Positions (symbol string KEY, position long);
      INSERT INTO Positions SELECT symbol, size FROM Trades ON CONFLICT DO UPDATE SET position = position + excluded.position;
      DELETE FROM Positions USING Trades t WHERE Positions.symbol = t.symbol AND t.price = 0;`,
    "risk.sql":
      "CREATE INPUT STREAM Trades (symbol string, price long, venue string, desk string NOT NULL DEFAULT 'x');",
  },
};

const browser = await launch();
after(() => browser.close());

function trade(second, symbol, price, size = 1) {
  return { time: new Date(Date.UTC(2024, 0, 2, 9, 0, second)).toISOString(), symbol, price, size };
}

function box(page, uri) {
  return page.locator(`[data-id="weir:/${uri}"]`);
}

async function follow(page, uri) {
  await page.getByRole("combobox", { name: "Find" }).fill(uri);
  await page.keyboard.press("Enter");
  await page.getByText("Waiting for the next row.").waitFor();
}

/** Counts the chart's pixels that have the colour in the CSS property `name`. */
function pixelsOf(page, name) {
  return page.locator(".plot canvas").evaluate((canvas, name) => {
    const wanted = parseInt(getComputedStyle(canvas).getPropertyValue(name).trim().slice(1), 16);
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((red, i) => i % 4 === 0 && ((red << 16) | (data[i + 1] << 8) | data[i + 2]) === wanted).length;
  }, name);
}

consoleTest(
  browser,
  "the graph has rates, queues and errors, and instances open and close",
  desk,
  async (page, daemon) => {
    await eventually(() => box(page, "market/Trades").innerText(), /0\/s/);
    await daemon.post("market/Trades", trade(0, "A", 1, 0), trade(0, "B", 1), { price: "x" });
    await eventually(() => box(page, "market/Trades").innerText(), /[1-9][\d.]*\/s\s+1 rejected/);
    await eventually(() => box(page, "market/Lots").innerText(), /1 failed/);
    assert.match(await box(page, "market/Positions").innerText(), /2 rows/);

    const instance = page.getByRole("button", { name: "candles" });
    assert.equal(await box(page, "market/candles/Bars").count(), 0);
    await instance.click();
    await box(page, "market/candles/Bars").waitFor();
    await instance.click();
    await box(page, "market/candles/Bars").waitFor({ state: "detached" });

    await page.getByRole("link", { name: /0 queued\s*1 rejected, 1 failed/ }).click();
    await eventually(() => page.locator("aside").innerText(), /Project market.*running.*2024-01-02T09:00:00Z/s);
  },
);

consoleTest(browser, "a binding shows what becomes of each column, and where it comes from", desk, async (page) => {
  await page.getByRole("link", { name: "Binding from weir:/market/Trades to weir:/risk/Trades" }).click();
  await eventually(cellsOf(page, "Columns"), [
    ["symbol string / inherited from Listed", "matched", "symbol string / local"],
    ["", "NULL as it is double in the publisher", "price long / local"],
    ["", "NULL as the publisher spells it Venue", "venue string / local"],
    ["", "DEFAULT as the publisher has no such column", "desk string NOT NULL / local"],
    ["time timestamp / inherited from Event", "dropped as the subscriber has no such column", ""],
    ["size long / overridden, inherited from Event", "dropped as the subscriber has no such column", ""],
    ["price double / local", "dropped as it is long in the subscriber", ""],
    ["Venue string / local", "dropped as the subscriber spells it venue", ""],
  ]);
  await page.getByRole("link", { name: "Binding from weir:/market/Trades to weir:/market/candles/Trades" }).click();
  await page.getByText("Within a project").waitFor();
});

consoleTest(
  browser,
  "a stream shows its rows as text, with every digit, and a line for each key",
  desk,
  async (page, daemon) => {
    await follow(page, "market/Trades");
    await page.locator("aside").getByText("weir:/market/Trades").waitFor();
    const huge = '{"time": "2024-01-02T09:00:09Z", "symbol": "B", "price": 4, "size": 9007199254740993}';
    await daemon.post("market/Trades", trade(0, MARKUP, 1), trade(1, "B", 2), trade(2, MARKUP, 3), huge);
    await eventually(
      async () => (await cellsOf(page, "Latest rows")()).slice(0, 2),
      [
        ["2024-01-02T09:00:09Z", "9007199254740993", "B", "4", "NULL"],
        ["2024-01-02T09:00:02Z", "1", MARKUP, "3", "NULL"],
      ],
    );
    await page.getByLabel("Show").selectOption("price");
    await page.getByRole("img", { name: `price of ${MARKUP}, B` }).waitFor();
    await eventually(
      async () => (await pixelsOf(page, "--series0")) > 0 && (await pixelsOf(page, "--series1")) > 0,
      true,
    );
    await page.getByLabel(/^Key/).selectOption({ label: "B" });
    await eventually(() => pixelsOf(page, "--series1"), 0);
    assert.equal(await page.getByText("Sampled").count(), 0);

    await follow(page, "Lots");
    assert.equal((await cellsOf(page, "Schema")())[1][0], "<script>alert(2)</script>");
  },
);

consoleTest(browser, "bars are candles, in the colours of the system's theme", desk, async (page, daemon) => {
  await follow(page, "candles/Bars");
  await daemon.post(
    "market/Trades",
    trade(0, "A", 1),
    trade(0, "A", 5),
    trade(1, "A", 4),
    trade(1, "A", 2),
    trade(2, "A", 3),
  );
  await page.getByRole("img", { name: "Candles of A" }).waitFor();
  const grounds = new Set();
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    await eventually(
      async () =>
        (await pixelsOf(page, "--good")) > (await pixelsOf(page, "--bad")) && (await pixelsOf(page, "--bad")) > 100,
      true,
    );
    grounds.add(await page.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor));
  }
  assert.equal(grounds.size, 2);
});

consoleTest(browser, "a fast stream is sampled, and the page says so", desk, async (page, daemon) => {
  await follow(page, "market/Trades");
  await daemon.post("market/Trades", ...Array.from({ length: 20_000 }, (_, i) => trade(i, "A", i + 1)));
  await page.getByText(/Sampled: the daemon sends at most 200 rows a second, and has left out [\d,]+ rows/).waitFor();
  await eventually(async () => (await cellsOf(page, "Latest rows")())[0][3], "20000");
});

consoleTest(browser, "a table changes in place, and marks each kind of change", desk, async (page, daemon) => {
  await daemon.post("market/Trades", trade(0, "B", 1, 5), trade(0, "C", 1, 5), trade(0, "D", 1, 5));
  await box(page, "market/Positions").click();
  const rows = cellsOf(page, "Rows");
  await eventually(rows, [
    ["B", "5", ""],
    ["C", "5", ""],
    ["D", "5", ""],
  ]);
  const first = await page.getByRole("row", { name: "B 5" }).elementHandle();
  await daemon.post("market/Trades", trade(1, MARKUP, 1, 2), trade(1, "B", 1, 2), trade(1, "C", 0, 2));
  await eventually(rows, [
    [MARKUP, "2", "inserted"],
    ["B", "7", "updated"],
    ["C", "7", "removed"],
    ["D", "5", ""],
  ]);
  assert.match(await first.innerText(), /B\s+7/);
  await eventually(rows, [
    [MARKUP, "2", ""],
    ["B", "7", ""],
    ["D", "5", ""],
  ]);
});

consoleTest(browser, "of a large table it reads the first rows again and again", desk, async (page, daemon) => {
  await daemon.post(
    "market/Positions",
    ...Array.from({ length: 5000 }, (_, i) => ({ symbol: `S${1000 + i}`, position: i })),
  );
  await box(page, "market/Positions").click();
  await page.getByText("These are its first 200 rows. Sampled").waitFor();
  await eventually(async () => (await cellsOf(page, "Rows")()).length, 200);
  await daemon.post("market/Trades", trade(0, "S1001", 1, 10));
  await eventually(async () => (await cellsOf(page, "Rows")())[1], ["S1001", "11", "updated"]);
  await daemon.post("market/Trades", trade(0, "S1000", 0));
  await eventually(async () => (await cellsOf(page, "Rows")())[0][2], "removed");
  await eventually(async () => (await cellsOf(page, "Rows")())[199], ["S1200", "200", ""]);
});

consoleTest(
  browser,
  "rejects and errors have their rows and statements, also those from before",
  desk,
  async (page, daemon) => {
    await daemon.post("market/Trades", trade(0, MARKUP, 1, 0));
    await page.getByRole("link", { name: "Rejects and errors" }).click();
    await daemon.post("market/Trades", trade(1, "A", MARKUP));
    const items = page.getByRole("listitem");
    await eventually(() => items.count(), 2);
    const [reject, error] = await items.allInnerTexts();
    assert.match(reject, /Rejected by Trades, from body:1.*'price'.*"price":"<img src=x/s);
    assert.match(error, /Failed at market\.sql:6.*division by zero.*"symbol":"<img src=x/s);
  },
);

consoleTest(
  browser,
  "a query runs once or live, and its diagnostic points at the place",
  desk,
  async (page, daemon) => {
    await daemon.post("market/Trades", trade(0, MARKUP, 1, 5));
    await page.getByRole("link", { name: "Query" }).click();
    const editor = page.getByLabel("SQL");
    const run = async (sql) => {
      await editor.fill(sql);
      await page.keyboard.press("Control+Enter");
    };
    await run("SELECT symbol,\n\t'📈<b>' AS sign, positon FROM Positions");
    await page
      .getByRole("alert")
      .getByText(/<query>:2:\d+: error.*did you mean 'position'/s)
      .waitFor();
    assert.equal(
      await editor.evaluate(({ value, selectionStart, selectionEnd }) => value.slice(selectionStart, selectionEnd)),
      "positon",
    );

    await run("SELECT symbol AS error FROM Positions");
    await eventually(cellsOf(page, "Results"), [[MARKUP]]);
    await page.getByText("1 row.").waitFor();

    await run("SELECT symbol AS error FROM Trades");
    await page.getByText("Running.").waitFor();
    await daemon.post("market/Trades", trade(0, "E", 1));
    await eventually(cellsOf(page, "Results"), [["E"]]);

    await run("SELECT sum(size) AS total FROM Trades");
    await page.getByText("Running.").waitFor();
    await daemon.post("market/Trades", trade(1, "A", 1, 2), trade(1, "A", 1, 3));
    await eventually(cellsOf(page, "Results"), [["2"], ["5"]]);
    await page.getByRole("button", { name: "Stop" }).click();
    await eventually(async () => (await fetch(`${daemon.url}metrics`)).text(), /^weir_queries 0$/m);
  },
);

consoleTest(
  browser,
  "it asks for a token until it has one",
  { ...desk, server: "token = 'writing'\nread_token = 'reading'" },
  async (page, daemon) => {
    for (const [prompt, token] of [
      ["This daemon needs a token.", "guess"],
      ["That token is wrong.", "reading"],
    ]) {
      await page.getByText(prompt).waitFor();
      await page.keyboard.type(`${token}\n`);
    }
    await box(page, "market/Lots").waitFor();
    await page.reload();
    await box(page, "market/Lots").waitFor();
    await follow(page, "market/Lots");
    await daemon.post("market/Trades", trade(0, "A", 1, 10));
    await eventually(cellsOf(page, "Latest rows"), [["A", "100"]]);
  },
);

consoleTest(browser, "it reconnects by itself, and finds what has changed", desk, async (page, daemon) => {
  await box(page, "market/Lots").click();
  await daemon.stop();
  await page.getByRole("banner").getByText("Trying again").waitFor();
  daemon.files = {
    ...daemon.files,
    "risk.sql": `${daemon.files["risk.sql"]} CREATE OUTPUT STREAM Added AS SELECT * FROM Trades;`,
  };
  await daemon.start();
  await box(page, "risk/Added").waitFor();
  await page.getByText("Waiting for the next row.").waitFor();
  await daemon.post("market/Trades", trade(0, "A", 1, 10));
  await eventually(cellsOf(page, "Latest rows"), [["A", "100"]]);
});

consoleTest(browser, "a deploy of another project leaves the view alone", desk, async (page, daemon) => {
  await follow(page, "market/Lots");
  await daemon.post("market/Trades", trade(0, "A", 1, 10));
  await fetch(`${daemon.url}v1/projects/other`, { method: "PUT", body: "CREATE INPUT STREAM Added (n long);" });
  await box(page, "other/Added").waitFor();
  await eventually(cellsOf(page, "Latest rows"), [["A", "100"]]);
});

consoleTest(browser, "it works from the keyboard", desk, async (page) => {
  await box(page, "market/Trades").waitFor();
  const focused = () => page.evaluate(() => document.activeElement.dataset.id ?? document.activeElement.textContent);
  const tabTo = async (id) => {
    for (let presses = 0; (await focused()) !== id; ++presses) {
      assert.ok(presses < 50, id);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo("market/candles");
  await page.keyboard.press("Enter");
  await tabTo("weir:/market/candles/Bars");
  await page.keyboard.press("Enter");
  await eventually(focused, "candles/Bars");
  await page.keyboard.press("Escape");
  await eventually(focused, "weir:/market/candles/Bars");
  await page.keyboard.type("/positions\n");
  await eventually(focused, "Positions");
});
