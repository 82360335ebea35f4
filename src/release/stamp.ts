import project from "../../deno.json" with { type: "json" };

/** What a build knows of itself. A run from the source knows only its version and target. */
export interface BuildInfo {
  version: string;
  /** Short, and ending in `-dirty` when the checkout had changes. */
  commit?: string;
  /** The day of that commit, as 2026-12-27. */
  date?: string;
  /** As `linux-x64`. */
  target: string;
  /** The folder that holds the newest release. */
  releaseUrl?: string;
  /** The key that releases must be signed with, as `ssh-ed25519 AAAA…`. */
  publicKey?: string;
}

function targetName({ os, arch }: Pick<typeof Deno.build, "os" | "arch">): string {
  return `${os === "darwin" ? "macos" : os}-${arch === "x86_64" ? "x64" : "arm64"}`;
}

/** The build writes the stamp in place of this name, so that reading it costs nothing. */
declare const KOLK_STAMP: BuildInfo | undefined;

export const BUILD: BuildInfo = typeof KOLK_STAMP === "object"
  ? KOLK_STAMP
  : { version: project.version, target: targetName(Deno.build) };

/** As `0.1.0 (3dcf813, 2026-12-27, linux-x64)`. */
export function describeBuild({ version, commit, date, target }: BuildInfo): string {
  return `${version} (${[commit ?? "from source", date, target].filter(Boolean).join(", ")})`;
}
