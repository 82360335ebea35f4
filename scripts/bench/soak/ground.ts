// What the soaks share: a project, a home, a model that works on numbered turns, and the ways to run kolk there.
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { SessionEvent } from "../../../src/protocol/events.ts";
import { Failure } from "../../build/failure.ts";
import { MODEL, type ScriptedModel, startModel } from "../model_server.ts";
import { environment, prepareFolder, writeFiles } from "../turn.ts";
import type { Reply } from "../wires.ts";

/** How kolk is started. */
export interface Program {
  command: string[];
  env?: Record<string, string>;
}

export interface Run {
  code: number;
  events: SessionEvent[];
  stderr: string;
}

interface WireMessage {
  role: string;
  content?: string | null;
  tool_calls?: unknown[];
}

/** No quota, since a scripted model makes a day's calls in a minute. */
const SETTINGS = { security: { rateLimits: { enabled: false } } };
const SOURCE = "export const answer = 42; // A line of the file that each turn reads.\n".repeat(30);

/** The calls of the turn with this tag: it reads, writes, and runs a command that writes too. */
function stepsOf(tag: string): Reply[] {
  return [
    { tool: "read", args: { path: "source.ts" } },
    { tool: "write", args: { path: `${tag}.txt`, content: `${tag}\n` } },
    { tool: "bash", args: { command: `cp ${tag}.txt ${tag}.copy.txt && echo copied-${tag}` } },
  ];
}

/** `Work on <tag>` takes all steps, and `Look at <tag>` only the first. A request with no tools is for a summary. */
function replyTo(body: string): Reply {
  const { messages, tools }: { messages: WireMessage[]; tools?: unknown } = JSON.parse(body);
  const start = messages.findLastIndex(({ role }) => role === "user");
  const [, verb, tag] = /^(Work on|Look at) ([\w-]+)$/m.exec(messages[start]?.content ?? "") ?? [];
  if (!tools || !tag) return { text: "We went through the project's files, one turn after another." };
  const steps = stepsOf(tag).slice(0, verb === "Work on" ? undefined : 1);
  return steps[messages.slice(start).filter(({ role }) => role === "tool").length] ?? { text: `Finished ${tag}.` };
}

export function messagesOf(body: Uint8Array): WireMessage[] {
  return JSON.parse(new TextDecoder().decode(body)).messages;
}

export class Ground implements AsyncDisposable {
  readonly model: ScriptedModel = startModel((body) =>
    Promise.resolve({ ...replyTo(body), promptTokens: Math.ceil(body.length / 4) })
  );
  readonly project: string;
  readonly kolkHome: string;
  readonly env: Record<string, string>;

  private constructor(readonly folder: string, private readonly program: Program) {
    this.project = join(folder, "project");
    this.kolkHome = join(folder, "home", ".kolk");
    this.env = { ...environment(folder), ...program.env };
  }

  static async prepare(folder: string, program: Program): Promise<Ground> {
    await prepareFolder(folder, { "source.ts": SOURCE });
    await writeFiles(join(folder, "home"), { ".kolk/settings.json": JSON.stringify(SETTINGS) });
    return new Ground(folder, program);
  }

  get flags(): string[] {
    return ["--base-url", this.model.baseUrl, "-m", MODEL, "-P", "full-auto"];
  }

  /** With `killAfterMs`, it gets SIGKILL then, unless it has ended. */
  async run(args: string[], killAfterMs?: number): Promise<Run> {
    const [program = "", ...first] = this.program.command;
    const child = new Deno.Command(program, {
      args: [...first, ...this.flags, "--output-format", "stream-json", ...args],
      cwd: this.project,
      env: this.env,
      clearEnv: true,
      stdin: "null",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    const killer = killAfterMs === undefined ? undefined : setTimeout(() => killIfRunning(child), killAfterMs);
    const { code, stdout, stderr } = await child.output();
    clearTimeout(killer);
    // What follows the last line break was cut off.
    const lines = new TextDecoder().decode(stdout).split("\n").slice(0, -1);
    return { code, events: lines.map((line) => JSON.parse(line)), stderr: new TextDecoder().decode(stderr) };
  }

  /** A run that must end well, with no warning. */
  async succeed(...args: string[]): Promise<SessionEvent[]> {
    const { code, events, stderr } = await this.run(args);
    const troubles = events.filter(isTrouble).map(({ data }) => JSON.stringify(data));
    if (code || troubles.length) throw new Failure(`kolk ${args.join(" ")} gave ${code}: ${troubles} ${stderr}`);
    return events;
  }

  /** Reads a copy of the database, so that it is left to the next kolk to recover from a kill. */
  query<Row>(...statements: string[]): Row[][] {
    const copy = Deno.makeTempDirSync({ dir: this.folder });
    for (const { name } of Deno.readDirSync(this.kolkHome)) {
      if (/^kolk\.db(-wal|-journal)?$/.test(name)) Deno.copyFileSync(join(this.kolkHome, name), join(copy, name));
    }
    const db = new DatabaseSync(join(copy, "kolk.db"));
    try {
      const verdict = db.prepare("PRAGMA integrity_check").get()?.integrity_check;
      if (verdict !== "ok") throw new Failure(`The database is damaged: ${verdict}`);
      const isMade = db.prepare("SELECT 1 FROM sqlite_master WHERE name = 'sessions'").get();
      return statements.map((sql) => isMade ? db.prepare(sql).all() as Row[] : []);
    } finally {
      db.close();
      Deno.removeSync(copy, { recursive: true });
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.model[Symbol.asyncDispose]();
  }
}

export function isTrouble(event: SessionEvent): boolean {
  return event.type === "warning" || event.type === "error" ||
    (event.type === "tool.finished" && event.data.status !== "ok");
}

function killIfRunning(child: Deno.ChildProcess): void {
  try {
    child.kill("SIGKILL");
  } catch {
    // It was done just before.
  }
}
