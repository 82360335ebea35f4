/** The result of a look at the system, or undefined if it fails: a file may be closed to us, a process just gone. */
export function tryOrUndefined<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export function succeeds(attempt: () => void): boolean {
  try {
    attempt();
    return true;
  } catch {
    return false;
  }
}

/** None where the folder cannot be listed. */
export function namesIn(folder: string): string[] {
  return tryOrUndefined(() => Array.from(Deno.readDirSync(folder), ({ name }) => name)) ?? [];
}
