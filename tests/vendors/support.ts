import { join } from "node:path";
import { quoteWord } from "../../src/util/text.ts";
import type { SessionOptions } from "../../src/session/options.ts";
import { CHECKOUT, type Scratch } from "../support/scratch.ts";
import type { Entry, Script, Step } from "./stand_in.ts";

const LEVELS = ["low", "medium", "high", "xhigh", "max"];

export const codexModel = (slug: string, priority: number, more = {}) => (
  { slug, priority, supported_reasoning_levels: LEVELS.slice(0, 4).map((effort) => ({ effort })), ...more }
);

const MODELS = {
  claude: [
    { value: "default", resolvedModel: "s" },
    { value: "sonnet", resolvedModel: "s", supportedEffortLevels: LEVELS.slice(0, 3) },
    { value: "opus", resolvedModel: "o", supportedEffortLevels: LEVELS },
    { value: "haiku", resolvedModel: "h" },
  ],
  codex: [codexModel("gpt-9-mini", 2), codexModel("gpt-9", 1), codexModel("unseen", 0, { visibility: "hide" })],
};

/** A stand-in for a vendor's program, on the PATH of a scratch world. */
export class StandIn {
  readonly model: string;

  constructor(private readonly s: Scratch, readonly name: "claude" | "codex", script: Partial<Script> = {}) {
    const run = [Deno.execPath(), "run", "-Aq", "--no-config", join(CHECKOUT, "tests/vendors/stand_in.ts"), name];
    const folder = join(s.root, `${name}-bin`);
    this.model = name === "claude" ? "claude:opus" : "codex:gpt-9";
    s.write({
      [join(folder, name)]: `#!/bin/sh\nexec ${run.map(quoteWord).join(" ")} "$@"\n`,
      [`../home/${name}.json`]: JSON.stringify({ signIn: "plan", models: MODELS[name], turns: [], ...script }),
    });
    Deno.chmodSync(join(folder, name), 0o755);
    s.env.PATH = `${folder}:${s.env.PATH}`;
  }

  change(script: Partial<Script>) {
    const file = `../home/${this.name}.json`;
    this.s.write({ [file]: JSON.stringify({ ...JSON.parse(this.s.read(file)!), ...script }) });
  }

  open(options: SessionOptions = {}) {
    return this.s.open({ baseUrl: undefined, model: this.model, ...options });
  }

  all<K extends Entry["kind"]>(kind: K) {
    const lines = this.s.read(`../home/${this.name}.log`)?.split("\n").slice(0, -1) ?? [];
    return lines.map((line): Entry => JSON.parse(line)).filter((entry) => entry.kind === kind) as Extract<
      Entry,
      { kind: K }
    >[];
  }

  /** The processes that were started for prompts. `line` has their arguments. */
  get runs() {
    return this.all("start").filter(({ args }) => args[0] === "exec" || args.includes("--permission-mode"))
      .map((start) => ({ ...start, line: start.args.join(" ") }));
  }

  get prompts(): string[] {
    return this.all("prompt").map(({ text }) => text);
  }
}

export const frames = (...all: unknown[]): Step[] => all.map((frame) => ({ frame }));

export const result = (more = {}) => ({
  type: "result",
  subtype: "success",
  is_error: false,
  total_cost_usd: 0,
  usage: { input_tokens: 10, cache_read_input_tokens: 90, output_tokens: 5 },
  ...more,
});
export const delta = (text: string, parent: string | null = null) => (
  { type: "stream_event", parent_tool_use_id: parent, event: { delta: { type: "text_delta", text } } }
);
export const assistant = (text: string, more = {}) => (
  { type: "assistant", parent_tool_use_id: null, message: { content: [{ type: "text", text }] }, ...more }
);
export const claudeSays = (text: string, more = {}) =>
  frames(delta(text), assistant(text), result({ result: text, ...more }));

export const item = (item: Record<string, unknown>) => ({ type: "item.completed", item: { id: "item_0", ...item } });
export const codexSays = (text: string, input_tokens = 100) =>
  frames(item({ type: "agent_message", text }), { type: "turn.completed", usage: { input_tokens, output_tokens: 5 } });

export const SAYS = { claude: claudeSays, codex: codexSays };
