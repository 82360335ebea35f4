// Replaces or removes the running executable. Windows lets it be renamed, but not deleted or overwritten.
import { namesIn, tryOrUndefined } from "../util/attempt.ts";
import { randomId } from "../util/ids.ts";
import { basename, dirname, join } from "./paths.ts";

export interface ProgramSystem {
  os: string;
  rename(from: string, to: string): void;
  remove(path: string): void;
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

/** install.sh and install.ps1 name their temporary files the same way. */
const SIBLING = /^\.kolk-(new|old)-\w+(\.exe)?$/;

/** The name is in the program's own folder, because a rename cannot cross disks. Windows runs only `.exe` files. */
export function siblingOf(program: string, kind: "new" | "old"): string {
  return join(dirname(program), `.kolk-${kind}-${randomId(8)}${/\.exe$/i.test(basename(program)) ? ".exe" : ""}`);
}

/** Lists the files left by interrupted updates, and old executables that Windows could not delete at the time. */
export function leftoversOf(program: string): string[] {
  return namesIn(dirname(program)).filter((name) => SIBLING.test(name)).map((name) => join(dirname(program), name));
}

/** If this fails, the old executable stays in place. */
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
  // The path is passed in a variable, so that PowerShell does not interpret it.
  // The pause lets the launcher of a self-extracting build exit too.
  const script = `Wait-Process -Id ${Deno.pid} -ErrorAction Ignore; Start-Sleep 3; ` +
    "Remove-Item -Force -LiteralPath $env:KOLK_OLD";
  leaveRunning("powershell.exe", ["-NoProfile", "-NonInteractive", "-Command", script], { KOLK_OLD: old });
}
