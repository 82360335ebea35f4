import { namesIn, tryOrUndefined } from "../util/attempt.ts";
import { capture } from "./capture.ts";

/** Unlike its process group, a session also includes the processes that `timeout` starts. */
export function processesInSession(session: number): number[] {
  if (Deno.build.os !== "linux") return fromPgrep(session);
  return namesIn("/proc").filter((name) => /^\d+$/.test(name)).map(Number).filter((pid) => {
    const stat = tryOrUndefined(() => Deno.readTextFileSync(`/proc/${pid}/stat`)) ?? "";
    // The program's name may contain spaces, so fields are counted from its closing parenthesis.
    const [state, _parent, _group, sessionId] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return Number(sessionId) === session && state !== "Z";
  });
}

function fromPgrep(session: number): number[] {
  const output = tryOrUndefined(() =>
    new Deno.Command("pgrep", { args: ["-s", String(session)], stderr: "null" }).outputSync()
  );
  return new TextDecoder().decode(output?.stdout).match(/\d+/g)?.map(Number) ?? [];
}

export async function otherCommandLines(): Promise<string[]> {
  if (Deno.build.os === "linux") {
    return namesIn("/proc").filter((name) => /^\d+$/.test(name) && Number(name) !== Deno.pid)
      .map((pid) => tryOrUndefined(() => Deno.readTextFileSync(`/proc/${pid}/cmdline`))?.replaceAll("\0", " ") ?? "");
  }
  const table = await capture("ps", ["-Aww", "-o", "pid=", "-o", "args="]) ?? "";
  return [...table.matchAll(/^ *(\d+) (.*)$/gm)].flatMap(([, pid, line = ""]) => Number(pid) === Deno.pid ? [] : line);
}

/** Returns false for a running process, even another user's. */
export function hasEnded(pid: number): boolean {
  try {
    Deno.kill(pid, 0);
    return false;
  } catch (error) {
    return error instanceof Deno.errors.NotFound;
  }
}

const LISTENING = "0A";

export async function listeningPorts(session: number): Promise<number[]> {
  const pids = processesInSession(session);
  const ports = !pids.length ? [] : Deno.build.os === "linux" ? fromProc(pids) : await fromLsof(pids);
  return [...new Set(ports)].sort((a, b) => a - b);
}

function fromProc(pids: number[]): number[] {
  const sockets = new Set(pids.flatMap(openFilesOf));
  return ["tcp", "tcp6"]
    .flatMap((table) => (tryOrUndefined(() => Deno.readTextFileSync(`/proc/net/${table}`)) ?? "").split("\n"))
    .map((row) => row.trim().split(/\s+/))
    .filter((fields) => fields[3] === LISTENING && sockets.has(`socket:[${fields[9]}]`))
    .map((fields) => parseInt(fields[1]?.split(":")[1] ?? "", 16));
}

function openFilesOf(pid: number): string[] {
  return namesIn(`/proc/${pid}/fd`).flatMap((fd) =>
    tryOrUndefined(() => Deno.readLinkSync(`/proc/${pid}/fd/${fd}`)) ?? []
  );
}

async function fromLsof(pids: number[]): Promise<number[]> {
  const output = await capture("lsof", ["-nP", "-a", "-p", pids.join(), "-iTCP", "-sTCP:LISTEN", "-Fn"]);
  return Array.from(output?.matchAll(/^n.*:(\d+)$/gm) ?? [], (match) => Number(match[1]));
}
