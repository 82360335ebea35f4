// One test's surroundings: a scratch home, a scratch project, a scripted model, and kolk in or out of process.
import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { ON_WINDOWS, windowsEssentials, withPosixNames } from "../../src/platform/environment.ts";
import { eventData, type SessionEvent } from "../../src/protocol/events.ts";
import { VENDOR_NAMES } from "../../src/providers/model_reference.ts";
import type { SessionClient } from "../../src/session/client.ts";
import { type HostOptions, SessionHost } from "../../src/session/host.ts";
import type { SessionOptions } from "../../src/session/options.ts";
import { call, MODEL, type Script, ScriptedModel, type ServerOptions } from "./scripted_model.ts";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
export const AUTO = ["-P", "full-auto"];
export const DENO_RUN = [Deno.execPath(), "run", "-Aq", "--frozen", "--config", join(CHECKOUT, "deno.json")];
export const KOLK = [...DENO_RUN, join(CHECKOUT, "main.ts")];

const decode = (bytes: Uint8Array) => new TextDecoder().decode(bytes);
const DENO_DIR =
  JSON.parse(decode(new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync().stdout)).denoDir;

const LANGUAGE_SERVERS = [
  "typescript-language-server",
  "pyright-langserver",
  "basedpyright-langserver",
  "ruff",
  "gopls",
  "rust-analyzer",
  "clangd",
];

type Body = (scratch: Scratch) => void | Promise<void>;

/** For the tests that need a pseudo-terminal or a pipe in a special mode, which Deno cannot make. */
export function scenarioWithPython(name: string, body: Body) {
  scenario(name, body, !isInstalled("python3"));
}

export function isInstalled(program: string): boolean {
  return new Deno.Command("/bin/sh", { args: ["-c", 'command -v "$0"', program] }).outputSync().success;
}

export function scenario(name: string, body: Body, ignore = false) {
  Deno.test({ name, ignore, sanitizeOps: false, sanitizeResources: false }, async () => {
    const scratch = new Scratch();
    try {
      await body(scratch);
    } finally {
      await scratch.dispose();
    }
  });
}

