import * as z from "zod/mini";
import { KolkError } from "../../../protocol/errors.ts";
import { oneLine } from "../../../util/text.ts";
import { parseJson } from "../../../util/validate.ts";
import { CLAUDE_FAMILIES } from "../../model_reference.ts";
import type { CliAdapter, SignIn, VendorModelInfo } from "../cli_adapter.ts";
import { BASE_ARGS } from "./args.ts";
import { ClaudeChannel } from "./channel.ts";
import { initialize, modelsIn } from "./handshake.ts";

const status = z.object({
  loggedIn: z.boolean(),
  authMethod: z.nullish(z.string()),
  subscriptionType: z.nullish(z.string()),
});

const BYPASS = "full-auto bypasses claude's own permission checks: it edits and runs commands without asking, " +
  "and outside any sandbox. kolk's floor and deny rules still apply to each call.";

export const claude: CliAdapter = {
  name: "claude",
  plans: "Claude",
  npmPackage: "@anthropic-ai/claude-code",
  loginArgs: ["auth", "login"],
  asksFirst: true,
  defaultModels: CLAUDE_FAMILIES,
  removedVariables: [
    ...["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    ...["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"],
    // This is equivalent to `--bare`, which skips the sign-in.
    "CLAUDE_CODE_SIMPLE",
  ],
  // This token is a subscription sign-in that the user created for claude.
  readConfig: () => ({ needs: ["CLAUDE_CODE_OAUTH_TOKEN"] }),
  permissionNotice: ({ tier, tools }) => tier === "full-auto" && tools === "all" ? BYPASS : undefined,
  channel: (deps) => new ClaudeChannel(deps),

  async signIn(cli, signal): Promise<SignIn> {
    const { stdout, stderr } = await cli.run(["auth", "status"], signal);
    const { data } = status.safeParse(parseJson(stdout.slice(stdout.indexOf("{"))));
    if (!data) {
      throw new KolkError(
        `'claude auth status' returned no status (${oneLine(stderr || stdout, 200)}). Update claude.`,
      );
    }
    if (!data.loggedIn) return { state: "none" };
    const isKey = /^(?:api_key|third_party)$/.test(data.authMethod ?? "");
    return isKey ? { state: "key" } : { state: "plan", plan: data.subscriptionType ?? undefined };
  },

  async list(cli, signal): Promise<VendorModelInfo[]> {
    signal.throwIfAborted();
    const child = await cli.start([...BASE_ARGS, "--tools", "", "--no-session-persistence"], cli.neutralFolder);
    try {
      return modelsIn(await cli.withTimeout("initialize", initialize(child, signal), signal));
    } finally {
      await child.end();
    }
  },
};
