// A real LiteLLM proxy, from PyPI into the private folder. It needs python3.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { contextOf } from "../../scripts/model/context.ts";
import { exclusively } from "../../scripts/model/exclusive.ts";
import { failureOf } from "../../scripts/model/run.ts";
import { freeLoopbackUrl, type Server, startServer } from "../../scripts/model/server.ts";

const VERSION = "1.108.22";

/** Each of these is otherwise fetched from the internet. */
const OFFLINE = Object.fromEntries(
  ["MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES"]
    .map((name) => [`LITELLM_LOCAL_${name}`, "True"]),
);

export async function startLiteLlm(config: unknown, scratch: string): Promise<Server> {
  const context = contextOf({ log: console.error });
  const folder = join(context.folders.programs, `litellm-${VERSION}`);
  const installed = join(folder, "installed");
  await exclusively("litellm", context, async () => {
    if (existsSync(installed)) return;
    context.log(`Installing LiteLLM ${VERSION} from PyPI.`);
    const install = [join(folder, "bin/pip"), "install", "--no-compile", `litellm[proxy]==${VERSION}`];
    for (const argv of [["python3", "-m", "venv", folder], install]) {
      assert.equal(await failureOf(argv, context.folders.root, context.env), undefined);
    }
    Deno.writeTextFileSync(installed, "");
  });
  // It imports modules from two folders above the one that it runs in, so that one must be the test's own too.
  const home = join(scratch, "litellm/home");
  const configFile = join(scratch, "litellm.yaml");
  Deno.writeTextFileSync(configFile, JSON.stringify(config));
  const { origin, hostname, port } = freeLoopbackUrl();
  const flags = ["--config", configFile, "--host", hostname, "--port", port, "--telemetry", "False"];
  return await startServer({
    name: "litellm",
    argv: [join(folder, "bin/litellm"), ...flags],
    // Nothing else is passed on, so that it finds none of the developer's keys.
    env: { PATH: context.env.PATH ?? "", ...OFFLINE },
    origin,
    healthPath: "/health/liveliness",
  }, { ...context, folders: { ...context.folders, home } });
}
