import { type Attachment, attachmentsOf, type Message } from "../../protocol/messages.ts";
import { withoutLineNumbers } from "../../providers/plain_model.ts";
import { codeIn } from "../../recall/in_window.ts";
import type { ProjectFiles } from "../../tools/files/project_files.ts";
import { SYNTAX_ERROR } from "../../tools/files/syntax_review.ts";
import type { Pipeline } from "../../tools/pipeline/pipeline.ts";
import type { Heard } from "../ask_model.ts";
import type { Attacher } from "../attacher.ts";
import type { CallRunner } from "../call_runner.ts";
import type { Verifier } from "../check/verifier.ts";
import { messagesTokens } from "../context/measure.ts";
import type { Rounds } from "../rounds.ts";
import type { Turn } from "../runner.ts";
import { REMEDIES } from "../stalls.ts";
import { failureOrder, taskOrder } from "./briefing.ts";
import { interpret } from "./interpret.ts";
import { chooseFiles, type Excerpt, isNamed } from "./relevance.ts";
import { isTestFile, pathsIn } from "./paths.ts";
import { aimOf, readRequest, type Request } from "./request.ts";
import { readSteps } from "./steps.ts";

export interface GuideParts {
  files: ProjectFiles;
  window: number;
  pipeline: Pipeline;
  calls: CallRunner;
  attacher: Attacher;
  rounds: Rounds;
  verifier: Verifier;
}

/** A quarter of the window, at three bytes to a token. */
const BYTES_PER_WINDOW_TOKEN = 0.75;
const MOST_BYTES = 12_000;
const MOST_LEADS = 3;
const CHANGING = ["write", "edit"];

const SAME_CODE = "The code must change. Write the file's path, then the corrected code.";

/** Leads a model that is too small to work with tools through one turn: kolk does the looking, and it writes code. */
export class Guide {
  #request: Request;
  /** How many calls had run when the model was last asked for a change. */
  #owed: number | undefined;
  /** How many calls had run before the model's newest reply. */
  #ranBefore = 0;

  constructor(private readonly turn: Turn, private readonly parts: GuideParts) {
    this.#request = this.#read(turn.prompt);
  }

  /** Shows the model what it would have had to ask for first. */
  async begin(): Promise<void> {
    const { citesFailure, text } = this.#request;
    await this.brief(citesFailure ? await this.parts.verifier.failureAtStart(pathsIn(text)) : undefined);
  }

  /** Shows the files that the task, a red check or the user's `steering` is about, and says what to write. */
  async brief(failure: string | undefined, steering = "", attached: Attachment[] = []): Promise<void> {
    const { id, history, signal } = this.turn;
    const { files, window, calls: { ran } } = this.parts;
    if (steering) this.#request = { ...this.#read(`${this.#request.text}\n${steering}`), renames: false };
    else if (failure) this.#startAfresh();
    const request = this.#request;
    const { files: all } = await files.all(signal);
    const written = ran.filter(({ changed }) => changed.length).map(({ args }) => args.path).join(" ");
    const budget = Math.min(window * BYTES_PER_WINDOW_TOKEN, MOST_BYTES);
    const picked = chooseFiles(request, `${failure ?? ""}\n${written}`, all, budget)
      .filter(({ path }) => !failure || request.wants === "answer" || request.coversTests || !isTestFile(path));
    const isOpen = !failure && !ran.length && !request.runs && !pathsIn(request.text).length;
    // Whole files serve a small model best. The index knows better where they are too long, or none was found.
    const needsLeads = isOpen &&
      (!picked.length || (request.wants === "answer" && picked.some(({ offset }) => offset)));
    const leads = needsLeads ? await this.#leads() : [];
    const chosen = leads.length ? leads : picked;
    const paths = chosen.map(({ path }) => path);
    const order = failure && request.wants !== "answer" ? failureOrder(failure, all, paths) : failure ?? taskOrder(
      request,
      all.filter(({ path }) => paths.includes(path)),
      (path) => all.some((file) => isNamed(file, path)),
    );
    const told = [steering, !this.turn.plan && order].filter(Boolean).join("\n\n");
    if (told) history.appendPrompt(id, told, attached, steering);
    this.#owed = failure !== undefined || request.wants === "change" || request.runs ? ran.length : undefined;
    await this.#show(chosen.filter((excerpt) => !this.#isInView(excerpt)));
  }

