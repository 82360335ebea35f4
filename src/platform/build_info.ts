import project from "../../deno.json" with { type: "json" };

/** Build metadata. When kolk runs from source, only the version and target are known. */
export interface BuildInfo {
  version: string;
  /** The short hash, with `-dirty` if the checkout had changes. */
  commit?: string;
  /** The commit date, such as 2026-12-27. */
  date?: string;
  /** For example, `linux-x64`. */
  target: string;
  releaseUrl?: string;
  /** The release signing key, in the form `ssh-ed25519 AAAA…`. */
  publicKey?: string;
}

function targetName({ os, arch }: Pick<typeof Deno.build, "os" | "arch">): string {
  return `${os === "darwin" ? "macos" : os}-${arch === "x86_64" ? "x64" : "arm64"}`;
}

/** The bundler replaces this identifier with the build metadata. */
declare const KOLK_STAMP: BuildInfo | undefined;

export const BUILD: BuildInfo = typeof KOLK_STAMP === "object"
  ? KOLK_STAMP
  : { version: project.version, target: targetName(Deno.build) };

/** For example, `0.1.0 (3dcf813, 2026-12-27, linux-x64)`. */
export function describeBuild({ version, commit, date, target }: BuildInfo): string {
  return `${version} (${[commit ?? "from source", date, target].filter(Boolean).join(", ")})`;
}
