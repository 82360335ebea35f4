import ignore, { type Ignore } from "ignore";
import { tryOrUndefined } from "../../util/attempt.ts";

const IGNORE_FILES = [".gitignore", ".ignore"];

interface Layer {
  folder: string;
  rules: Ignore;
}

/**
 * Applies the ignore files that are in force in one folder. As in git, the nearest file with a matching pattern wins.
 * Folder paths end in a slash.
 */
export class IgnoreRules {
  static readonly NONE: IgnoreRules = new IgnoreRules([]);

  private constructor(private readonly layers: readonly Layer[]) {}

  /** Adds the ignore files of `folder`. Knowing the `names` in it saves looking for them. */
  entering(folder: string, names: readonly string[] = IGNORE_FILES): IgnoreRules {
    return this.with(folder, IGNORE_FILES.filter((name) => names.includes(name)).map((name) => folder + name));
  }

  /** Adds files whose patterns start from `folder`. */
  with(folder: string, files: readonly string[]): IgnoreRules {
    const patterns = files.map(readOrEmpty).join("\n");
    if (!patterns.trim()) return this;
    const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
    return new IgnoreRules([{ folder, rules }, ...this.layers]);
  }

  ignores(path: string): boolean {
    for (const { folder, rules } of this.layers) {
      const { ignored, unignored } = rules.test(path.slice(folder.length));
      if (ignored || unignored) return ignored;
    }
    return false;
  }
}

function readOrEmpty(file: string): string {
  return tryOrUndefined(() => Deno.statSync(file).isFile ? new TextDecoder().decode(Deno.readFileSync(file)) : "") ??
    "";
}
