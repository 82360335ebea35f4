// Has the model write one statement at a time, under a reply that kolk has filled in up to that point.
import { estimateTokens } from "../../providers/tokens.ts";
import { indentOf } from "../../tools/edits/splice.ts";
import type { Origin } from "./candidate.ts";
import type { Guesses } from "./guesses.ts";
import { type Complete, openIndent, type SitePrompts } from "./prompts.ts";
import type { Lead, Step } from "./schedule.ts";
import type { Site } from "./sites.ts";
import type { SuspectLine } from "./suspect_lines.ts";
import { firstStatement, NOT_CODE, opens, readingsOf } from "./statements.ts";

/** A place at which the model is asked for a statement, and the way in which it is asked. */
interface Question {
  origin: Origin;
  line: number;
  prompt: string;
  /** The reply before the statement. */
  above: string;
  mayReplace: boolean;
}

/** The share of the bugs on a line, or in a function, that the model's first answer fixes. */
const YIELD = { line: 0.16, correction: 0.16, opening: 0.16, guard: 0.05, entry: 0.3 };
const HINT = { guard: "Handle the case of the failing test.", entry: "The entry that the failing test needs:" };
/** A missing check usually shows as an error that is expected, or as one that is not. */
const NEEDS_GUARD =
  /\b(?:[Rr]aises?|[Tt]hrows?|toThrow|rejects|panic|err(?:or)?|nil|None\w*|undefined|null|empty)\b|\b(?!Assertion)\w+(?:Error|Exception)\b|assertRaises/;
const WITHOUT_ERROR = 0.3;
const NO_STATEMENT_BEFORE = /^\s*(?:\}|(?:else|elif|except|case|func|function|def)\b)/;
const EXTRA_TOKENS = 55;
const BLOCK_TOKENS = 25;
/** After the likeliest statement, others come from sampling. */
const SAMPLING = { temperature: 0.9, share: 0.4 };

/** Creates the leads for the single statements of one site. */
export class LineLeads {
  constructor(
    private readonly site: Site,
    private readonly prompts: SitePrompts,
    private readonly complete: Complete,
    private readonly guesses: Guesses,
  ) {}

  /** The model writes each line without having seen it. */
  regenerated(): Lead[] {
    return this.site.suspects.map(({ line, chance }) =>
      this.#start({ origin: "line", line, mayReplace: true, ...this.prompts.continuation(line) }, chance * YIELD.line)
    );
  }

  /** The model is told that a line is wrong. This suits code that cannot be guessed. */
  corrected(): Lead[] {
    return this.site.suspects.map(({ line, chance }) =>
      this.#start(
        { origin: "correction", line, mayReplace: true, ...this.prompts.correction(line) },
        chance * YIELD.correction,
      )
    );
  }

  /** The model writes a condition to add to a function, or an entry to add to a table. */
  inserted(): Lead[] {
    const { definition, openings, suspects, lines, chance } = this.site;
    const question = (origin: Origin, line: number, hint: string): Question => (
      { origin, line, mayReplace: false, ...this.prompts.continuation(line, hint) }
    );
    if (definition?.kind === "variable" && !openings.length) {
      const row = suspects.findLast(({ line }) => lines[line - 1]!.trimEnd().endsWith(","));
      return row ? [this.#start(question("entry", row.line, HINT.entry), chance * YIELD.entry)] : [];
    }
    const fit = NEEDS_GUARD.test(this.prompts.report) ? 1 : WITHOUT_ERROR;
    const guard = (share: number) => ({ line, chance }: SuspectLine): Lead =>
      this.#lead(question("guard", line, HINT.guard), `${indentOf(lines[line - 1]!)}if`, chance * share * fit);
    const others = suspects.filter(({ line }) =>
      !openings.some((one) => one.line === line) && !NO_STATEMENT_BEFORE.test(lines[line - 1]!)
    );
    return [...openings.map(guard(YIELD.opening)), ...others.map(guard(YIELD.guard))];
  }

  #start(question: Question, chance: number): Lead {
    return this.#lead(question, openIndent(this.site.lines[question.line - 1]!), chance);
  }

  /** `start` is the beginning of the statement, with its indentation. */
  #lead(question: Question, start: string, chance: number, temperature = 0): Lead {
    const old = this.site.lines[question.line - 1]!;
    const tokens = question.origin === "guard"
      ? BLOCK_TOKENS
      : Math.max(4, estimateTokens(old.slice(start.length)) * 1.4);
    const trust = (): number => question.origin === "line" ? this.guesses.trust : 1;
    return {
      get chance(): number {
        return chance * trust();
      },
      place: { path: this.site.path, line: question.line },
      text: question.prompt + question.above + start,
      tokens,
      topic: question.prompt + question.above,
      follow: () => this.#follow(question, start, chance, temperature),
    };
  }

  async #follow(question: Question, start: string, chance: number, temperature: number): Promise<Step[]> {
    const { site: { path, lines }, complete } = this;
    const { origin, line, prompt, above, mayReplace } = question;
    const old = lines[line - 1]!;
    const headerOnly = mayReplace && opens(old);
    const { text } = await complete({
      prompt,
      prefill: above + start,
      temperature,
      maxTokens: EXTRA_TOKENS + (mayReplace ? estimateTokens(old) * 2 : 0),
      isEnough: (text) => NOT_CODE.test(start + text) || firstStatement(start + text, headerOnly) !== undefined,
    });
    const isCode = !NOT_CODE.test(start + text);
    const statement = isCode ? firstStatement(`${start + text}\n\`\`\`\n`, headerOnly) : undefined;
    if (origin === "line" && statement && !temperature) this.guesses.record(statement[0]?.trim() === old.trim());
    const readings = statement ? readingsOf(statement, { path, lines, at: line - 1 }, mayReplace) : [];
    const steps: Step[] = readings.map(({ edit, share }) => ({ edits: [edit], origin, chance: chance * share }));
    return [...steps, this.#lead(question, start, chance * SAMPLING.share, SAMPLING.temperature)];
  }
}
