import type { Settings } from "../config/schema.ts";
import { dirname, join } from "../platform/paths.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { type Attachment, attachmentsOf, type PromptPrefix, type ToolMessage } from "../protocol/messages.ts";
import type { Model } from "../providers/model.ts";
import { isWithdrawal } from "../context/notes.ts";
import type { ContextProvider, Listener } from "../context/context_provider.ts";
import { outputLimit } from "../tools/output.ts";
import type { RepairedCall } from "../tools/pipeline/repair.ts";
import type { PathResolver } from "../tools/tool.ts";
import { messageTokens, requestTokens, thresholds } from "./compaction/measure.ts";
import type { Turn } from "./turn.ts";

const TAKE_A_FILE = ["read", "write", "edit"];

export interface AttacherParts {
  recall: ContextProvider;
  locator: PathResolver;
  model: Model;
  preamble: PromptPrefix;
  session: Settings["session"];
}

export interface UserInput {
  words: string;
  attached: Attachment[];
}

/** Gives one turn's messages what kolk recalls for them, and says what that was. */
export class ContextAttacher {
  constructor(private readonly turn: Turn, private readonly parts: AttacherParts) {}

  /** `offered` comes from hooks and the front end, not from recall. */
  async toPrompt(offered: Attachment[]): Promise<UserInput> {
    const given = offered.map((attachment) => this.#withinSight(attachment));
    const { turn: { history, prompt, typed }, parts: { recall, model, preamble, session } } = this;
    const room = thresholds(model.window, session).betweenTurns - requestTokens(history, preamble);
    const spare = (attached: Attachment[]): number =>
      room - messageTokens({ role: "user", text: prompt, attached: [...given, ...attached] });
    const input = prompt.slice(typed.length);
    const { words, attached } = await recall.forPrompt(typed, input, this.#listener, spare);
    return { words: words + input, attached: this.#announce([...given, ...attached]) };
  }

  async toSteering(text: string, given: Attachment[]): Promise<UserInput> {
    const { turn: { history }, parts: { recall, model: { window }, preamble } } = this;
    const room = outputLimit(window, window - requestTokens(history, preamble), 1);
    const { words, attached } = await recall.forSteering(text, this.#listener, room);
    return { words, attached: this.#announce([...given, ...attached]) };
  }

  /** Adds the notes of the folders that the call was the first to touch. */
  toResult({ name, args: { path } }: RepairedCall, result: ToolMessage): ToolMessage {
    const { recall, locator, model } = this.parts;
    const named = result.ok && typeof path === "string" ? tryOrUndefined(() => locator.resolve(path)) : undefined;
    const touched = [
      ...named ? [TAKE_A_FILE.includes(name) ? dirname(named) : named] : [],
      ...result.changed.map((changed) => dirname(join(locator.workspace.root, changed))),
    ];
    const notes = this.#announce(touched.length ? recall.forPaths(touched, this.#listener) : []);
    const images = attachmentsOf(result).map((image): Attachment =>
      model.vision === false ? { kind: "image", text: "[It gave an image, which you cannot see.]" } : image
    );
    return notes.length || images.length ? { ...result, attached: [...images, ...notes] } : result;
  }

  #withinSight(attachment: Attachment): Attachment {
    const { name, vision } = this.parts.model;
    if (!attachment.image || vision !== false) return attachment;
    const message = `The image is not attached, since ${name} has no vision. Name a model that has, with /model.`;
    this.turn.emit("warning", { message });
    return { kind: "file", text: "[The user gave an image, which you cannot see.]" };
  }

  get #listener(): Listener {
    const { turn: { history: { messages }, signal, log }, parts: { model, preamble } } = this;
    return { model, preamble, messages, signal, log };
  }

  #announce(attached: Attachment[]): Attachment[] {
    const items = attached.filter((one) => (one.source || one.kind !== "file") && !isWithdrawal(one))
      .map(({ kind, source, lines }) => ({ kind, source, lines }));
    if (items.length) this.turn.emit("context.attached", { items });
    return attached;
  }
}
