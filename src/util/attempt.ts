/** For system calls that may fail harmlessly, as when a file is unreadable or a process has just exited. */
export function tryOrUndefined<T>(action: () => T): T | undefined {
  try {
    return action();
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

export function namesIn(folder: string): string[] {
  return tryOrUndefined(() => Array.from(Deno.readDirSync(folder), ({ name }) => name)) ?? [];
}
