import type { Message } from "../../protocol/messages.ts";
import { withoutLineNumbers } from "../../providers/plain_model.ts";
import type { ProjectFiles } from "../../tools/files/project_files.ts";
import { SYNTAX_ERROR } from "../../tools/files/syntax_review.ts";
import type { Pipeline } from "../../tools/pipeline/pipeline.ts";
import type { Heard } from "../ask_model.ts";
import type { CallRunner } from "../call_runner.ts";
import type { Verifier } from "../check/verifier.ts";
import type { Rounds } from "../rounds.ts";
import type { Turn } from "../runner.ts";
import { REMEDIES } from "../stalls.ts";
import { interpret } from "./interpret.ts";
import { chooseFiles, type Excerpt } from "./relevance.ts";
import { pathsIn, readRequest, type Request } from "./request.ts";
import { readSteps } from "./steps.ts";

export interface GuideParts {
  files: ProjectFiles;
  window: number;
  pipeline: Pipeline;
  calls: CallRunner;
  rounds: Rounds;
  verifier: Verifier;
}

/** A quarter of the window, at three bytes to a token. */
const BYTES_PER_WINDOW_TOKEN = 0.75;
const MOST_BYTES = 12_000;
const CHANGING = ["write", "edit"];

const SAME_CODE = "That code is what the file has already. Find the mistake in it, and write the corrected code.";

/** Leads a model that is too small to work with tools through one turn: kolk does the looking, and it writes code. */
export class Guide {
  readonly #request: Request;
  /** How many calls had run before the model's newest reply. */
  #ranBefore = 0;

  constructor(private readonly turn: Turn, private readonly parts: GuideParts) {
    this.#request = readRequest(turn.prompt);
  }

  /** Shows the model what it would have had to ask for first. */
  async begin(): Promise<void> {
    const { citesFailure, text } = this.#request;
    const failure = citesFailure ? await this.parts.verifier.failureAtStart(pathsIn(text)) : undefined;
    if (failure) this.turn.history.appendPrompt(this.turn.id, failure);
    await this.follow(failure ?? "");
  }

  /** Shows the files that the task and these further words are about, unless the model has them as they are. */
  async follow(words: string): Promise<void> {
    const { id, history, signal } = this.turn;
    const { files, window, pipeline, rounds, calls: { ran } } = this.parts;
    const written = ran.filter(({ changed }) => changed.length).map(({ args }) => args.path).join(" ");
    const budget = Math.min(window * BYTES_PER_WINDOW_TOKEN, MOST_BYTES);
    const chosen = chooseFiles(this.#request, `${words}\n${written}`, (await files.all(signal)).files, budget);
    const reads = chosen.filter((excerpt) => !this.#isInView(excerpt)).map((args) => pipeline.ownCall("read", args));
    if (!reads.length) return;
    history.append(id, { role: "assistant", text: "", calls: reads.map(({ stored }) => stored) });
    // The choice has kept them to a quarter of the window together.
    await rounds.run(reads, { window, free: Infinity }, true);
  }

  /** Gives the reply the calls that its words stand for, or an objection. */
  async hear(reply: Heard): Promise<Heard> {
    const { files, calls: { ran } } = this.parts;
    this.#ranBefore = ran.length;
    if (reply.calls.length || !reply.text.trim()) return reply;
    const steps = readSteps(reply.text, reply.cutOff);
    const { calls, objections } = !steps.length ? { calls: [], objections: [] } : interpret(steps, {
      request: this.#request,
      project: await files.all(this.turn.signal),
      seen: new Set(shownFiles(this.turn.history.messages).map(({ path }) => files.spell(path))),
      created: new Set(ran.filter(({ text }) => text.startsWith("Created ")).map(({ args }) => String(args.path))),
      spell: (path) => files.spell(path),
      exists: (path) => files.exists(path),
      text: (path) => files.text(path),
    });
    if (calls.length) return { ...reply, calls, cutOff: false, unclear: false, unfinished: reply.cutOff };
    const repeats = steps.some((step) => step.kind === "block");
    return {
      ...reply,
      objection: objections[0] ??
        (this.#owesChange(reply.text) ? repeats ? SAME_CODE : REMEDIES.unusable.nudge : undefined),
    };
  }

  /** A round of changes that all landed needs no further word from the model. */
  settles({ unfinished }: Heard): boolean {
    return !unfinished &&
      this.parts.calls.ran.slice(this.#ranBefore).every(({ name, ok, text }) =>
        CHANGING.includes(name) && ok && !text.includes(SYNTAX_ERROR)
      );
  }

  /** The answer of a turn that ends on changes. */
  sumUp(): string {
    const { id, history, emit } = this.turn;
    const { changed } = this.parts.calls;
    const text = changed.length ? `Changed ${changed.join(", ")}.` : "Nothing needed to change.";
    history.append(id, { role: "assistant", text, calls: [] });
    emit("message.delta", { text });
    emit("message.completed", { text, calls: 0 });
    return text;
  }

  #owesChange(reply: string): boolean {
    const acted = this.parts.calls.ran.some(({ name }) => name === "bash" || CHANGING.includes(name));
    return this.#request.wants === "change" && !acted && !reply.trimEnd().endsWith("?");
  }

  #isInView({ path, offset }: Excerpt): boolean {
    const shown = shownFiles(this.turn.history.messages).findLast((file) => file.path === path);
    const text = this.parts.files.text(path);
    if (!shown || text === undefined) return false;
    return offset ? shown.offset === offset && text.includes(shown.text) : shown.text.trimEnd() === text.trimEnd();
  }
}

/** What the model has in its window of each file that was read or written, oldest first. */
function shownFiles(messages: readonly Message[]): (Excerpt & { text: string })[] {
  const calls = new Map(
    messages.flatMap((message) => message.role === "assistant" ? message.calls : []).map((call) => [call.id, call]),
  );
  return messages.flatMap((message) => {
    const call = message.role === "tool" && message.ok ? calls.get(message.callId) : undefined;
    const { path, offset, content } = call?.args ?? {};
    if (typeof path !== "string" || (call?.name !== "read" && call?.name !== "write")) return [];
    const text = typeof content === "string" ? content : withoutLineNumbers(message.text).code;
    return [{ path, offset: Number(offset) || undefined, text }];
  });
}
