import { namesIn, tryOrUndefined } from "../util/attempt.ts";
import { capture, captureWithInput } from "./capture.ts";

export interface SessionMember {
  pid: number;
  group: number;
}

/** Lists the live processes of a Unix session, which also has those that `timeout` or `set -m` put in other groups. */
export type SessionLister = (session: number) => SessionMember[];

export const processesInSession: SessionLister = Deno.build.os === "darwin"
  ? listerFromLibrary("/usr/lib/libSystem.B.dylib")
  : membersFromProc;

function membersFromProc(session: number): SessionMember[] {
  return namesIn("/proc").filter((name) => /^\d+$/.test(name)).flatMap((pid) => {
    const stat = tryOrUndefined(() => Deno.readTextFileSync(`/proc/${pid}/stat`)) ?? "";
    // The program's name may contain spaces, so fields are counted from its closing parenthesis.
    const [state, _parent, group, sessionId] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return Number(sessionId) === session && state !== "Z" ? { pid: Number(pid), group: Number(group) } : [];
  });
}

/** Apple's `ps` and `pgrep` cannot select a session, so this asks the system library. `getsid` fails for a zombie. */
export function listerFromLibrary(path: string): SessionLister {
  const byPid = { parameters: ["i32"], result: "i32" } as const;
  const calls = {
    proc_listallpids: { parameters: ["buffer", "i32"], result: "i32" },
    getsid: byPid,
    getpgid: byPid,
  } as const;
  let library: Deno.DynamicLibrary<typeof calls> | undefined;
  return (session) => {
    const { proc_listallpids, getsid, getpgid } = (library ??= Deno.dlopen(path, calls)).symbols;
    const pids = new Int32Array(2 * Math.max(0, proc_listallpids(null, 0)));
    return [...pids.subarray(0, Math.max(0, proc_listallpids(pids, pids.byteLength)))]
      .filter((pid) => pid > 0 && getsid(pid) === session)
      .map((pid) => ({ pid, group: getpgid(pid) }))
      .filter(({ group }) => group > 0);
  };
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
  const pids = processesInSession(session).map(({ pid }) => pid);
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

/** `lsof` exits with 1 if any of the processes has no port, so its exit code is ignored. */
async function fromLsof(pids: number[]): Promise<number[]> {
  const args = ["-nP", "-a", "-p", pids.join(), "-iTCP", "-sTCP:LISTEN", "-Fn"];
  const output = await captureWithInput("/usr/sbin/lsof", args, { input: "", cwd: "/", env: {} });
  return Array.from(output?.stdout.matchAll(/^n.*:(\d+)$/gm) ?? [], (match) => Number(match[1]));
}
