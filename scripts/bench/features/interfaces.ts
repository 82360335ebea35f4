// Times one feature through each of kolk's interfaces. Each returns milliseconds.
import { Failure } from "../../build/failure.ts";
import { attempt } from "../../build/programs.ts";
import { Emulator } from "../../terminal/emulator.ts";
import { MODEL } from "../model_server.ts";
import type { Feature } from "./features.ts";

export interface Subject {
  binary: string;
  flags: string[];
  cwd: string;
  env: Record<string, string>;
  /** The session to continue. */
  session?: string;
}

const TOKEN = "a-token-for-this-benchmark";

/** Returns the session's id. */
export async function runOnce({ binary, flags, cwd, env, session }: Subject, prompt: string): Promise<string> {
  const args = [...flags, ...session ? ["-s", session] : [], "--output-format", "json", "-p", prompt];
  const { success, stdout, stderr } = await attempt(binary, args, { cwd, env, clearEnv: true, stdin: "null" });
  if (!success) throw new Failure(`kolk could not run ${prompt}: ${stderr.slice(-500)}`);
  return JSON.parse(stdout).session;
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** This includes the launch. */
function oneShot(subject: Subject, { typed }: Feature): Promise<number> {
  return timed(() => runOnce(subject, typed));
}

async function fullScreen({ binary, flags, cwd, env, session }: Subject, feature: Feature): Promise<number> {
  // The receipts of earlier runs have no duration.
  const { typed, withoutEnter, sign = /\d s · \d+ tokens in, / } = feature;
  const ui = new Emulator([binary, ...flags, ...session ? ["-s", session] : []], { cwd, env, columns: 120, rows: 40 });
  try {
    await ui.shows(new RegExp(`${MODEL}.*context \\d`));
    if (!withoutEnter) await ui.type(`${typed} `).then(() => ui.shows(`❯ ${typed}`));
    if (sign.test(ui.text)) throw new Failure(`The screen shows ${sign} before ${typed} has run.`);
    return await timed(() => ui.type(withoutEnter ? typed : "\r").then(() => ui.shows(sign)));
  } finally {
    await ui.close();
  }
}

async function server({ binary, flags, cwd, env, session }: Subject, { typed }: Feature): Promise<number> {
  const options = { cwd, env: { ...env, KOLK_TOKEN: TOKEN }, clearEnv: true, stdout: "piped", stderr: "null" } as const;
  await using child = new Deno.Command(binary, { args: ["serve", "--port", "0", ...flags], ...options }).spawn();
  const { value: greeting = "" } = await child.stdout.pipeThrough(new TextDecoderStream()).getReader().read();
  const request = {
    method: "POST",
    headers: { authorization: `Bearer ${TOKEN}` },
    body: JSON.stringify({ session, message: typed }),
  };
  return await timed(async () => {
    const { status, reason } = await (await fetch(`${/http:\S+/.exec(greeting)?.[0]}/chat`, request)).json();
    if (status !== "ok") throw new Failure(`The server could not run ${typed}: ${reason}`);
  });
}

export const INTERFACES = { "one-shot": oneShot, "full screen": fullScreen, "server": server };
