import { mayExist } from "../../platform/files.ts";
import { basename, join } from "../../platform/paths.ts";
import type { ContextDeps } from "../services.ts";

/** The version is part of the file name, so that releases with different schemas never share a file. */
const SCHEMA_VERSION = 2;

export async function indexPath({ paths, resolver }: Pick<ContextDeps, "paths" | "resolver">): Promise<string> {
  const { root } = resolver.workspace;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(root))).toHex();
  const name = basename(root).replace(/[^\w-]/g, "_").slice(0, 40);
  return join(paths.indexes, `${name}-${digest.slice(0, 16)}-${SCHEMA_VERSION}.db`);
}

/** Returns the paths of the same index under older schema versions. */
export function olderIndexPaths(path: string): string[] {
  return Array.from({ length: SCHEMA_VERSION - 1 }, (_, index) => path.replace(/\d+\.db$/, `${index + 1}.db`));
}

export async function hasIndex(deps: Pick<ContextDeps, "paths" | "resolver">): Promise<boolean> {
  return mayExist(deps.paths.indexes) && mayExist(await indexPath(deps));
}