export class Scratch {
  readonly root = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "kolk-test-" }));
  readonly home = join(this.root, "home");
  readonly kolkHome = join(this.home, ".kolk");
  readonly project = join(this.root, "project");
  readonly env: Record<string, string>;
  cwd = this.project;
  server: ScriptedModel;
  readonly #cleanups: (() => unknown)[] = [];

  constructor() {
    Deno.mkdirSync(this.project);
    this.write({ "../home/.gitconfig": "[user]\nname = Test\nemail = test@example.com\n" });
    // Every test has a server of its own there, so that none can find a real Ollama.
    this.server = this.serve([]);
    this.env = {
      ...ON_WINDOWS && windowsEssentials(withPosixNames(Deno.env.toObject())),
      PATH: pathWithout([...VENDOR_NAMES, ...LANGUAGE_SERVERS], this.root),
      HOME: this.home,
      OLLAMA_HOST: this.server.origin,
      DENO_DIR,
      DENO_NO_UPDATE_CHECK: "1",
    };
  }

  /** Starts a scripted model, and points later runs at it. */
  serve(script: Script, options: ServerOptions = {}): ScriptedModel {
    const server = this.server = new ScriptedModel(script, options);
    if (options.wire === "ollama") this.env.OLLAMA_HOST = server.origin;
    this.after(() => server.stop());
    return server;
  }

  after(cleanup: () => unknown) {
    this.#cleanups.push(cleanup);
  }

  path(name: string): string {
    return resolve(this.project, name);
  }

  write(files: Record<string, string | Uint8Array>) {
    for (const [name, content] of Object.entries(files)) {
      Deno.mkdirSync(dirname(this.path(name)), { recursive: true });
      Deno.writeFileSync(this.path(name), typeof content === "string" ? new TextEncoder().encode(content) : content);
    }
  }

  /** The file's exact text, BOM included, or null. */
  read(name: string): string | null {
    try {
      return new TextDecoder("utf-8", { ignoreBOM: true }).decode(Deno.readFileSync(this.path(name)));
    } catch {
      return null;
    }
  }

  settings(value: unknown, file = join(this.kolkHome, "settings.json")) {
    this.write({ [file]: typeof value === "string" ? value : JSON.stringify(value) });
  }

  git(...args: string[]): string {
    const { success, stdout, stderr } = new Deno.Command("git", {
      args,
      cwd: this.project,
      env: this.env,
      clearEnv: true,
    }).outputSync();
    assert.ok(success, decode(stderr));
    return decode(stdout);
  }

  repository(files: Record<string, string>) {
    this.write(files);
    this.git("init", "-q");
    this.git("add", "-A");
    this.git("commit", "-qm", "Start");
  }

  get log() {
    return this.read("../home/.kolk/logs/events.jsonl")!.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  }

  get #source() {
    return this.server.options.wire === "ollama" ? {} : { baseUrl: `${this.server.origin}/v1`, model: MODEL };
  }

  get flags(): string[] {
    const { baseUrl, model } = this.#source;
    return baseUrl ? ["--base-url", baseUrl, "-m", model] : [];
  }

  /** Starts any program here. With `stdin` null its input stays open and silent. */
  spawn([program, ...args]: string[], stdin: string | Uint8Array | null = "") {
    const child = new Deno.Command(program!, {
      args,
      cwd: this.cwd,
      env: this.env,
      clearEnv: true,
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    const input = child.stdin.getWriter();
    const bytes = typeof stdin === "string" ? new TextEncoder().encode(stdin) : stdin;
    if (bytes) input.write(bytes).then(() => input.close()).catch(() => {});
    const done = child.output().then(({ code, stdout, stderr }) => ({
      code,
      stdout: decode(stdout),
      stderr: decode(stderr),
    }));
    this.after(async () => {
      try {
        child.kill("SIGKILL");
      } catch { /* It has exited. */ }
      await child.status;
    });
    return { child, input, done };
  }

  /** Runs kolk as a process with exactly these arguments. */
  kolk(...args: string[]) {
    return this.spawn([...KOLK, ...args]).done;
  }

  /** Runs one prompt as a process, against the scripted model. */
  prompt(text: string, ...args: string[]) {
    return this.kolk(...this.flags, ...args, "-p", text);
  }

  /** Opens a session in this process, in full-auto unless told otherwise. */
  async open(options: SessionOptions = {}, hostOptions: Partial<HostOptions> = {}): Promise<Driver> {
    const host = await SessionHost.open({ env: this.env, cwd: this.cwd, ...hostOptions });
    this.after(() => host.close());
    const driver = new Driver(await host.openSession({ ...this.#source, tier: "full-auto", ...options }));
    this.after(() => driver.session.close());
    return driver;
  }

  /** One whole turn in this process. */
  async turn(prompt = "Go", options: SessionOptions = {}) {
    const driver = await this.open(options);
    const outcome = await driver.turn(prompt);
    await driver.session.close();
    return { ...outcome, driver };
  }

  /** Has the model make these calls, one a round, and gives what it was told. */
  async calls(calls: [string, unknown][], options: SessionOptions & ServerOptions = {}): Promise<string[]> {
    const server = this.serve(calls.map(([name, args]) => call(name, args)), options);
    await this.turn("Go", options);
    assert.equal(server.results.length, calls.length);
    return server.results;
  }

  async dispose() {
    for (const cleanup of this.#cleanups.reverse()) await cleanup();
    Deno.removeSync(this.root, { recursive: true });
  }
}

type DataOf<T> = Extract<SessionEvent, { type: T }>["data"];

/** A front end for tests. It holds every event against the protocol's schema. */
export class Driver {
  readonly events: SessionEvent[] = [];

  constructor(readonly session: SessionClient) {
    session.subscribe((event) => this.events.push(event));
  }

  all<T extends SessionEvent["type"]>(type: T): DataOf<T>[] {
    return this.events.filter((event) => event.type === type).map(({ data }) => data as DataOf<T>);
  }

  next<T extends SessionEvent["type"]>(type: T, count = 1): Promise<DataOf<T>> {
    return until<unknown>(type, () => this.all(type)[count - 1]) as Promise<DataOf<T>>;
  }

  async turn(prompt: string) {
    await this.session.send({ type: "turn.start", data: { prompt } });
    for (const { type, data } of this.events) eventData[type].parse(data);
    const last = this.events.findLast(({ type }) => type !== "session.status")!;
    assert.ok(last.type === "turn.finished" || last.type === "turn.cancelled", last.type);
    return last.data;
  }

  async command(line: string) {
    await this.session.send({ type: "command.run", data: { line } });
    return this.all("command.finished").at(-1)!;
  }
}

/**
 * A developer's own `claude` or `codex` may be signed in, and their language servers would start after each edit. A
 * folder that has one is replaced by links to the rest.
 */
function pathWithout(programs: string[], root: string): string {
  return Deno.env.get("PATH")!.split(":").map((folder, index) => {
    if (!programs.some((name) => existsSync(join(folder, name)))) return folder;
    const links = join(root, `path-${index}`);
    Deno.mkdirSync(links);
    for (const { name } of Deno.readDirSync(folder)) {
      if (!programs.includes(name)) Deno.symlinkSync(resolve(folder, name), join(links, name));
    }
    return links;
  }).join(":");
}

export async function until<T>(what: string, check: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const end = Date.now() + 60_000; Date.now() < end; await new Promise((resolve) => setTimeout(resolve, 10))) {
    const value = await check();
    if (value) return value;
  }
  assert.fail(`still waiting for ${what}`);
}

/** A zombie has ended too; only its parent has not looked yet. */
export function isRunning(pid: string | number): boolean {
  const id = String(pid).trim();
  if (Deno.build.os !== "linux") return new Deno.Command("kill", { args: ["-0", id] }).outputSync().success;
  try {
    return !/\) Z /.test(Deno.readTextFileSync(`/proc/${id}/stat`));
  } catch {
    return false;
  }
}

/** Below the ports that the system hands out by itself, so that no other test is given one by chance. */
const PORTS = { first: 20_000, pairs: 5_000 };
const claims: Deno.Listener[] = [];

/** A port that nothing listens on, and that stays this test's: its neighbour is held, as a sign for the others. */
export function freePort(): number {
  const listen = (port: number) => Deno.listen({ hostname: "127.0.0.1", port });
  while (true) {
    const port = PORTS.first + 2 * randomInt(PORTS.pairs);
    try {
      claims.push(listen(port + 1));
      // Not tried by listening: a child that another test starts just then would hold the socket for a moment.
      if (!isListenedOn(port)) return port;
    } catch (error) {
      if (!(error instanceof Deno.errors.AddrInUse)) throw error;
    }
  }
}

/** Known only on Linux. */
function isListenedOn(port: number): boolean {
  const listening = new RegExp(`:${port.toString(16)} 0+:0000 0A `, "i");
  return ["/proc/net/tcp", "/proc/net/tcp6"].some((table) =>
    existsSync(table) && listening.test(readFileSync(table, "utf8"))
  );
}

export function assertAppendOnly({ requests }: Pick<ScriptedModel, "requests">) {
  assert.ok(requests.length > 1);
  requests.slice(1).forEach(({ body }, index) => {
    const { messages, ...rest } = requests[index]!.body;
    const text = JSON.stringify;
    assert.equal(text({ ...body, messages: body.messages.slice(0, messages.length) }), text({ ...rest, messages }));
  });
}
