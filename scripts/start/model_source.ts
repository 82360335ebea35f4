import { parseArguments } from "../../src/cli/arguments.ts";
import { EXIT } from "../../src/cli/exit_codes.ts";
import { preparePaths } from "../../src/config/paths.ts";
import type { Environment } from "../../src/platform/environment.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { parseSlash } from "../../src/protocol/slash.ts";
import { connect } from "../../src/providers/server_provider.ts";
import { findKeyLink } from "../../src/providers/keys/lookup.ts";
import { serviceOwner } from "../../src/providers/keys/owners.ts";
import { chooseSource, endpointNames } from "../../src/providers/server_settings.ts";
import { parseReference, SERVER, SERVICE_NAMES } from "../../src/providers/model_reference.ts";
import { configure } from "../../src/session/configuration.ts";
import type { Server } from "../model/mod.ts";

interface Lack {
  /** Whether the run surely needs a model. A slash command may not, and a resumed session may have its own server. With a key, kolk has another. */
  certain: boolean;
}

/** Where kolk would find no model, starts the checkout's own Ollama, after offering to set it up if need be. */
export async function privateOllamaIfNeeded(argv: readonly string[], env: Environment): Promise<Server | undefined> {
  // Bad flags and settings are kolk's to report.
  const lack = await findLack(argv, env).catch(() => undefined);
  if (!lack) return undefined;
  const { installedModels, planSetup, setUp, startOllama } = await import("../model/mod.ts");
  const options = { env, log: console.error };
  try {
    if (!installedModels(options).length) {
      if (!lack.certain || !await accepts((await planSetup(options)).summary)) return undefined;
      await setUp(options);
    }
    if (lack.certain) {
      console.error(`No other model was found, so this checkout's own Ollama serves ${installedModels(options)[0]}.`);
    }
    return await startOllama(options);
  } catch (error) {
    console.error(messageOf(error));
    return undefined;
  }
}

async function findLack(argv: readonly string[], env: Environment): Promise<Lack | undefined> {
  const { action, prompt = "", session, trustProject } = parseArguments(argv);
  if (action !== "run") return undefined;
  const paths = preparePaths(env, Deno.cwd());
  const { settings } = await configure(paths, Deno.cwd(), { trustProject });
  const named = session.model ?? settings.models?.default;
  if (![SERVER, "ollama"].includes(parseReference(named, endpointNames(settings)).provider)) return undefined;
  const source = chooseSource(session.baseUrl, env, settings);
  if (source.kind !== "ollama") return undefined;
  const parts = {
    windows: { get: (): undefined => undefined, settle: (): number => 0 },
    env,
    warn(): void {},
    signal: new AbortController().signal,
  };
  const finds = (name?: string): Promise<boolean> =>
    connect(source, { name, needsTools: false, optionsFor: () => ({}) }, parts).then(() => true, () => false);
  if (await finds() || (named && await finds(named))) return undefined;
  const hasKey = SERVICE_NAMES.some((name) => findKeyLink(serviceOwner(name), { env, paths }));
  return { certain: !parseSlash(prompt) && !session.resume && !hasKey };
}

async function accepts(summary: string): Promise<boolean> {
  console.error(`No model was found. kolk can set up a private Ollama with a small model. ${summary}`);
  if (!Deno.stdin.isTerminal() || !Deno.stderr.isTerminal()) {
    console.error("To accept, run 'npm run model' (or 'deno task model') in kolk's checkout, then start again.");
    return false;
  }
  const { askYesOrNo } = await import("../../src/cli/plain/dialogs.ts");
  return await askYesOrNo("Set it up now?") ?? Deno.exit(EXIT.interrupted);
}
