import type { Sleep } from "../../platform/time.ts";
import type { Message, Preamble } from "../../protocol/messages.ts";
import { listed, oneLine } from "../../protocol/text.ts";
import type { Model } from "../../providers/model.ts";
import { retryNotice, withRetries } from "../../providers/retry.ts";
import { clip } from "../../tools/output.ts";
import { askAside } from "../ask_aside.ts";
import type { Turn } from "../runner.ts";

const REQUEST_BYTES = 900;
const ANSWER_BYTES = 200;

/**
 * What the user's request asks for, in the model's own judgement. Each question is a multiple choice under a schema,
 * asked at most once and only when a decision depends on it. Undefined is an answer that was none of the choices.
 */
export class Intent {
  readonly #answers = new Map<string, string | undefined>();
  #text: string;

  constructor(private readonly turn: Turn, private readonly parts: { model: Model; preamble: Preamble; sleep: Sleep }) {
    this.#text = turn.prompt;
  }

  /** The prompt, and all that the user has added since. */
  get text(): string {
    return this.#text;
  }

  amend(words: string): void {
    this.#text += `\n${words}`;
    this.#answers.clear();
  }

  /** Whether the request has this as a whole word. */
  mentions(word: string): boolean {
    // Chinese and Japanese put no space around a name.
    const namePart = "[[\\p{L}\\p{N}_]--[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}]]";
    return word !== "" && new RegExp(`(?<!${namePart})${RegExp.escape(word)}(?!${namePart})`, "v").test(this.#text);
  }

  /** The mode has the first word: a turn that plans or only talks changes nothing. */
  async wantsAction(): Promise<boolean | undefined> {
    if (this.turn.plan || this.turn.isDialogue()) return false;
    return await this.#either("Does it ask for action, or only for an answer?", "edit", "question");
  }

  async removes(name: string): Promise<boolean> {
    if (!this.mentions(name) && !this.mentions(/[\p{L}\p{N}_$]+(?=\W*$)/u.exec(name)?.[0] ?? "")) return false;
    return await this.#either(`Should \`${oneLine(name, 120)}\` be deleted, or kept?`, "delete", "keep") ?? false;
  }

  replaces(old: string, added: string): Promise<boolean | undefined> {
    const question = `Should \`${oneLine(added, 160)}\` replace \`${oneLine(old, 160)}\`, or be added beside it?`;
    return this.#either(question, "replace", "add");
  }

  async changesTests(): Promise<boolean> {
    return await this.#either("Does it ask to edit the tests, or the code?", "tests", "code") ?? false;
  }

  fixesTests(names: readonly string[]): Promise<boolean | undefined> {
    const tests = names.length ? `these failing tests: ${listed(names, 3)}` : "the failing tests";
    return this.#either(`Is it about ${tests}?`, "yes", "no");
  }

  async wantsFailingTest(): Promise<boolean> {
    return await this.#either("Should the new test fail, or pass?", "fail", "pass") ?? false;
  }

  fileOf(code: string, paths: readonly string[]): Promise<string | undefined> {
    return this.choose(`Which file is \`${oneLine(code, 160)}\` for?`, paths);
  }

  async #either(question: string, yes: string, no: string): Promise<boolean | undefined> {
    const answer = await this.choose(question, [yes, no]);
    return answer === undefined ? undefined : answer === yes;
  }

  async choose(question: string, choices: readonly string[]): Promise<string | undefined> {
    if (!this.#answers.has(question)) this.#answers.set(question, await this.#ask(question, choices));
    return this.#answers.get(question);
  }

  async #ask(question: string, choices: readonly string[]): Promise<string | undefined> {
    const { turn, parts: { model, sleep } } = this;
    const text = `Request: """${clip(this.#text, REQUEST_BYTES)}"""\n${question} Say ${choices.join(" or ")}.`;
    const messages: Message[] = [{ role: "user", text }];
    const request = {
      system: "",
      tools: [],
      messages,
      effort: "low" as const,
      temperature: 0,
      schema: { enum: choices },
    };
    const reply = await withRetries(() => askAside(turn, model, request, ANSWER_BYTES), {
      signal: turn.signal,
      sleep,
      onRetry: (...retry) => turn.emit("warning", { message: retryNotice(...retry) }),
    });
    const said = reply.text.trim().replace(/^["'`*]+|["'`*.]+$/g, "").toLowerCase();
    return choices.find((choice) => choice.toLowerCase() === said);
  }
}
