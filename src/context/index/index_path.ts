import { mayExist } from "../../platform/files.ts";
import { basename, join } from "../../platform/paths.ts";
import type { ContextDeps } from "../deps.ts";

/** Another layout of the index takes another number, so that two versions of kolk never share a file. */
const SCHEMA_VERSION = 2;

/** Where a project's index is, or would be. */
export async function indexPath({ paths, resolver }: Pick<ContextDeps, "paths" | "resolver">): Promise<string> {
  const { root } = resolver.workspace;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(root))).toHex();
  return join(
    paths.indexes,
    `${basename(root).replace(/[^\w-]/g, "_").slice(0, 40)}-${digest.slice(0, 16)}-${SCHEMA_VERSION}.db`,
  );
}

/** Where earlier versions kept the index that is now at `path`. */
export function olderIndexPaths(path: string): string[] {
  return Array.from({ length: SCHEMA_VERSION - 1 }, (_, index) => path.replace(/\d+\.db$/, `${index + 1}.db`));
}

export async function hasIndex(deps: Pick<ContextDeps, "paths" | "resolver">): Promise<boolean> {
  return mayExist(deps.paths.indexes) && mayExist(await indexPath(deps));
}
