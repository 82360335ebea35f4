// Has the model write a whole function again.
import { mergeBlock } from "../../merge/merge.ts";
import { estimateTokens } from "../../providers/tokens.ts";
import { indentOf } from "../../tools/edits/splice.ts";
import { RETRY_TEMPERATURE } from "../check/progress.ts";
import { readSteps } from "../guided/reply_parser.ts";
import { codeEditsBetween, editsBetween, type Origin } from "./candidate.ts";
import type { Guesses } from "./guesses.ts";
import { type Complete, openIndent, sentence, SENTENCE_TOKENS, type SitePrompts } from "./prompts.ts";
import type { Lead, Step } from "./schedule.ts";
import type { Site } from "./sites.ts";
import { functionBody } from "./statements.ts";

/** Asks for an ordinary reply of about `tokens` tokens, which ends with its first code block. */
export type Ask = (prompt: string, temperature: number, tokens: number) => Promise<string>;

const TEMPERATURES = [0, RETRY_TEMPERATURE, RETRY_TEMPERATURE, 1];
/** The share of the bugs in a function that the first attempt of each kind fixes. */
const YIELD = { rewrite: 0.08, regeneration: 0.1, reply: 0.25 };
const EACH_REPEAT = 0.55;
/** Without seeing a longer function, a model drops the behaviour that no test covers. */
const MAX_REGENERATED_LINES = 25;

/** Creates the leads that replace all of a site. */
export class RewriteLeads {
  constructor(private readonly site: Site, private readonly prompts: SitePrompts) {}

  /** For a server without prefill: the model sees the code, and its reply is merged into the file. */
  replies(ask: Ask): Lead[] {
    const { site: { path, lines, range }, prompts: { sighted } } = this;
    const tokens = SENTENCE_TOKENS + estimateTokens(lines.slice(range[0] - 1, range[1]).join("\n")) * 1.4;
    return this.#series(YIELD.reply, sighted, tokens, async (temperature, chance) => {
      const block = readSteps(await ask(sighted, temperature, tokens), false).find((step) => step.kind === "block");
      const merged = block && await mergeBlock(path, lines.join("\n"), block.code, {
        shown: [range],
        mentions: () => false,
        removes: () => Promise.resolve(false),
        replaces: () => Promise.resolve(true),
      });
      if (!merged || "refusal" in merged) return [];
      return [{ edits: editsBetween(path, lines, merged.text.split("\n")), origin: "reply", chance }];
    });
  }

  /** The model sees the code and the failing values, says what is wrong, and writes the body again. */
  rewritten(complete: Complete): Lead[] {
    const prompt = this.prompts.sighted;
    const explain = (temperature: number): Promise<string> =>
      sentence(complete, { prompt, prefill: "The code must", temperature });
    return this.#bodies("rewrite", YIELD.rewrite, prompt, complete, explain);
  }

  /** The model writes the body from the signature, the documentation and the failing test. */
  regenerated(complete: Complete, guesses: Guesses): Lead[] {
    if (this.site.suspects.length > MAX_REGENERATED_LINES) return [];
    return this.#bodies("regeneration", YIELD.regeneration, this.prompts.blind, complete).map((lead) => ({
      ...lead,
      get chance(): number {
        return lead.chance * guesses.trust;
      },
    }));
  }

  #bodies(
    origin: Origin,
    share: number,
    prompt: string,
    complete: Complete,
    explain?: (temperature: number) => Promise<string>,
  ): Lead[] {
    const { path, lines, definition, range, openings: [opening] } = this.site;
    if (definition?.kind !== "function" || !opening || range[0] > definition.first || range[1] < definition.last) {
      return [];
    }
    const indent = indentOf(lines[definition.first - 1]!);
    const start = openIndent(lines[opening.line - 1]!);
    const old = functionBody(`${lines.slice(opening.line - 1, definition.last).join("\n")}\n\`\`\``, indent) ?? [];
    const tokens = estimateTokens(old.join("\n")) * 1.4;
    const above = this.prompts.upTo(opening.line);
    const text = prompt + (explain ? "" : above);
    return this.#series(share, text, tokens + (explain ? SENTENCE_TOKENS : 0), async (temperature, chance) => {
      const { text } = await complete({
        prompt,
        prefill: (await explain?.(temperature) ?? "") + above + start,
        temperature,
        maxTokens: Math.ceil(tokens * 1.5 + 80),
        isEnough: (text) => functionBody(start + text, indent) !== undefined,
      });
      const body = functionBody(start + text, indent);
      return body ? [{ edits: codeEditsBetween(path, old, body, opening.line - 1), origin, chance }] : [];
    });
  }

  #series(
    share: number,
    text: string,
    tokens: number,
    attempt: (temperature: number, chance: number) => Promise<Step[]>,
  ): Lead[] {
    return TEMPERATURES.map((temperature, index) => {
      const chance = this.site.chance * share * EACH_REPEAT ** index;
      return { chance, text, tokens, follow: () => attempt(temperature, chance) };
    });
  }
}
