import { fileError } from "../../platform/files.ts";
import { dirname, join } from "../../platform/paths.ts";
import { randomId } from "../../protocol/ids.ts";
import type { Change } from "./change.ts";
import type { Vault } from "./vault.ts";

/** Keeps what these files hold before their change, as plain files that no pruning takes. Gives their folder, if any. */
export function rescueCopies(changes: readonly Change[], { rescued, objects }: Vault): string | undefined {
  const files = changes.flatMap(({ path, before }) => before?.kind === "file" ? { path, ...before } : []);
  if (!files.length) return undefined;
  const folder = join(rescued, `${new Date().toISOString().slice(0, 10)}-${randomId(4)}`);
  try {
    for (const { path, id, mode } of files) {
      Deno.mkdirSync(dirname(join(folder, path)), { recursive: true, mode: 0o700 });
      Deno.writeFileSync(join(folder, path), objects.get(id), { mode });
    }
  } catch (error) {
    throw fileError(`keep copies in ${folder}, so nothing was changed`, error);
  }
  return folder;
}
