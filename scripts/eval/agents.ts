// How each agent is given the same model, window and prompt.
import { join } from "node:path";
import { FEATURES } from "../../src/config/features.ts";
import type { Launch } from "../bench/agents.ts";
import type { InstalledPeers } from "../bench/peers.ts";
import { buildBinary } from "../build/binary.ts";
import type { Endpoint } from "./endpoint.ts";
import { ROOT } from "./options.ts";
import type { Conditions } from "./results.ts";
import { kolkTrace, piTrace, type Trace } from "./trace.ts";

export interface Request {
  prompt: string;
  /** The test command, or false for none. Without either, the agent is left to find one. */
  check?: string | false;
  /** The faulty file, for an agent that does not look for it. */
  source?: string;
  /** Where the true fix changes the code, each as `path:line`. */
  faults?: string[];
}

export interface Agent {
  /** Names its results, so it differs wherever the behaviour does. */
  name: string;
  launch(request: Request, endpoint: Endpoint, conditions: Conditions): Launch;
  trace(output: string): Trace;
}

export const WARM_UP_PROMPT = "Reply with the one word OK.";

/** pi keeps this much of its window unused. Left uncorrected, that would cut its replies short in a small one. */
const PI_MARGIN = 4096;

/** A copy, so that a build during the run does not change what is measured. */
export async function copyBinary(binary: string | undefined, folder: string): Promise<string> {
  const copy = join(folder, "kolk");
  await Deno.copyFile(binary ?? await buildBinary(ROOT), copy);
  return copy;
}

/** For an agent that has no setting for the test command. */
function withCommand({ prompt, check }: Request): string {
  return check ? `${prompt}\n\nRun the tests with: ${check}` : prompt;
}

export function kolk(binary: string, without: readonly string[], name = "kolk"): Agent {
  const off = FEATURES.filter((mechanism) => without.includes(mechanism));
  return {
    name: off.length === FEATURES.length ? "bare" : [name, ...off].join("-no-"),
    launch: (request, { baseUrl, ollamaHost, embedderHost, apiKey }, { model, window }) => ({
      command: [
        binary,
        ...(ollamaHost ? [] : ["--base-url", baseUrl]),
        ...["-m", model, "-P", "full-auto", "--output-format", "stream-json"],
        ...["-p", off.includes("check") ? withCommand(request) : request.prompt],
      ],
      env: {
        KOLK_WITHOUT: off.length === FEATURES.length ? "all" : off.join(","),
        ...embedderHost && { OLLAMA_HOST: embedderHost },
        ...ollamaHost && { OLLAMA_HOST: ollamaHost },
        ...apiKey && { KOLK_API_KEY: apiKey },
      },
      files: {
        ".kolk/settings.json": JSON.stringify({
          check: request.check,
          models: { options: { [model]: { num_ctx: window } } },
        }),
      },
    }),
    trace: kolkTrace,
  };
}

export function pi({ node, piScript }: InstalledPeers): Agent {
  return {
    name: "pi",
    launch: (request, { baseUrl, apiKey }, { model, window }) => {
      const prompt = withCommand(request);
      const quarter = Math.floor(window / 4);
      const local = {
        baseUrl,
        api: "openai-completions",
        apiKey: "$KOLK_API_KEY",
        compat: { supportsDeveloperRole: false, supportsStore: false, maxTokensField: "max_tokens" },
        models: [{ id: model, contextWindow: window + PI_MARGIN, maxTokens: quarter }],
      };
      const settings = {
        compaction: { reserveTokens: PI_MARGIN + quarter, keepRecentTokens: quarter },
        // A CPU can take longer over a prompt than pi would wait.
        httpIdleTimeoutMs: 0,
      };
      return {
        command: [node, piScript, "--provider", "local", "--model", model, "--mode", "json", "-p", prompt],
        env: { PI_OFFLINE: "1", PI_TELEMETRY: "0", KOLK_API_KEY: apiKey ?? "none" },
        files: {
          ".pi/agent/models.json": JSON.stringify({ providers: { local } }),
          ".pi/agent/settings.json": JSON.stringify(settings),
        },
      };
    },
    trace: piTrace,
  };
}

/** Its calls are made by subagents, so its trace has none. */
export function withTries(agent: Agent, count: number): Agent {
  return {
    ...agent,
    name: `${agent.name}-tries-${count}`,
    launch: ({ prompt, check }, ...setting) =>
      agent.launch({ prompt: prompt === WARM_UP_PROMPT ? prompt : `/tries ${count} ${prompt}`, check }, ...setting),
  };
}

/** An agent that is told where the bug is. What it still misses is beyond the model, however well kolk locates. */
export function withOracle(agent: Agent): Agent {
  return {
    ...agent,
    name: `${agent.name}-oracle`,
    launch: ({ prompt, faults = [], ...request }, ...setting) => {
      const hint = faults.length ? ` It is at ${faults.join(" and ")}.` : "";
      return agent.launch({ ...request, prompt: prompt + hint }, ...setting);
    },
  };
}
