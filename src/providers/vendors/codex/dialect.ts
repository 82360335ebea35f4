import * as z from "zod/mini";
import type { Tier } from "../../../protocol/choices.ts";
import { KolkError } from "../../../protocol/errors.ts";
import { oneLine } from "../../../util/text.ts";
import { parseJson } from "../../../protocol/validate.ts";
import type { Dialect, ListedModel, SignIn } from "../dialect.ts";
import { CodexChannel } from "./channel.ts";
import { readSetup } from "./setup.ts";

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

const MEANINGS: Record<Tier, string> = {
  "ask": "codex cannot ask for approval, so under ask it only reads. " +
    "To let it change the project, use -P auto-approve or /permissions auto-approve.",
  "auto-approve": "codex cannot ask for approval, so under auto-approve it also runs commands unasked, " +
    "in its own sandbox: they can write in the working directory and in temporary folders.",
  "full-auto": "full-auto bypasses codex's own sandbox: it runs any command without asking, " +
    "with all your files and the network in reach.",
};

const STILL_CONFINED = "Only its sandbox can keep codex from this project's secret files, so that stays on under " +
  "full-auto: commands have the network, and can write in the working directory and in temporary folders.";

export const codex: Dialect = {
  name: "codex",
  plans: "ChatGPT",
  npmPackage: "@openai/codex",
  loginArgs: ["login"],
  asksFirst: false,
  usualModels: [],
  drops: ["CODEX_API_KEY", "OPENAI_API_KEY"],
  setup: readSetup,
  meaningOf: ({ tier, tools, hidden }) =>
    tools !== "all" ? undefined : tier === "full-auto" && hidden?.length ? STILL_CONFINED : MEANINGS[tier],
  channel: (parts) => new CodexChannel(parts),

  async signIn(program, signal): Promise<SignIn> {
    // It answers on standard error, and with success for a key too.
    const { code, stdout, stderr } = await program.run(["login", "status"], signal);
    const said = `${stdout}\n${stderr}`;
    if (code === 0) return { state: /^Logged in using ChatGPT/m.test(said) ? "plan" : "key" };
    if (/^Not logged in/m.test(said)) return { state: "none" };
    throw new KolkError(`'codex login status' failed: ${oneLine(said, 300)}. Mend that, or update codex.`);
  },

  async list(program, signal): Promise<ListedModel[]> {
    const { stdout, stderr } = await program.run(["debug", "models"], signal);
    const { data } = listing.safeParse(parseJson(stdout.slice(stdout.indexOf("{"))));
    if (!data) throw new KolkError(`'codex debug models' gave no list (${oneLine(stderr, 200)}). Update codex.`);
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
