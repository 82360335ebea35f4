import * as z from "zod/mini";
import type { Environment } from "../../../platform/environment.ts";
import { join } from "../../../platform/paths.ts";
import type { Tier } from "../../../protocol/choices.ts";
import { KolkError } from "../../../protocol/errors.ts";
import { tryOrUndefined } from "../../../util/attempt.ts";
import { oneLine } from "../../../util/text.ts";
import { parseJson } from "../../../util/validate.ts";
import type { CliAdapter, CliConfig, SignIn, VendorModelInfo } from "../cli_adapter.ts";
import { CodexChannel } from "./channel.ts";

const listing = z.object({
  models: z.array(z.object({
    slug: z.string(),
    visibility: z.nullish(z.string()),
    priority: z.catch(z.number(), Number.MAX_SAFE_INTEGER),
    context_window: z.nullish(z.int()),
    input_modalities: z.nullish(z.array(z.string())),
    supported_reasoning_levels: z.catch(z.array(z.object({ effort: z.string() })), []),
  })),
});

const PERMISSION_NOTICES: Record<Tier, string> = {
  "ask": "codex cannot ask for approval, so it is read-only under ask. " +
    "To let it change the project, use -P auto-approve or /permissions auto-approve.",
  "auto-approve": "codex cannot ask for approval, so under auto-approve it also runs commands without asking, " +
    "in its own sandbox: they can write in the working directory and in temporary folders.",
  "full-auto": "full-auto bypasses codex's own sandbox: it runs any command without asking, " +
    "with access to all your files and the network.",
};

const STILL_SANDBOXED = "codex's sandbox is what protects this project's secret files, so it stays on under " +
  "full-auto: commands can use the network, and can write in the working directory and in temporary folders.";

export const codex: CliAdapter = {
  name: "codex",
  plans: "ChatGPT",
  npmPackage: "@openai/codex",
  loginArgs: ["login"],
  asksFirst: false,
  defaultModels: [],
  removedVariables: ["CODEX_API_KEY", "OPENAI_API_KEY"],
  readConfig,
  permissionNotice: ({ tier, tools, hidden }) =>
    tools !== "all" ? undefined : tier === "full-auto" && hidden?.length ? STILL_SANDBOXED : PERMISSION_NOTICES[tier],
  channel: (deps) => new CodexChannel(deps),

  async signIn(cli, signal): Promise<SignIn> {
    // codex prints the status to stderr, and also exits 0 when signed in with an API key.
    const { code, stdout, stderr } = await cli.run(["login", "status"], signal);
    const detail = `${stdout}\n${stderr}`;
    if (code === 0) return { state: /^Logged in using ChatGPT/m.test(detail) ? "plan" : "key" };
    if (/^Not logged in/m.test(detail)) return { state: "none" };
    throw new KolkError(`'codex login status' failed: ${oneLine(detail, 300)}. Fix that, or update codex.`);
  },

  async list(cli, signal): Promise<VendorModelInfo[]> {
    const { stdout, stderr } = await cli.run(["debug", "models"], signal);
    const { data } = listing.safeParse(parseJson(stdout.slice(stdout.indexOf("{"))));
    if (!data) throw new KolkError(`'codex debug models' returned no list (${oneLine(stderr, 200)}). Update codex.`);
    return data.models.filter(({ visibility }) => visibility !== "hide")
      .sort((one, other) => one.priority - other.priority)
      .map((model, index) => ({
        name: model.slug,
        levels: model.supported_reasoning_levels.map(({ effort }) => effort),
        window: model.context_window ?? undefined,
        vision: model.input_modalities?.includes("image"),
        isDefault: index === 0,
      }));
  },
};

/** Reads `config.toml`, the only codex file that kolk opens. */
export function readConfig({ CODEX_HOME, HOME }: Environment): CliConfig {
  const folder = CODEX_HOME || (HOME && join(HOME, ".codex"));
  return parseConfig(folder && tryOrUndefined(() => Deno.readTextFileSync(join(folder, "config.toml"))) || "");
}

/** Only three plain strings are needed, which does not justify a TOML parser. */
export function parseConfig(toml: string): CliConfig {
  const [top = ""] = toml.split(/^[ \t]*\[/m);
  const [, model] = /^\s*model\s*=\s*["']([^"'\n]+)/m.exec(top) ?? [];
  const [, provider = "openai"] = /^\s*model_provider\s*=\s*["']([^"'\n]+)/m.exec(top) ?? [];
  const keys = [...toml.matchAll(/^[^#\n]*\benv_key\s*=\s*["'](\w+)/gm)].flatMap(([, name]) => name ?? []);
  const hasOwnProvider = provider !== "openai";
  return { model, hasOwnProvider, needs: hasOwnProvider ? keys : [] };
}
