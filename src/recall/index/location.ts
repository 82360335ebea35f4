import { mayExist } from "../../platform/files.ts";
import { basename, join } from "../../platform/paths.ts";
import type { RecallParts } from "../parts.ts";

/** Another layout of the index takes another number, so that two versions of kolk never share a file. */
const LAYOUT = 1;

/** Where a project's index is, or would be. */
export async function indexPath({ paths, locator }: Pick<RecallParts, "paths" | "locator">): Promise<string> {
  const { root } = locator.workspace;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(root))).toHex();
  return join(
    paths.indexes,
    `${basename(root).replace(/[^\w-]/g, "_").slice(0, 40)}-${digest.slice(0, 16)}-${LAYOUT}.db`,
  );
}

export async function hasIndex(parts: Pick<RecallParts, "paths" | "locator">): Promise<boolean> {
  return mayExist(parts.paths.indexes) && mayExist(await indexPath(parts));
}
