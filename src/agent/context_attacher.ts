import type { ContextRequest } from "../context/context_provider.ts";
import { isWithdrawal } from "../context/project_notes.ts";
import { join } from "../platform/paths.ts";
import { type Attachment, attachmentsOf, type ToolMessage } from "../protocol/messages.ts";
import { outputLimit } from "../tools/output.ts";
import type { RepairedCall } from "../tools/pipeline/repair.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { messageTokens, requestTokens, thresholds } from "./compaction/token_counts.ts";
import type { AgentServices, ModelSetup } from "./services.ts";
import type { Turn } from "./turn.ts";

export interface UserInput {
  words: string;
  attached: Attachment[];
}

/** Leaves the history ready for the model's reply: after the prompt, or after what a continued turn has so far. */
export function storePrompt(turn: Turn, { words, attached }: UserInput = { words: turn.prompt, attached: [] }): void {
  const { id, history, plan, continued, readOnlyInstruction } = turn;
  if (continued) history.prepareToContinue(id);
  else history.appendPrompt(id, plan ? `${words}\n\n${readOnlyInstruction}` : words, attached);
}

/** Attaches mentioned files, notes, memories and retrieved code to a turn's messages. */
export class ContextAttacher {
  constructor(
    private readonly turn: Turn,
    private readonly services: AgentServices,
    private readonly setup: ModelSetup,
  ) {}

  /**
   * Adds the prompt to the history, and returns its text. `offered` comes from hooks and the front end. If attaching
   * fails, the prompt is still stored, so that the session can be resumed.
   */
  async storePrompt(offered: Attachment[]): Promise<string> {
    let input: UserInput | undefined;
    try {
      if (!this.turn.continued) input = await this.#forPrompt(offered);
    } finally {
      storePrompt(this.turn, input);
    }
    return input?.words ?? this.turn.prompt;
  }

  async #forPrompt(offered: Attachment[]): Promise<UserInput> {
    const given = offered.map((attachment) => this.#omitUnsupportedImage(attachment));
    const { turn: { history, prompt, typed }, services: { context, settings }, setup: { model, prefix } } = this;
    const room = thresholds(model.window, settings.session).betweenTurns - requestTokens(history, prefix);
    const spare = (attached: Attachment[]): number =>
      room - messageTokens({ role: "user", text: prompt, attached: [...given, ...attached] });
    const input = prompt.slice(typed.length);
    const { searchText } = this.turn.state;
    const { words, attached } = await context.forPrompt(typed, input, { ...this.#listener, searchText }, spare);
    return { words: words + input, attached: this.#announce([...given, ...attached]) };
  }

  async forSteering(text: string, given: Attachment[]): Promise<UserInput> {
    const { turn: { history }, services: { context }, setup: { model: { window }, prefix } } = this;
    const room = outputLimit(window, window - requestTokens(history, prefix), 1);
    const { words, attached } = await context.forSteering(text, this.#listener, room);
    return { words, attached: this.#announce([...given, ...attached]) };
  }

  /** Adds the notes of the files and folders that the call was the first to touch. */
  forResult({ args: { path } }: RepairedCall, result: ToolMessage): ToolMessage {
    const { services: { context, resolver }, setup: { model } } = this;
    const named = result.ok && typeof path === "string" ? tryOrUndefined(() => resolver.resolve(path)) : undefined;
    const touched = [
      ...named ? [named] : [],
      ...result.changed.map((changed) => join(resolver.workspace.root, changed)),
    ];
    const notes = this.#announce(touched.length ? context.forPaths(touched, this.#listener) : []);
    const images = attachmentsOf(result).map((image): Attachment =>
      model.vision === false ? { kind: "image", text: "[The tool returned an image, which you cannot see.]" } : image
    );
    return notes.length || images.length ? { ...result, attached: [...images, ...notes] } : result;
  }

  #omitUnsupportedImage(attachment: Attachment): Attachment {
    const { name, vision } = this.setup.model;
    if (!attachment.image || vision !== false) return attachment;
    const message = `Image not attached: ${name} has no vision. Use /model to choose a model that does.`;
    this.turn.emit("warning", { message });
    return { kind: "file", text: "[The user attached an image, which you cannot see.]" };
  }

  get #listener(): ContextRequest {
    const { turn: { history: { messages }, signal, log }, setup: { model, prefix } } = this;
    return { model, prefix, messages, signal, log };
  }

  #announce(attached: Attachment[]): Attachment[] {
    const items = attached.filter((one) => (one.source || one.kind !== "file") && !isWithdrawal(one))
      .map(({ kind, source, lines }) => ({ kind, source, lines }));
    if (items.length) this.turn.emit("context.attached", { items });
    return attached;
  }
}
