import { fileURLToPath } from "node:url";
import { dirname, realPath } from "../platform/paths.ts";

/** How this kolk came onto the machine, which decides who may replace or remove it. */
export type Installation =
  /** `path` is the file itself, and `calledAs` may be a link to it. */
  | { kind: "compiled"; path: string; calledAs: string }
  /** `unpacked` is the folder that it runs from. */
  | { kind: "self-extracting"; path: string; calledAs: string; unpacked: string }
  | { kind: "npm" }
  | { kind: "checkout" };

export interface Origin {
  /** The program that runs: Deno, unless kolk is compiled. */
  runtime: string;
  standalone: boolean;
  /** The self-extracting file, if it was one that started the runtime. */
  outerFile: string | undefined;
  /** The URL of a file of kolk's own code. */
  code: string;
}

export function installationOf({ runtime, standalone, outerFile, code }: Origin): Installation {
  // Linux marks the path of a program that has been replaced since it started.
  const calledAs = outerFile ?? (standalone ? runtime.replace(/ \(deleted\)$/, "") : undefined);
  const path = calledAs === undefined ? fileURLToPath(code) : realPath(calledAs);
  if (path.split(/[\\/]/).includes("node_modules")) return { kind: "npm" };
  if (calledAs === undefined) return { kind: "checkout" };
  if (outerFile === undefined) return { kind: "compiled", path, calledAs };
  // The code is in <unpacked>/app/.
  return { kind: "self-extracting", path, calledAs, unpacked: dirname(dirname(fileURLToPath(code))) };
}

export function thisInstallation(): Installation {
  return installationOf({
    runtime: Deno.execPath(),
    standalone: Deno.build.standalone,
    outerFile: (globalThis as { kolkExecutable?: string }).kolkExecutable,
    code: import.meta.url,
  });
}
