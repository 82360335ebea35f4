import { capture } from "./capture.ts";
import { namesIn, tryOrUndefined } from "../util/attempt.ts";

/** The live processes of a Unix session. Unlike its process group, a session also holds what `timeout` starts. */
export function membersOf(session: number): number[] {
  if (Deno.build.os !== "linux") return fromPgrep(session);
  return namesIn("/proc").filter((name) => /^\d+$/.test(name)).map(Number).filter((pid) => {
    const stat = tryOrUndefined(() => Deno.readTextFileSync(`/proc/${pid}/stat`)) ?? "";
    // The program's name may hold spaces, so count from its closing bracket.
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

/** Of every process but this one, with spaces between the words. */
export async function otherCommandLines(): Promise<string[]> {
  if (Deno.build.os === "linux") {
    return namesIn("/proc").filter((name) => /^\d+$/.test(name) && Number(name) !== Deno.pid)
      .map((pid) => tryOrUndefined(() => Deno.readTextFileSync(`/proc/${pid}/cmdline`))?.replaceAll("\0", " ") ?? "");
  }
  const table = await capture("ps", ["-Aww", "-o", "pid=", "-o", "args="]) ?? "";
  return [...table.matchAll(/^ *(\d+) (.*)$/gm)].flatMap(([, pid, line = ""]) => Number(pid) === Deno.pid ? [] : line);
}

/** False too for the process of another user. */
export function hasEnded(pid: number): boolean {
  try {
    Deno.kill(pid, 0);
    return false;
  } catch (error) {
    return error instanceof Deno.errors.NotFound;
  }
}
