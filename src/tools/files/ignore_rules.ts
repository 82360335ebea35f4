import ignore, { type Ignore } from "ignore";
import { join } from "../../platform/paths.ts";
import { probe } from "../../platform/probe.ts";

const IGNORE_FILES = [".gitignore", ".ignore"];

interface Layer {
  folder: string;
  rules: Ignore;
}

/** The ignore files in force in one folder. As in git, the nearest one that has an opinion decides. */
export class IgnoreRules {
  private constructor(private readonly layers: readonly Layer[]) {}

  /** What is left out where no ignore file says otherwise. */
  static defaults(folder: string): IgnoreRules {
    return new IgnoreRules([]).#with(folder, "node_modules/");
  }

  /** Adds the ignore files of `folder`, after the further `files` whose patterns also start from there. */
  entering(folder: string, files: readonly string[] = []): IgnoreRules {
    return this.#with(
      folder,
      [...files, ...IGNORE_FILES.map((name) => join(folder, name))].map(readOrEmpty).join("\n"),
    );
  }

  ignores(path: string, isFolder: boolean): boolean {
    for (const { folder, rules } of this.layers) {
      const { ignored, unignored } = rules.test(path.slice(folder.length).replace(/^\//, "") + (isFolder ? "/" : ""));
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  #with(folder: string, patterns: string): IgnoreRules {
    if (!patterns.trim()) return this;
    const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
    return new IgnoreRules([{ folder, rules }, ...this.layers]);
  }
}

function readOrEmpty(file: string): string {
  return probe(() => Deno.statSync(file).isFile ? new TextDecoder().decode(Deno.readFileSync(file)) : "") ?? "";
}
