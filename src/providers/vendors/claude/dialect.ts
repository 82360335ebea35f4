import * as z from "zod/mini";
import { KolkError } from "../../../protocol/errors.ts";
import { oneLine } from "../../../util/text.ts";
import { parseJson } from "../../../protocol/validate.ts";
import { CLAUDE_FAMILIES } from "../../reference.ts";
import type { Dialect, ListedModel, SignIn } from "../dialect.ts";
import { ClaudeChannel } from "./channel.ts";
import { greet, modelsIn } from "./greeting.ts";
import { BASE_ARGS } from "./launch.ts";

const status = z.object({
  loggedIn: z.boolean(),
  authMethod: z.nullish(z.string()),
  subscriptionType: z.nullish(z.string()),
});

const BYPASS = "full-auto bypasses claude's own permission checks: it edits and runs commands without asking, " +
  "and outside any sandbox. kolk's floor and deny rules still judge each call.";

export const claude: Dialect = {
  name: "claude",
  plans: "Claude",
  npmPackage: "@anthropic-ai/claude-code",
  loginArgs: ["auth", "login"],
  asksFirst: true,
  usualModels: CLAUDE_FAMILIES,
  drops: [
    ...["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    ...["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"],
    // It stands for `--bare`, which skips the sign-in.
    "CLAUDE_CODE_SIMPLE",
  ],
  // A sign-in to the plan that the user has made for it.
  setup: () => ({ needs: ["CLAUDE_CODE_OAUTH_TOKEN"] }),
  meaningOf: ({ tier, tools }) => tier === "full-auto" && tools === "all" ? BYPASS : undefined,
  channel: (parts) => new ClaudeChannel(parts),

  async signIn(program, signal): Promise<SignIn> {
    const { stdout, stderr } = await program.run(["auth", "status"], signal);
    const { data } = status.safeParse(parseJson(stdout.slice(stdout.indexOf("{"))));
    if (!data) {
      throw new KolkError(`'claude auth status' gave no status (${oneLine(stderr || stdout, 200)}). Update claude.`);
    }
    if (!data.loggedIn) return { state: "none" };
    const isKey = /^(?:api_key|third_party)$/.test(data.authMethod ?? "");
    return isKey ? { state: "key" } : { state: "plan", plan: data.subscriptionType ?? undefined };
  },

  async list(program, signal): Promise<ListedModel[]> {
    signal.throwIfAborted();
    const child = await program.start([...BASE_ARGS, "--tools", "", "--no-session-persistence"], program.neutralFolder);
    try {
      return modelsIn(await program.inTime("initialize", greet(child, signal), signal));
    } finally {
      await child.end();
    }
  },
};
