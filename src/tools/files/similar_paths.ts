const MAX_SUGGESTIONS = 5;

/** Returns the files and folders with the same name as a missing path, ignoring case, the most similar first. */
export function similarPaths(wrong: string, files: readonly string[]): string[] {
  const wanted = wrong.toLowerCase().split("/");
  const likeness = new Map<string, number>();
  for (const file of files) {
    const names = file.split("/");
    const at = names.findLastIndex((name) => name.toLowerCase() === wanted.at(-1));
    if (at < 0) continue;
    const found = names.slice(0, at + 1);
    likeness.set(found.join("/"), found.filter((name) => wanted.includes(name.toLowerCase())).length);
  }
  return [...likeness].sort(([, a], [, b]) => b - a).slice(0, MAX_SUGGESTIONS).map(([path]) => path);
}
