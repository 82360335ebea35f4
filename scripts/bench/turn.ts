// Runs one agent for one turn against the scripted model, and records what happened.
import { dirname, join } from "node:path";
import { Failure } from "../build/failure.ts";
import { attempt, run } from "../build/programs.ts";
import type { Agent } from "./agents.ts";
import { type ModelRequest, startModel } from "./model_server.ts";
import type { Reply } from "./wires.ts";

export interface TurnRecord {
  /** On the same clock as the requests. */
  startedAt: number;
  requests: ModelRequest[];
  exitCode: number;
  stdout: string;
  stderr: string;
  /** Of the largest process. */
  peakMegabytes: number;
}

const TIME_LIMIT_MS = 120_000;

/** The kernel's own figure for peak memory comes through GNU time, which delays every agent's launch alike. */
export async function requireGnuTime(): Promise<void> {
  if (!(await attempt("time", ["-f", "%M", "true"])).success) {
    throw new Failure("Peak memory is measured by GNU time. Install it (the package is usually named `time`).");
  }
}

/** Makes `folder` an agent's own ground: an empty home, and a git repository that holds `files`. */
export async function prepareFolder(folder: string, files: Record<string, string>): Promise<void> {
  for (const name of ["home", "tmp", "project"]) await Deno.mkdir(join(folder, name), { recursive: true });
  const options = { cwd: join(folder, "project"), clearEnv: true, env: environment(folder) };
  await writeFiles(options.cwd, files);
  await run("git", ["init", "-q"], options);
  await run("git", ["add", "-A"], options);
  await run("git", ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Start"], options);
}

export async function runTurn(agent: Agent, folder: string, prompt: string, replies: Reply[]): Promise<TurnRecord> {
  await using model = startModel(replies);
  const home = join(folder, "home");
  const launch = agent.launch({ home, baseUrl: model.baseUrl, prompt });
  await writeFiles(home, launch.files);
  const memoryFile = join(folder, "peak_kilobytes");
  const command = new Deno.Command("time", {
    args: ["-q", "-f", "%M", "-o", memoryFile, ...launch.command],
    cwd: join(folder, "project"),
    clearEnv: true,
    env: { ...environment(folder), ...launch.env },
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
    // Its own process group, so that a hung agent can be ended with all that it started.
    detached: true,
  });

  const startedAt = performance.now();
  const child = command.spawn();
  const watchdog = setTimeout(() => Deno.kill(-child.pid, "SIGKILL"), TIME_LIMIT_MS);
  const { code, stdout, stderr } = await child.output();
  clearTimeout(watchdog);

  const decoder = new TextDecoder();
  return {
    startedAt,
    requests: model.requests,
    exitCode: code,
    stdout: decoder.decode(stdout),
    stderr: decoder.decode(stderr),
    peakMegabytes: Number(await Deno.readTextFile(memoryFile)) / 1024,
  };
}

export function environment(folder: string): Record<string, string> {
  return { PATH: Deno.env.get("PATH") ?? "", HOME: join(folder, "home"), TMPDIR: join(folder, "tmp"), LANG: "C.UTF-8" };
}

export async function writeFiles(folder: string, files: Record<string, string>): Promise<void> {
  for (const [name, content] of Object.entries(files)) {
    await Deno.mkdir(dirname(join(folder, name)), { recursive: true });
    await Deno.writeTextFile(join(folder, name), content);
  }
}
