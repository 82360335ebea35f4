import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { viewToText } from "../../src/protocol/view_text.ts";
import { SERVICE_NAMES, type ServiceName } from "../../src/providers/model_reference.ts";
import type { HostOptions } from "../../src/session/host.ts";
import type { SessionOptions } from "../../src/session/options.ts";
import { noise } from "../support/fake_secrets.ts";
import type { Driver, Scratch } from "../support/scratch.ts";
import { type Script, ScriptedModel, type Seen } from "../support/scripted_model.ts";

const PREFIXES = {
  openrouter: "sk-or-v1-",
  anthropic: "sk-ant-api03-",
  openai: "sk-proj-",
  google: "AIza",
  xai: "xai-",
  groq: "gsk_",
  together: "tgp_v1_",
  fireworks: "fw_",
  cerebras: "csk-",
  nvidia: "nvapi-",
  huggingface: "hf_",
} as Record<string, string>;
export const keyOf = (service: ServiceName, seed = 0) =>
  (PREFIXES[service] ?? "sk-") + noise(48, 100 + seed * 10 + SERVICE_NAMES.indexOf(service));
/** The services whose keys have a prefix of their own. */
export const PREFIXED = Object.keys(PREFIXES) as ServiceName[];
export const PLAIN_KEY = noise(32, 77);
export const STORE = "../home/.kolk/credentials.json";
export const stored = (s: Scratch) => JSON.parse(s.read(STORE) ?? '{"keys":{}}').keys;
export const bearer = ({ headers }: Seen) =>
  headers.get("x-api-key") ?? headers.get("authorization")?.replace("Bearer ", "");

export const row = (id: string, more: object = {}) => ({
  id,
  context_length: 131_072,
  pricing: { prompt: "0", completion: "0" },
  supported_parameters: ["tools"],
  ...more,
});
export const PAID = { pricing: { prompt: "0.000003", completion: "0.000015" } };
export const FREE = "qwen/qwen3-coder:free";

export function mock(s: Scratch, models: object[], script: Script = [], routes: Record<string, unknown> = {}) {
  const server = new ScriptedModel(script, {
    routes: { "/v1/models": { data: models }, "/v1/key": { data: { limit_remaining: null } }, ...routes },
  });
  s.after(() => server.stop());
  return server;
}

/** Every service is on loopback: at its mock, or else where nothing is served. */
export function open(
  s: Scratch,
  mocks: Partial<Record<ServiceName, ScriptedModel>> = {},
  options: SessionOptions = {},
  host: Partial<HostOptions> = {},
): Promise<Driver> {
  const addresses = Object.fromEntries(
    SERVICE_NAMES.map((name) => [name, mocks[name] ? `${mocks[name].origin}/v1` : `${s.server.origin}/${name}`]),
  );
  return s.open({ baseUrl: undefined, model: undefined, ...options }, {
    ...host,
    addresses: { ...addresses, ...host.addresses },
  });
}

export async function run(driver: Driver, line: string, status = "ok"): Promise<string> {
  const answer = await driver.command(line);
  assert.equal(answer.status, status, viewToText(answer.view));
  return viewToText(answer.view);
}

/** Looks in `shown`, and in each of kolk's files but the store. */
export function assertNoLeak(s: Scratch, key: string, shown: unknown) {
  const piece = key.slice(-20, -6);
  assert.ok(!JSON.stringify(shown).includes(piece), "the key is shown");
  for (const name of readdirSync(s.kolkHome, { recursive: true, encoding: "utf8" })) {
    const path = join(s.kolkHome, name);
    if (name === "credentials.json" || !statSync(path).isFile()) continue;
    assert.ok(!readFileSync(path, "latin1").includes(piece), `the key is in ${name}`);
  }
}
