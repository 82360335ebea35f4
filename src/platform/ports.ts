import { capture } from "./capture.ts";
import { namesIn, tryOrUndefined } from "../util/attempt.ts";
import { membersOf } from "./process_table.ts";

const LISTENING = "0A";

/** The TCP ports on which the processes of a Unix session listen. */
export async function listeningPorts(session: number): Promise<number[]> {
  const pids = membersOf(session);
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
