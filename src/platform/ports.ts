import { capture } from "./capture.ts";

/** The TCP ports on which the processes of a group listen. */
export async function listeningPorts(group: number): Promise<number[]> {
  const ports = Deno.build.os === "linux" ? fromProc(group) : await fromLsof(group);
  return [...new Set(ports)].sort((a, b) => a - b);
}

const LISTENING = "0A";

function fromProc(group: number): number[] {
  const sockets = new Set(membersOf(group).flatMap(openFilesOf));
  if (!sockets.size) return [];
  return ["tcp", "tcp6"]
    .flatMap((table) => (unlessGone(() => Deno.readTextFileSync(`/proc/net/${table}`)) ?? "").split("\n"))
    .map((row) => row.trim().split(/\s+/))
    .filter((fields) => fields[3] === LISTENING && sockets.has(`socket:[${fields[9]}]`))
    .map((fields) => parseInt(fields[1]?.split(":")[1] ?? "", 16));
}

function membersOf(group: number): string[] {
  return namesIn("/proc").filter((name) => /^\d+$/.test(name)).filter((pid) => {
    const stat = unlessGone(() => Deno.readTextFileSync(`/proc/${pid}/stat`)) ?? "";
    // The program's name may hold spaces, so count from its closing bracket: state, parent, group.
    return Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ")[2]) === group;
  });
}

function openFilesOf(pid: string): string[] {
  return namesIn(`/proc/${pid}/fd`).flatMap((fd) => unlessGone(() => Deno.readLinkSync(`/proc/${pid}/fd/${fd}`)) ?? []);
}

function namesIn(folder: string): string[] {
  return unlessGone(() => Array.from(Deno.readDirSync(folder), ({ name }) => name)) ?? [];
}

function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

async function fromLsof(group: number): Promise<number[]> {
  const output = await capture("lsof", ["-nP", "-a", "-g", String(group), "-iTCP", "-sTCP:LISTEN", "-Fn"]);
  return Array.from(output?.matchAll(/^n.*:(\d+)$/gm) ?? [], (match) => Number(match[1]));
}