  async #leads(): Promise<Excerpt[]> {
    return (await this.parts.attacher.leads(this.#request.text)).slice(0, MOST_LEADS).map(({ source = "", lines }) => (
      lines ? { path: source, offset: lines[0], limit: lines[1] - lines[0] + 1 } : { path: source }
    ));
  }

  #read(prompt: string): Request {
    const onlyTalks = this.turn.plan || this.turn.isDialogue();
    return { ...readRequest(prompt), ...onlyTalks && { wants: "answer", citesFailure: false, runs: false } };
  }

  /** With its failed attempt in view a small model writes it again, and reads the old and the new files both. */
  #startAfresh(): void {
    const { id, history, emit, prompt } = this.turn;
    const { ran } = this.parts.calls;
    // It must not forget what the user added, or a command that it ran.
    if (!ran.length || this.#request.text !== readRequest(prompt).text || ran.some(({ name }) => name === "bash")) {
      return;
    }
    const tokens_before = Math.round(messagesTokens(history.messages));
    history.backToPrompt(id);
    const tokens_after = Math.round(messagesTokens(history.messages));
    emit("context.compacted", {
      kind: "auto",
      tokens_before,
      tokens_after,
      gave_up: "the attempt that failed; its changes stay",
    });
  }

  async #show(excerpts: Excerpt[]): Promise<void> {
    const { window, pipeline, rounds } = this.parts;
    const reads = excerpts.map((args) => pipeline.ownCall("read", args));
    if (!reads.length) return;
    this.turn.history.append(this.turn.id, { role: "assistant", text: "", calls: reads.map(({ stored }) => stored) });
    // The choice has kept them to a quarter of the window together, and their line numbers are not sent.
    await rounds.run(reads, { window: window * 2, free: Infinity }, true);
  }

  /** Gives the reply the calls that its words stand for, or an objection. */
  async hear(reply: Heard): Promise<Heard> {
    const { files, calls: { ran } } = this.parts;
    this.#ranBefore = ran.length;
    if (reply.calls.length || !reply.text.trim()) return reply;
    const steps = readSteps(reply.text, reply.cutOff);
    const { calls, objections } = !steps.length ? { calls: [], objections: [] } : interpret(steps, {
      request: this.#request,
      aim: aimOf(this.#request, this.parts.calls.changed.length > 0),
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
    const since = this.parts.calls.ran.slice(this.#owed);
    const acted = since.some(({ name }) => name === "bash" || CHANGING.includes(name));
    return this.#owed !== undefined && this.#request.wants !== "answer" && !acted && !reply.trimEnd().endsWith("?");
  }

  #isInView({ path, offset }: Excerpt): boolean {
    const shown = shownFiles(this.turn.history.messages).findLast((file) => file.path === path);
    const text = this.parts.files.text(path);
    if (!shown || text === undefined) return false;
    return offset ? shown.offset === offset && text.includes(shown.text) : shown.text.trimEnd() === text.trimEnd();
  }
}

/** What the model has in its window of each file that was mentioned, read or written, oldest first. */
function shownFiles(messages: readonly Message[]): (Excerpt & { text: string })[] {
  const calls = new Map(
    messages.flatMap((message) => message.role === "assistant" ? message.calls : []).map((call) => [call.id, call]),
  );
  return messages.flatMap((message) => {
    if (message.role === "user") return attachmentsOf(message).flatMap(mentionedFile);
    const call = message.role === "tool" && message.ok ? calls.get(message.callId) : undefined;
    const { path, offset, content } = call?.args ?? {};
    if (typeof path !== "string" || (call?.name !== "read" && call?.name !== "write")) return [];
    const text = typeof content === "string" ? content : withoutLineNumbers(message.text).code;
    return [{ path, offset: Number(offset) || undefined, text }];
  });
}

function mentionedFile(attachment: Attachment): (Excerpt & { text: string })[] {
  const { kind, source, lines } = attachment;
  const code = codeIn(attachment);
  return kind === "file" && source && code !== undefined ? [{ path: source, offset: lines?.[0], text: code }] : [];
}
