// usage: node bundle.mjs FILE.cpp
// Bundles the page, and writes its files as the C++ that assets.hpp declares.
import { readFileSync, writeFileSync } from "node:fs";
import { extname } from "node:path";

import { buildSync } from "esbuild";

const types = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml" };
const libraries = ["@dagrejs/dagre", "@dagrejs/graphlib", "uplot"];
const licences = libraries.map((name) => `/*! ${name}\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}*/`);

const { outputFiles } = buildSync({
  entryPoints: ["src/main.ts", "src/style.css"],
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  footer: { js: licences.join("\n") },
  outdir: "console",
  write: false,
});

function asset(name, extension, bytes) {
  const escaped = Array.from(bytes, (byte) => `\\${byte.toString(8)}`).join("");
  return `{"${name}", "${types[extension]}; charset=utf-8", {"${escaped}", ${bytes.length}}},\n`;
}

const assets = [
  asset("", ".html", readFileSync("src/index.html")),
  asset("icon.svg", ".svg", readFileSync("src/icon.svg")),
  ...outputFiles.map(({ path, contents }) => asset(path.split("/").pop(), extname(path), contents)),
];
writeFileSync(
  process.argv[2],
  `#include "console/assets.hpp"
std::span<const weir::server::Asset> weir::console::assets() {
static constexpr server::Asset kAll[]{\n${assets.join("")}};
return kAll;
}\n`,
);
