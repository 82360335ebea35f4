// Replacing and removing the program that is running. Windows lets such a file be renamed, but not deleted or overwritten.
import { randomId } from "../util/ids.ts";
import { basename, dirname, join } from "./paths.ts";
import { namesIn, tryOrUndefined } from "../util/attempt.ts";

export interface ProgramSystem {
  os: string;
  rename(from: string, to: string): void;
  remove(path: string): void;
  /** Starts a program that outlives this one. */
  spawnDetached(program: string, args: string[], env: Record<string, string>): void;
}

const SYSTEM: ProgramSystem = {
  os: Deno.build.os,
  rename: Deno.renameSync,
  remove: Deno.removeSync,
  spawnDetached(program, args, env): void {
    const streams = { stdin: "null", stdout: "null", stderr: "null" } as const;
    new Deno.Command(program, { args, env, detached: true, ...streams }).spawn().unref();
  },
};

/** install.sh and install.ps1 name their drafts alike. */
const SIBLING = /^\.kolk-(new|old)-\w+(\.exe)?$/;

/** A name in the program's own folder, since a rename cannot cross disks. Windows runs only what ends in `.exe`. */
export function siblingOf(program: string, kind: "new" | "old"): string {
  return join(dirname(program), `.kolk-${kind}-${randomId(8)}${/\.exe$/i.test(basename(program)) ? ".exe" : ""}`);
}

/** The drafts of updates that were killed, and the old programs that Windows could not delete at the time. */
export function leftoversOf(program: string): string[] {
  return namesIn(dirname(program)).filter((name) => SIBLING.test(name)).map((name) => join(dirname(program), name));
}

/** One rename, or on Windows two. If it fails, the old program is in its place. */
export function replaceProgram(program: string, draft: string, { os, rename, remove } = SYSTEM): void {
  if (os !== "windows") return rename(draft, program);
  const old = siblingOf(program, "old");
  rename(program, old);
  try {
    rename(draft, program);
  } catch (error) {
    rename(old, program);
    throw error;
  }
  tryOrUndefined(() => remove(old));
}

export function removeProgram(program: string, { os, rename, remove, spawnDetached: leaveRunning } = SYSTEM): void {
  if (os !== "windows") return remove(program);
  const old = siblingOf(program, "old");
  rename(program, old);
  // The path goes by a variable, so that nothing in it is read as PowerShell.
  const script = `Wait-Process -Id ${Deno.pid} -ErrorAction Ignore; Remove-Item -Force -LiteralPath $env:KOLK_OLD`;
  leaveRunning("powershell.exe", ["-NoProfile", "-NonInteractive", "-Command", script], { KOLK_OLD: old });
}
