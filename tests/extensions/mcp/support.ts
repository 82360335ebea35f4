// Servers to declare, and ways to call them.
import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Driver, freePort, isRunning, type Scratch, until } from "../../support/scratch.ts";
import { call } from "../../support/scripted_model.ts";
import type { Quirks } from "./fixture_server.ts";

export { count, run, warnings } from "../../context/support.ts";

export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
export const here = (name: string) => fileURLToPath(new URL(name, import.meta.url));
export const tool = (name: string, inputSchema: object = { type: "object" }, description?: string) => ({
  name,
  description,
  inputSchema,
});

/** An entry for the fixture server. What it does is recorded under `id`. */
export function fixture(s: Scratch, quirks: Quirks = {}, id = "fx") {
  const args = ["run", "-Aq", "--no-config", here("fixture_server.ts"), join(s.root, id), JSON.stringify(quirks)];
  return { command: Deno.execPath(), args };
}

export function recorded(s: Scratch, kind: "pids" | "heard" | "children", id = "fx"): string[] {
  return s.read(`../${id}.${kind}`)?.trim().split("\n") ?? [];
}

/** Starts the fixture server on loopback. */
export async function httpFixture(s: Scratch, quirks: Quirks = {}) {
  const port = quirks.port ?? freePort();
  const { command, args } = fixture(s, { ...quirks, port });
  const { child, done } = s.spawn([command, ...args]);
  const isUp = () => recorded(s, "pids").includes(String(child.pid));
  await until("the server", () => isUp() || !isRunning(child.pid));
  if (!isUp()) assert.fail((await done).stderr);
  const entry = { type: quirks.style === "sse" ? "sse" : "http", url: `http://127.0.0.1:${port}/mcp` };
  const restart = async () => {
    if (isRunning(child.pid)) child.kill("SIGKILL");
    await done;
    await httpFixture(s, { ...quirks, port });
  };
  return { entry, restart };
}

export function declare(s: Scratch, mcpServers: object, more: object = {}) {
  s.settings({ mcpServers, ...more });
}

/** A turn with one call. Gives what the model was told. */
export async function result(s: Scratch, driver: Driver, name: string, args: unknown = {}): Promise<string> {
  const first = s.server.requests.length;
  s.server.script = (_, index) => index === first ? call(name, args) : undefined;
  const before = driver.all("tool.finished").length;
  await driver.turn("Go");
  assert.equal(driver.all("tool.finished").length, before + 1);
  return s.server.results.at(-1)!;
}

/** The MCP tools of the newest request. */
// deno-lint-ignore no-explicit-any
export function loaded(s: Scratch): { name: string; description: string; parameters: any }[] {
  const { tools = [] } = s.server.requests.at(-1)!.body;
  return tools.map((tool: { function: object }) => tool.function)
    .filter(({ name }: { name: string }) => name.startsWith("mcp__"));
}

export const loadedNames = (s: Scratch) => loaded(s).map(({ name }) => name);
export const notices = (driver: Driver) => driver.all("notice").map(({ message }) => message).join("\n");

/** Keeps this process's timers of these lengths from running out, until the test says that their time has passed. */
export function holdTimers(s: Scratch, ...lengths: number[]) {
  const { setTimeout: set, clearTimeout: clear } = globalThis;
  const held = new Map<unknown, { ms: number; action: () => void }>();
  Object.assign(globalThis, {
    setTimeout(action: () => void, ms: number, ...rest: []) {
      if (!lengths.includes(ms)) return set(action, ms, ...rest);
      const timer = set(() => {}, 0);
      held.set(timer, { ms, action });
      return timer;
    },
    clearTimeout: (timer: number) => (held.delete(timer), clear(timer)),
  });
  // The MCP SDK uses `setTimeout`, and kolk's `startTimer` uses `AbortSignal.timeout`.
  const { timeout } = AbortSignal;
  AbortSignal.timeout = (ms) => {
    if (!lengths.includes(ms)) return timeout.call(AbortSignal, ms);
    const timer = new AbortController();
    held.set(timer, { ms, action: () => timer.abort() });
    return Object.assign(timer.signal, { removeEventListener: () => held.delete(timer) });
  };
  s.after(() => Object.assign(globalThis, { setTimeout: set, clearTimeout: clear }));
  s.after(() => AbortSignal.timeout = timeout);
  return {
    timers: () => [...held.keys()],
    async pass(ms: number) {
      const [timer, { action }] = await until(`a timer of ${ms} ms`, () => [...held].find(([, one]) => one.ms === ms));
      held.delete(timer);
      action();
    },
  };
}
