// A scripted Ollama that also embeds, and ways to see what a prompt was sent with.
import assert from "node:assert/strict";
import type { SessionOptions } from "../../src/session/options.ts";
import type { Driver, Scratch } from "../support/scratch.ts";
import { MODEL, type Script, type ServerOptions, shown } from "../support/scripted_model.ts";

export const EMBEDDER = "nomic-embed-text";
export const LATIN_1 = new Uint8Array([0x63, 0x61, 0x66, 0xe9, 0x0a]);
export const UTF_16 = new Uint8Array([0xff, 0xfe, 0x68, 0, 0x69, 0]);

const MEANINGS = [/invoice|bill/g, /dog|puppy/g, /rain|umbrella/g];
/** Enough that two words seldom share one, which would make unrelated texts look near. */
const DIMENSIONS = 1024;

/** Texts are near where they share words, and nearer where they share one of the meanings. */
function vectorOf(input: string): number[] {
  const text = input.replace(/^search_\w+: /, "").toLowerCase();
  const vector = new Array(DIMENSIONS).fill(0);
  for (const word of new Set(text.match(/[a-z]+/g))) {
    vector[8 + [...word].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % (DIMENSIONS - 8), 0)]++;
  }
  MEANINGS.forEach((meaning, index) => vector[index] = text.match(meaning) ? 8 : 0);
  return vector;
}

export function serve(s: Scratch, script: Script = [], options: ServerOptions & { chat?: object } = {}) {
  const embedder = {
    isInstalled: true,
    digest: "first",
    /** All that it has embedded. */
    texts: [] as string[],
    /** May answer in its place. */
    intercept: (_input: string[]): Response | undefined => undefined,
  };
  const chat = { ...shown(["completion", "tools"], options.window), ...options.chat };
  const server = s.serve(script, {
    wire: "ollama",
    routes: {
      "/api/tags": () => ({ models: [{ name: MODEL }, { name: `${EMBEDDER}:latest`, digest: embedder.digest }] }),
      "/api/show": ({ model }: { model: string }) =>
        model === MODEL ? chat : embedder.isInstalled && shown(["embedding"], 2048),
      "/api/embed": ({ input }: { input: string[] }) =>
        embedder.intercept(input) ?? (embedder.texts.push(...input), { embeddings: input.map(vectorOf) }),
    },
  });
  return Object.assign(server, { embedder });
}

/** The window is set, since it would otherwise depend on this machine's memory. */
export function configure(s: Scratch, settings: object = {}, window = 32768) {
  s.settings({ models: { options: { [MODEL]: { num_ctx: window } } }, ...settings });
}

/** Runs a turn, and gives its prompt as the model got it. */
export async function ask(s: Scratch, driver: Driver, prompt: string): Promise<string> {
  const { status, reason } = await driver.turn(prompt) as { status?: string; reason?: string };
  assert.equal(status, "ok", reason);
  return s.server.messages.findLast(({ role }) => role === "user").content;
}

/** The same, in a session of its own. */
export async function askAnew(s: Scratch, prompt: string, options: SessionOptions = {}) {
  const driver = await s.open(options);
  const sent = await ask(s, driver, prompt);
  await driver.session.close();
  const items = driver.all("context.attached").flatMap(({ items }) => items);
  return {
    sent,
    system: s.server.messages[0].content as string,
    warned: warnings(driver),
    /** As `path` or `path:first-last`. */
    sources: items.flatMap(({ source, lines }) => source ? source + (lines ? `:${lines.join("-")}` : "") : []),
  };
}

/** A command's answer as text, with a line for each row of a table. */
export async function run(driver: Driver, line: string, expected = "ok"): Promise<string> {
  const { status, view } = await driver.command(line);
  const text = view.kind === "table" ? view.rows.map((row) => row.join(" | ")).join("\n") : Object(view).text;
  assert.equal(status, expected, text);
  return text;
}

export const warnings = (driver: Driver) => driver.all("warning").map(({ message }) => message).join("\n");
export const count = (text: string, piece: string) => text.split(piece).length - 1;
export const lines = (length: number, line: (number: number) => string) =>
  Array.from({ length }, (_, index) => `${line(index + 1)}\n`).join("");
