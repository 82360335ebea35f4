import type { Environment } from "../../../platform/environment.ts";
import { join } from "../../../platform/paths.ts";
import { tryOrUndefined } from "../../../util/attempt.ts";
import type { Setup } from "../dialect.ts";

/** From its `config.toml`, the only file of its that kolk opens. */
export function readSetup({ CODEX_HOME, HOME }: Environment): Setup {
  const folder = CODEX_HOME || (HOME && join(HOME, ".codex"));
  return setupIn(folder && tryOrUndefined(() => Deno.readTextFileSync(join(folder, "config.toml"))) || "");
}

/** Three plain strings are all that is wanted, which takes no TOML parser. */
export function setupIn(toml: string): Setup {
  const [top = ""] = toml.split(/^[ \t]*\[/m);
  const [, model] = /^\s*model\s*=\s*["']([^"'\n]+)/m.exec(top) ?? [];
  const [, provider = "openai"] = /^\s*model_provider\s*=\s*["']([^"'\n]+)/m.exec(top) ?? [];
  const keys = [...toml.matchAll(/^[^#\n]*\benv_key\s*=\s*["'](\w+)/gm)].flatMap(([, name]) => name ?? []);
  const hasOwnProvider = provider !== "openai";
  return { model, hasOwnProvider, needs: hasOwnProvider ? keys : [] };
}
