import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { CHECKOUT } from "./support/scratch.ts";

const FRONT_ENDS = ["cli", "tui", "server"];
const LAYERS = [
  ...FRONT_ENDS,
  ...[
    "session",
    "orchestration",
    "agent",
    "extensions",
    "context",
    "merge",
    "tools",
    "code",
    "providers",
    "safety",
  ],
  ...["release", "store", "config", "platform", "protocol", "util"],
];

const SOURCE = join(CHECKOUT, "src");
const files = new Map(
  readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => [name, readFileSync(join(SOURCE, name), "utf8")]),
);

const layerOf = (file: string) => file.split("/")[0]!;
const resolve = (file: string, target: string) =>
  target.startsWith(".") ? relative(SOURCE, join(SOURCE, dirname(file), target)) : target;
const targets = (file: string, pattern: RegExp) =>
  [...files.get(file)?.matchAll(pattern) ?? []].map((match) => resolve(file, match[1]!));
const importsOf = (file: string) =>
  targets(file, /(?:\bfrom |\bimport\(|^import )"([^"]+)"/gm).filter((target) => files.has(target));
const loadedWith = (file: string) => targets(file, /^(?:import|export) (?!type )[^;]*?from "([^"]+)"/gm);
const filesWith = (pattern: RegExp) => [...files].filter(([, text]) => pattern.test(text)).map(([name]) => name);

Deno.test("imports point down the list of layers", () => {
  assert.ok(importsOf("cli/launch.ts").includes("session/host.ts"), "imports are not being found");
  for (const file of files.keys()) {
    assert.ok(LAYERS.includes(layerOf(file)), `${file} is in no layer`);
    for (const target of importsOf(file)) {
      assert.ok(LAYERS.indexOf(layerOf(target)) >= LAYERS.indexOf(layerOf(file)), `${file} imports ${target}`);
    }
  }
});

Deno.test("a front end reaches the core only through the session", () => {
  for (const file of [...files.keys()].filter((name) => FRONT_ENDS.includes(layerOf(name)))) {
    for (const target of importsOf(file)) {
      assert.ok(
        [...FRONT_ENDS, "session", "platform", "protocol", "util"].includes(layerOf(target)),
        `${file} imports ${target}`,
      );
    }
  }
});

Deno.test("there are no import cycles, not even of types or lazy imports", () => {
  const clean = new Set<string>();
  const visit = (file: string, trail: string[]) => {
    assert.ok(!trail.includes(file), [...trail, file].join(" → "));
    if (!clean.has(file)) importsOf(file).forEach((target) => visit(target, [...trail, file]));
    clean.add(file);
  };
  for (const file of files.keys()) visit(file, []);
});

Deno.test("only platform starts processes, only one file knows SQLite, and no module has a variable", () => {
  assert.deepEqual([...new Set(filesWith(/Deno\.Command|child_process/).map(layerOf))], ["platform"]);
  assert.deepEqual(filesWith(/"node:sqlite"/), ["store/database.ts"]);
  assert.deepEqual(filesWith(/^(export )?(let|var) /m), []);
});

Deno.test("paths come only through platform/paths.ts, which gives them one form on every system", () => {
  assert.deepEqual(filesWith(/"node:path"|Deno\.realPath/).sort(), [
    "platform/paths.ts",
    "platform/windows/paths.ts",
  ]);
});

Deno.test("a one-shot run loads no library that its first request can do without", () => {
  const loaded = new Set(["cli/main.ts", "cli/one_shot.ts"]);
  for (const file of loaded) loadedWith(file).forEach((target) => loaded.add(target));
  assert.deepEqual([...loaded].filter((name) => !files.has(name) && !name.endsWith(".md")).sort(), [
    "../deno.json",
    "eventsource-parser",
    "node:sqlite",
    "zod/mini",
    "zod/v4/locales/en.js",
  ]);
});

Deno.test("the lock files name no registry, and Deno's does not hold Deno itself", () => {
  for (const name of ["deno.lock", "package-lock.json", "tests/extensions/mcp/real_servers.lock"]) {
    assert.doesNotMatch(readFileSync(join(CHECKOUT, name), "utf8"), /:\/\//);
  }
  const locked = Object.keys(JSON.parse(readFileSync(join(CHECKOUT, "deno.lock"), "utf8")).npm);
  assert.deepEqual(locked.filter((name) => name.startsWith("@deno/")), []);
});
