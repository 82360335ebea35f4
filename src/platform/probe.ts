/** The result of a look at the system, or undefined if it fails: a file may be closed to us, a process just gone. */
export function probe<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
