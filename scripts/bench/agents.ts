// How each measured agent is pointed at the scripted model.
import { join } from "node:path";
import { MODEL } from "./model_server.ts";
import type { InstalledPeers } from "./peers.ts";
import type { ToolCall } from "./wires.ts";

export interface Turn {
  home: string;
  baseUrl: string;
  prompt: string;
}

export interface Launch {
  command: string[];
  env: Record<string, string>;
  /** Settings to write first, by path within the home. */
  files: Record<string, string>;
}

export interface Agent {
  name: "kolk" | "pi" | "Codex";
  launch(turn: Turn): Launch;
  /** The call with which a model reads a file in this agent. */
  readCall(path: string): ToolCall;
}

export function kolk(binary: string): Agent {
  return {
    name: "kolk",
    launch: ({ home, baseUrl, prompt }) => ({
      command: [binary, "--base-url", baseUrl, "-m", MODEL, "-p", prompt],
      env: { KOLK_HOME: join(home, ".kolk"), OLLAMA_HOST: new URL(baseUrl).origin },
      files: {},
    }),
    readCall: (path) => ({ tool: "read", args: { path } }),
  };
}

export function pi({ node, piScript }: InstalledPeers): Agent {
  return {
    name: "pi",
    launch: ({ baseUrl, prompt }) => ({
      command: [node, piScript, "--provider", "local", "--model", MODEL, "-p", prompt],
      env: { PI_OFFLINE: "1", PI_TELEMETRY: "0" },
      files: {
        ".pi/agent/models.json": JSON.stringify({
          providers: { local: { baseUrl, api: "openai-completions", apiKey: "none", models: [{ id: MODEL }] } },
        }),
      },
    }),
    readCall: (path) => ({ tool: "read", args: { path } }),
  };
}

export function codex({ codexBinary }: Pick<InstalledPeers, "codexBinary">): Agent {
  return {
    name: "Codex",
    launch: ({ baseUrl, prompt }) => ({
      command: [codexBinary, "exec", "--skip-git-repo-check", prompt],
      env: {},
      files: {
        ".codex/config.toml": [
          `model = "${MODEL}"`,
          `model_provider = "local"`,
          `check_for_update_on_startup = false`,
          `analytics.enabled = false`,
          `features.plugins = false`,
          `[model_providers.local]`,
          `name = "local"`,
          `base_url = "${baseUrl}"`,
          `request_max_retries = 0`,
          `stream_max_retries = 0`,
        ].join("\n"),
      },
    }),
    // Codex has no tool for reading, so its rounds include starting a command.
    readCall: (path) => ({ tool: "exec_command", args: { cmd: `cat ${path}`, login: false } }),
  };
}
